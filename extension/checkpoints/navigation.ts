// `/tree` and `/fork`. The user is asked before the move, which may still be cancelled, and the files follow after it.
import type {
	ExtensionContext,
	SessionBeforeForkEvent,
	SessionBeforeTreeEvent,
	SessionEntry,
} from "@earendil-works/pi-coding-agent";
import type { Outline } from "../generated.js";
import { messageOf, printable } from "../host/text.js";
import { anchorOf, type Recording, VISIT_ENTRY } from "./recording.js";
import { outlineLines, resultOf } from "./words.js";

const BRING = "Yes, bring the files to that point";
const LEAVE = "No, leave the files as they are";
/** A fork replaces the extension, so the choice waits outside it, under the file of the conversation that is left. */
const CHOSEN = Symbol.for("pi-belay.chosen-visits.v1");

type Visit = [all: string[], from: string[], to: string[]];

function chosen(): Map<string | undefined, Visit> {
	const place = globalThis as { [CHOSEN]?: Map<string | undefined, Visit> };
	place[CHOSEN] ??= new Map();
	return place[CHOSEN];
}

export function beforeTree(
	recording: Recording,
	{ preparation, signal }: SessionBeforeTreeEvent,
	ctx: ExtensionContext,
) {
	return offer(recording, preparation.targetId, ctx, signal);
}

export function beforeFork(recording: Recording, { entryId }: SessionBeforeForkEvent, ctx: ExtensionContext) {
	return offer(recording, entryId, ctx);
}

/** The entries whose calls have run by the time of `leaf`. A call's entry counts only once a result follows it. */
function anchorsUpTo(leaf: string | null, ctx: ExtensionContext): string[] {
	const branch = leaf === null ? [] : ctx.sessionManager.getBranch(leaf);
	const isResult = (entry: SessionEntry) => entry.type === "message" && entry.message.role === "toolResult";
	// A user's message ends the calls before it, even if Pi died in them.
	const isPrompt = (entry: SessionEntry) => entry.type === "message" && entry.message.role === "user";
	return branch.slice(0, branch.findLastIndex((entry) => isResult(entry) || isPrompt(entry)) + 1).map(anchorOf);
}

async function offer(
	recording: Recording,
	target: string,
	ctx: ExtensionContext,
	signal?: AbortSignal,
): Promise<{ cancel: true } | undefined> {
	const { sessionManager } = ctx;
	chosen().delete(sessionManager.getSessionFile());
	if (!ctx.hasUI || !(await recording.session.isOn("checkpoints", ctx))) return undefined;
	const all = sessionManager.getEntries().map(anchorOf);
	const visit: Visit = [all, sessionManager.getBranch().map(anchorOf), anchorsUpTo(target, ctx)];
	const plan = await (await recording.open(ctx)).planVisit(...visit).catch((error: unknown) => {
		recording.session.notices.say(ctx, `The files stay as they are. ${messageOf(error)}.`);
	});
	const outline = plan?.outline() as Outline | undefined;
	if (!outline?.files.length) return undefined;
	const title = ["Belay: the files were different at that point.", "", ...outlineLines(outline, false, undefined, 12)];
	const choice = await ctx.ui.select(printable(title.join("\n")), [BRING, LEAVE], { signal });
	if (choice === BRING) chosen().set(sessionManager.getSessionFile(), visit);
	return choice === undefined ? { cancel: true } : undefined;
}

/** Restores the files, if the user chose that on leaving the conversation in `sessionFile`. */
export async function arrive(
	recording: Recording,
	sessionFile: string | undefined,
	ctx: ExtensionContext,
): Promise<void> {
	const [visit, { pi, notices }] = [chosen().get(sessionFile), recording.session];
	chosen().delete(sessionFile);
	if (!visit) return;
	try {
		const store = await recording.open(ctx);
		const plan = await store.planVisit(...visit);
		if (!plan) return;
		const done = (await store.restore(plan)) as Outline;
		recording.forgetRestores();
		const lines = [
			"Belay: the files are as they were at that point.",
			...outlineLines(done, true),
			resultOf(done, "/redo"),
		];
		// An entry, since Pi saves a move only once something is added. A resumed session would return to the old branch.
		pi.appendEntry(VISIT_ENTRY, { version: 1, text: lines.join("\n") });
	} catch (error) {
		notices.say(ctx, `The files were not restored. ${messageOf(error)}.`, "error");
	}
}
