import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { withNote } from "../host/call.js";
import type { Aftermath, Hooks } from "../host/hooks.js";
import type { Session } from "../host/session.js";
import { messageOf } from "../host/text.js";
import { registerCommand } from "./command.js";
import { drawReport, drawRound } from "./draw.js";
import type { Assignment } from "./examiner.js";
import { ExitStatus } from "./exit.js";
import { Harness } from "./harness.js";
import { REPORT_ENTRY, type Report, ROUND_MESSAGE } from "./report.js";

/** The ledger of changes and checks, the loop that sends the model back, the report, and `/verify`. */
export function verify(session: Session, aftermath: Aftermath, assignment?: Assignment): Hooks {
	const { pi } = session;
	const exit = new ExitStatus(session);
	let opening: Promise<Harness> | undefined;
	let opened: Harness | undefined;
	let isCutShort = false;
	let isFaulty = false;

	async function open(ctx: ExtensionContext): Promise<Harness | undefined> {
		const isStrict = exit.isRequired || assignment !== undefined;
		if (!opening && !isStrict && !(await session.isOn("verify", ctx))) return undefined;
		opening ??= Harness.open(session, aftermath, isStrict, assignment, ctx);
		opened = await opening;
		return opened;
	}

	/** A fault here must not stop the model's work, nor let the run pass as verified. */
	async function using<T>(ctx: ExtensionContext, work: (harness: Harness) => Promise<T> | T): Promise<T | undefined> {
		try {
			const harness = await open(ctx);
			return harness && (await work(harness));
		} catch (error) {
			session.notices.once(ctx, `Verification failed, so its report may be incomplete: ${messageOf(error)}`, "error");
			exit.spoil();
			isFaulty = true;
			return undefined;
		}
	}

	session.sections.add("belay", (ctx) => using(ctx, (harness) => harness.section(ctx)));
	pi.on("input", async ({ text, source }, ctx) => {
		if (source !== "extension") await using(ctx, (harness) => harness.hear(text, ctx));
	});
	pi.on("before_agent_start", (event, ctx) =>
		using(ctx, async () => {
			const { skills } = event.systemPromptOptions;
			if (!("prompt" in event) || skills.length === 0) return undefined;
			if ((await session.settings(ctx)).get("verifyPolicy.routeSkills") !== true) return undefined;
			const routed = (await import("./skills.js")).routeSkills(event.prompt, skills);
			const content = routed.map(({ name, filePath }) => `The skill ${name} may fit this task: ${filePath}`).join("\n");
			return content ? { message: { customType: "belay-skills", content, display: false } } : undefined;
		}),
	);
	pi.on("message_end", ({ message }) => {
		if (message.role !== "assistant") return;
		isCutShort = ["error", "aborted", "length"].includes(message.stopReason);
		opened?.noteAnswer(message.content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n"));
	});
	pi.on("agent_before_settle", (event, ctx) => using(ctx, (harness) => harness.beforeSettle(event, ctx)));
	pi.on("agent_settled", ({ aborted }, ctx) =>
		using(ctx, async (harness) => {
			const [report, isComplete] = [await harness.settle(ctx), !aborted && !isCutShort];
			exit.follow(report, isComplete);
			harness.examiner?.conclude(report, isComplete && !isFaulty);
		}),
	);
	assignment?.errand.require(async (ctx) => (await open(ctx))?.examiner?.obstacle(ctx));
	pi.on("session_tree", (_, ctx) => opened?.ledger.restore(ctx));
	pi.registerEntryRenderer<Report>(REPORT_ENTRY, ({ data }, { expanded }, theme) =>
		data?.version === 1 ? drawReport(data, expanded, theme, session.values.tui) : undefined,
	);
	pi.registerMessageRenderer(ROUND_MESSAGE, ({ content }, { expanded }, theme) =>
		typeof content === "string" ? drawRound(content, expanded, theme, session.values.tui) : undefined,
	);
	registerCommand(session, exit, open);
	return {
		decided: (call, outcome) => opened?.noteOutcome(call, outcome),
		watches: async (ctx) => (await using(ctx, () => true)) === true,
		before: (call, ctx) => using(ctx, ({ ledger }) => ledger.begin(call)),
		decorate: (command, call, ctx) => using(ctx, ({ calls }) => calls.instrument(call, command)),
		async after(call, result, ctx) {
			const notes = await using(ctx, (harness) => harness.noteResult(call, result, ctx));
			return withNote(result, notes?.map((note) => `Belay: ${note}`).join("\n"));
		},
		restored: (files, ctx) => using(ctx, ({ ledger }) => ledger.followRestore(files)),
		abandoned: (call, ctx) => using(ctx, ({ ledger }) => ledger.abandon(call.id)),
	};
}
