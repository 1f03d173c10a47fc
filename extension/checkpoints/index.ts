import type { Aftermath, Holds, Hooks } from "../host/hooks.js";
import { mayRun } from "../host/record.js";
import type { Session } from "../host/session.js";
import { printable, textOf } from "../host/text.js";
import { Recording, VISIT_ENTRY } from "./recording.js";

const COMMANDS = {
	changes: "List what each prompt changed, and show the last one's diff, or that of the one numbered",
	undo: "Take back the last prompt's changes to files; or those of the one numbered, or only some paths",
	redo: "Reverse the last undo",
};

/** Keeps what each call changes. Adds `/changes`, `/undo` and `/redo`, and has `/tree` and `/fork` bring the files along. */
export function checkpoints(session: Session): { holds: Holds; aftermath: Aftermath; hooks: Hooks } {
	const { pi } = session;
	const recording = new Recording(session);
	pi.on("message_end", ({ message }) => {
		if (message.role === "user") recording.hear(textOf(message.content));
	});
	pi.on("before_agent_start", async (_, ctx) => {
		await recording.catchUp(ctx);
		const content = recording.takeMail();
		return content ? { message: { customType: "belay-restored", content, display: false } } : undefined;
	});
	pi.on("session_shutdown", () => recording.close());

	const navigation = () => import("./navigation.js");
	pi.on("session_before_tree", async (event, ctx) => (await navigation()).beforeTree(recording, event, ctx));
	pi.on("session_tree", async (_, ctx) =>
		(await navigation()).arrive(recording, ctx.sessionManager.getSessionFile(), ctx),
	);
	pi.on("session_before_fork", async (event, ctx) => (await navigation()).beforeFork(recording, event, ctx));
	pi.on("session_start", async ({ reason, previousSessionFile }, ctx) => {
		if (reason === "fork") await (await navigation()).arrive(recording, previousSessionFile, ctx);
	});
	pi.registerEntryRenderer<{ text?: string }>(
		VISIT_ENTRY,
		({ data }, _, theme) => new session.values.tui.Text(theme.fg("muted", printable(String(data?.text))), 1, 0),
	);
	for (const name of ["changes", "undo", "redo"] as const) {
		pi.registerCommand(name, {
			description: COMMANDS[name],
			handler: async (text, ctx) => (await import("./commands.js")).run(name, recording, text, ctx),
		});
	}
	return {
		holds: (call, ctx) => recording.holds(call, ctx),
		aftermath: (ctx) => recording.takeAftermath(ctx),
		hooks: {
			decided: (call, outcome, ctx) => (mayRun(outcome) ? undefined : recording.refuse(call, outcome, ctx)),
			waited: (ctx) => recording.rebase(ctx),
			watches: (ctx) => session.isOn("checkpoints", ctx),
			before: (call, ctx) => recording.begin(call, ctx),
			after: (call, _, ctx) => recording.finish(call, ctx),
			abandoned: (call, ctx) => recording.finish(call, ctx),
			bequeath: (ctx) => recording.bequeath(ctx),
		},
	};
}
