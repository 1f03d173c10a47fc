import type { ExtensionContext, InputEvent, InputEventResult } from "@earendil-works/pi-coding-agent";
import { packageFile } from "../host/package-files.js";
import type { Session } from "../host/session.js";
import { Calls } from "./calls.js";
import { hooksOf } from "./events.js";
import type { Install } from "./find.js";
import { canFold, countRuns } from "./folding.js";
import { Footer } from "./footer.js";
import { Hooks } from "./hooks.js";
import { Indexer } from "./indexer.js";
import { Lane } from "./lane.js";
import { registerTool } from "./tool.js";
import { RECEIPT, receiptFor } from "./trace.js";
import { Trail } from "./trail.js";
import { MESSAGE, Turns } from "./turns.js";

const SKILL = packageFile("skills/trail");

export interface Connection {
	calls: Calls;
	onInput(event: InputEvent, ctx: ExtensionContext): Promise<InputEventResult | undefined>;
	/** Ends all that it has started. */
	stop(): Promise<void>;
}

/** Joins an installed Trail to Pi's events. */
export async function connect(
	session: Session,
	ctx: ExtensionContext,
	install: Install,
	source: "startup" | "resume",
): Promise<Connection> {
	const { pi } = session;
	const autoIndex = (await session.settings(ctx)).get("trail.autoIndex") !== false;
	const trail = new Trail(session, ctx, install);
	const indexer = new Indexer(trail);
	// A hook writes its state into the project, where only indexing makes git ignore it.
	const hooks = new Hooks(
		trail,
		await hooksOf(install),
		() => trail.repository.hasGraph || indexer.running !== undefined,
	);
	const calls = new Calls(trail, hooks);
	const turns = new Turns({ trail, hooks, indexer, edits: calls.edits, autoIndex }, source);
	const footer = new Footer(trail, indexer);
	trail.onChange = () => footer.refresh();

	const folds = canFold(install) ? new Lane(1) : undefined;
	const fold = () =>
		folds?.add("fold", async () => {
			footer.runs = await trail.attempt("event folding", () => countRuns(trail));
			footer.refresh();
		});

	registerTool(trail, indexer);
	// This follows every `session_start` handler, so the mode that the session starts in is known by now.
	pi.on("resources_discover", () => {
		void turns.wake();
		return { skillPaths: [SKILL] };
	});
	pi.on("before_agent_start", () => {
		const content = trail.takeMail().join("\n\n");
		return content ? { message: { customType: MESSAGE, content, display: false } } : undefined;
	});
	pi.on("agent_start", () => hooks.prepareStandby());
	pi.on("turn_start", () => calls.unread.clear());
	pi.on("turn_end", () => footer.refresh());
	pi.on("agent_before_settle", (event) => turns.beforeSettling(event));
	pi.on("agent_settled", () => {
		turns.settled();
		fold();
	});
	pi.on("session_compact", () => turns.afterRewind("compact"));
	pi.on("session_tree", () => {
		turns.afterRewind("resume");
		fold();
	});

	footer.refresh();
	if (ctx.hasUI) void footer.compareVersions();
	return {
		calls,
		async onInput(event, { mode }) {
			if (event.source === "extension") return undefined;
			if (!(await turns.admit(event))) return { action: "handled" };
			// Pi also calls a prompt interactive when a script or an SDK host sends it.
			if (folds && event.source === "interactive" && mode === "tui") pi.appendEntry(RECEIPT, receiptFor(event.text));
			return undefined;
		},
		async stop() {
			await Promise.all([trail.close(), hooks.sayGoodbye()]);
		},
	};
}
