import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { hostCommands } from "#native";
import { toNativeCall } from "../../host/call.js";
import type { Answer, GatedCall } from "../../host/checks.js";
import { DELEGATING_TOOLS } from "../guard.js";
import type { Switcher } from "../switcher.js";
import type { Children } from "./children.js";

/** Keeps subagents behind the gate. Until a session has a `subagent` tool or a parent, this loads nothing. */
export function subagents(switcher: Switcher) {
	const { session } = switcher;
	const { pi, checks } = session;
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
	pi.on("session_shutdown", async () => (await children)?.release());

	const askHere = checks.ask;
	checks.ask = async (call, asks, ctx) => {
		const parent = session.parent();
		if (!parent) return askHere(call, asks, ctx);
		return (await import("./questions.js")).askParent(parent.socket, { call, asks }, ctx.signal);
	};

	return {
		prepareFor: async (call: GatedCall, ctx: ExtensionContext) => DELEGATING_TOOLS.includes(call.tool) && bind(ctx),

		/** The policy's word on the commands that pi-subagents would run itself, such as an acceptance gate. */
		async judgeCommands(call: GatedCall, ctx: ExtensionContext): Promise<Answer | undefined> {
			if (!DELEGATING_TOOLS.includes(call.tool)) return undefined;
			const policy = await session.policy(ctx);
			const commands = await hostCommands(JSON.stringify(call.input));
			const rulings = await Promise.all(commands.map((command) => policy.explain(toNativeCall("bash", { command }))));
			const action = (["block", "ask"] as const).find((it) => rulings.some(({ verdict }) => verdict.action === it));
			if (!action) return undefined;
			const strictest = rulings.filter(({ verdict }) => verdict.action === action);
			return {
				action,
				reason: strictest.map(({ verdict }) => verdict.reason).join("\n"),
				objections: strictest.flatMap(({ objections }) => objections.map((it) => ({ ...it, span: undefined }))),
			};
		},
	};
}
