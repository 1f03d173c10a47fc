import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Answer, CallRecord, GatedCall } from "../../host/record.js";
import { DELEGATING_TOOLS } from "../guard.js";
import type { Switcher } from "../switcher.js";
import type { Children } from "./children.js";

/** Keeps subagents behind the gate. Until a session has a `subagent` tool or a parent, this loads nothing. */
export function subagents(switcher: Switcher) {
	const { session } = switcher;
	const { pi } = session;
	let children: Promise<Children> | undefined;

	/** Brings what children inherit up to date. Gives whether they are certain to inherit it. */
	const bind = async (ctx: ExtensionContext): Promise<boolean> => {
		// pi-subagents hands a child's requirements on to that child's own children.
		if (session.parent()) return false;
		if (!pi.getAllTools().some(({ name }) => name === "subagent")) return false;
		children ??= import("./children.js").then(({ Children }) => new Children(switcher));
		return (await children).bind(ctx);
	};
	// A slash command starts children too, with no tool call.
	pi.on("session_start", async (_, ctx) => void (await bind(ctx)));
	switcher.listeners.push(async (ctx) => void (await bind(ctx)));
	session.sandbox.listeners.push(bind);
	pi.on("session_shutdown", async () => (await children)?.release());

	return {
		async askParent({ id, tool, input }: GatedCall, asks: Answer[], ctx: ExtensionContext) {
			const parent = session.parent();
			const question = { call: { id, tool, input }, asks };
			return parent && (await import("./questions.js")).askParent(parent.socket, question, ctx.signal);
		},

		prepareFor: async (call: GatedCall, ctx: ExtensionContext) => DELEGATING_TOOLS.includes(call.tool) && bind(ctx),

		judgeCommands: async (call: CallRecord, bindsChildren: boolean, ctx: ExtensionContext) =>
			DELEGATING_TOOLS.includes(call.tool)
				? (await import("./host-work.js")).judgeHostWork(session, call, bindsChildren, ctx)
				: undefined,
	};
}
