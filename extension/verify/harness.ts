import { Writable } from "node:stream";
import type {
	AgentBeforeSettleEvent,
	BoundaryResult,
	ExtensionContext,
	ToolResultEvent,
} from "@earendil-works/pi-coding-agent";
import { describeCall, isShell, toNativeCall } from "../host/call.js";
import type { Aftermath } from "../host/hooks.js";
import type { CallRecord, GatedCall, Outcome } from "../host/record.js";
import type { Session } from "../host/session.js";
import { oneLine } from "../host/text.js";
import { isPiCli } from "../host/trust.js";
import { Calls } from "./calls.js";
import { contract } from "./context.js";
import { Corrections } from "./corrections.js";
import type { Assignment, Examiner } from "./examiner.js";
import { Ledger } from "./ledger.js";
import { Rounds, roundMessage } from "./loop.js";
import { isNews, near, REPORT_ENTRY, type Refusal, type Report, ROUND_MESSAGE, some, toReport } from "./report.js";
import { toLines } from "./rows.js";
import { hasLosses, toUndo } from "./undo.js";
import { Direction } from "./workstream.js";

/** The blocks that only name another way to do the same thing. */
const DETOUR = /\[filePolicy\.(redirect|editUnread),/;
const MAX_CALL_CHARS = 2000;

/** What lasts from one report to the next. */
class Turn {
	readonly blocked: Refusal[] = [];
	readonly refusedCalls: GatedCall[] = [];
	/** For each detour, the files that it would have written and that have not changed since. */
	readonly undone = new Map<Refusal, Set<string>>();
	readonly drift = new Map<string, string>();
	/** What the model answered before it was first sent back. */
	answer: string | undefined;
	lastWords = "";
	/** Whether the policy says that the user must look before the model goes on. */
	mustStop = false;
}

/** One session's verification: its ledger, its rounds and its reports. */
export class Harness {
	readonly ledger: Ledger;
	readonly calls: Calls;
	/** Under `belay run`, it runs the checks when the model stops. */
	readonly examiner: Examiner | undefined;
	/** Whether the model may be sent back. */
	isLooping: boolean;
	readonly #session: Session;
	readonly #aftermath: Aftermath;
	/** Whether the run is to be trusted unseen, as under `--require-verified`. */
	readonly #isStrict: boolean;
	readonly #corrections: Corrections;
	readonly #direction = new Direction();
	readonly #rounds = new Rounds();
	#turn = new Turn();
	#section: Promise<string> | undefined;

	private constructor(session: Session, ledger: Ledger, aftermath: Aftermath, isStrict: boolean, examiner?: Examiner) {
		this.examiner = examiner;
		this.isLooping = examiner?.isWanted ?? true;
		this.#isStrict = isStrict;
		this.#aftermath = aftermath;
		this.#session = session;
		this.ledger = ledger;
		this.calls = new Calls(session, ledger);
		this.#corrections = new Corrections(session, ledger);
	}

	static async open(
		session: Session,
		aftermath: Aftermath,
		isStrict: boolean,
		assignment: Assignment | undefined,
		ctx: ExtensionContext,
	): Promise<Harness> {
		const ledger = await Ledger.open(session, isStrict, ctx);
		const examiner = assignment && new (await import("./examiner.js")).Examiner(session, ledger, assignment);
		return new Harness(session, ledger, aftermath, isStrict, examiner);
	}

	section(ctx: ExtensionContext): Promise<string> {
		this.#section ??= contract(this.#session, this.ledger, ctx);
		return this.#section;
	}

	/** Takes in what the user typed. */
	async hear(prompt: string, ctx: ExtensionContext): Promise<void> {
		this.#rounds.reset();
		this.#direction.hear(prompt);
		if (!this.#session.isRestricted()) await this.#corrections.hear(prompt, ctx);
	}

	noteAnswer(text: string): void {
		this.#turn.lastWords = text;
	}

	async noteOutcome(call: GatedCall, { kind, reason }: Outcome): Promise<undefined> {
		if (kind === "allowed" || kind === "approved") return;
		const isDetour = kind === "blocked" && DETOUR.test(reason);
		const refusal = { call: oneLine(describeCall(call), MAX_CALL_CHARS), why: kind, ...(isDetour && { isDetour }) };
		this.#turn.blocked.push(refusal);
		// A block that says how to proceed, such as that of a redirection, leaves the check within reach.
		if (kind !== "blocked" && isShell(call.tool)) this.#turn.refusedCalls.push(call);
		if (!isDetour) return;
		this.#turn.undone.set(refusal, new Set(await this.ledger.tracker.writesOf(toNativeCall(call.tool, call.input))));
	}

	/** Records a result. Gives what the model should be told with it. */
	async noteResult(call: CallRecord, event: ToolResultEvent, ctx: ExtensionContext): Promise<string[]> {
		const events = await this.calls.finish(call, event);
		await this.examiner?.note(call, events, ctx);
		const changed = events.flatMap((it) => (it.type === "changed" ? it.files : []));
		for (const [refusal, files] of this.#turn.undone) {
			for (const { path } of changed) if (files.delete(path) && files.size === 0) refusal.isRedone = true;
		}
		const command = event.toolName === "bash" ? String(event.input.command) : undefined;
		if (command !== undefined || changed.length > 0) await this.#corrections.note(command, event.isError, ctx);
		if (events.length === 0) return [];
		const settings = await this.#session.settings(ctx);
		const stopsOn = (key: string) => {
			if (settings.get(`workflow.${key}`) !== true) return "";
			this.#turn.mustStop = true;
			return " Stop here, and ask the user how to go on.";
		};
		const notes: string[] = [];
		for (const run of events.filter((it) => it.type === "checked")) {
			const name = `\`${oneLine(run.check.command)}\``;
			if (run.outcome === "badArtifact")
				notes.push(`${name} passed, but ${run.lines.join(" ")}${stopsOn("stopOnArtifactMismatch")}`);
			else if (run.outcome === "unknown" && !event.isError) notes.push(`${name} does not count. ${run.hint}`);
			else if (run.exitCode && !event.isError) notes.push(`${name} itself exited with code ${run.exitCode}.`);
		}
		const strays = changed.flatMap(({ path }) => {
			const why = !this.#turn.drift.has(path) && this.#direction.drift(near(this.ledger.cwd, path), command);
			if (why) this.#turn.drift.set(path, why);
			return why || [];
		});
		if (strays.length > 0) notes.push(`This may be outside the task: ${some(strays)}.${stopsOn("stopOnTaskDrift")}`);
		return notes;
	}

	/** Sends the model back, if it stopped of its own accord with changes that it could still verify. */
	async beforeSettle(event: AgentBeforeSettleEvent, ctx: ExtensionContext): Promise<BoundaryResult | undefined> {
		const goesOnAnyway = event.continue || event.context.pendingMessages.length > 0;
		const mayLoop = this.isLooping && !this.#turn.mustStop && !this.#session.isRestricted() && !this.#isSubagent();
		if (event.outcome !== "completed" || goesOnAnyway) return undefined;
		const findings = await this.examiner?.examine(ctx);
		if (!mayLoop) return undefined;
		const content = roundMessage(await this.#account(), this.ledger.cwd, findings);
		const most = Number((await this.#session.settings(ctx)).get("verifyPolicy.maxRounds"));
		if (content === undefined || !this.#rounds.admit(content, most)) return undefined;
		this.examiner?.noteRound(this.#rounds.count, most);
		this.#turn.answer ??= this.#turn.lastWords;
		const entry = { type: "custom_message", customType: ROUND_MESSAGE, content, display: true } as const;
		return { entries: [...event.entries, entry], continue: true };
	}

	/** Ends the turn with its report, which is shown if it has anything to say or `isAskedFor`. */
	async settle(ctx: ExtensionContext, isAskedFor = false): Promise<Report> {
		const account = await this.#account(isAskedFor);
		const { blocked, drift, answer, lastWords } = this.#turn;
		this.#turn = new Turn();
		const strays = account.files.flatMap((file) => drift.get(file.path) ?? []);
		const rounds = answer === undefined ? 0 : this.#rounds.count;
		const { root } = await this.#session.files.workspace(ctx);
		const undo = toUndo(await this.#aftermath(ctx), account, root, this.ledger.cwd);
		const report = toReport(account, this.ledger.cwd, this.#isStrict, {
			blocked,
			drift: strays,
			rounds,
			...(undo && { undo }),
		});
		await this.ledger.settle();
		if (isAskedFor || isNews(account, blocked) || hasLosses(undo)) {
			this.#session.pi.appendEntry(REPORT_ENTRY, report);
			// A subagent may share its parent's terminal.
			if (ctx.mode === "print" && !this.#isSubagent()) process.stderr.write(`${toLines(report).join("\n")}\n`);
		}
		// `pi -p` prints only the last message, and points `process.stdout.write` at stderr meanwhile.
		if (ctx.mode === "print" && answer && !lastWords.includes(answer) && isPiCli()) {
			Writable.prototype.write.call(process.stdout, `${answer}\n\n`, "utf8");
		}
		return report;
	}

	async #account(isAskedFor = false) {
		for (const { tool, input } of this.#turn.refusedCalls.splice(0))
			await this.ledger.tracker.refuse(toNativeCall(tool, input));
		return this.ledger.account(isAskedFor);
	}

	#isSubagent(): boolean {
		return process.env.PI_SUBAGENT_CHILD === "1" || this.#session.parent() !== undefined;
	}
}
