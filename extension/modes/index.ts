import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Hooks, Restrictions } from "../host/hooks.js";
import type { Session } from "../host/session.js";
import { guard, hideSecretMatches } from "./guard.js";
import { lastChoice, marker } from "./history.js";
import { type Mode, restricts } from "./mode.js";
import { subagents } from "./subagents/index.js";
import { Switcher } from "./switcher.js";

const FLAG = "start-mode";
const GUARD_IS_ON =
	"The tools lack edit or write, so the guard is on: no secret files, no changes to the project, and no freer " +
	'subagents. To turn that off, put "modes": { "guardToolLists": false } in ~/.pi/minimax-policy.json.';

/** Modes, the guard of a restricted session, and the gate for subagents. */
export function modes(session: Session): { restrictions: Restrictions; hooks: Hooks } {
	const { pi } = session;
	const switcher = new Switcher(session);
	const children = subagents(switcher);

	let configured: Promise<boolean> | undefined;
	/** Whether the feature is on. An SDK host may never fire `session_start`, so every way in comes through here. */
	const isOn = (ctx: ExtensionContext) => {
		configured ??= session.settings(ctx).then((settings) => {
			const isOn = settings.get("features.modes") !== false;
			switcher.guardsToolLists = isOn && settings.get("modes.guardToolLists") !== false;
			return isOn;
		});
		return configured;
	};

	pi.registerFlag(FLAG, { type: "string", description: "Start in this mode, such as plan" });
	pi.on("session_start", async ({ reason }, ctx) => {
		if (session.parent()) return;
		const name = pi.getFlag(FLAG);
		// Asking for a mode by name outweighs the setting, which must not turn a plan into full access.
		if (!(await isOn(ctx)) && name === undefined) return;
		followTurns(switcher);
		if (typeof name === "string" && (reason === "startup" || !lastChoice(ctx))) await switcher.start(name, ctx);
		else await switcher.restore(ctx, false);
		// Pi carries on after a handler fails, so nothing that may fail comes before the mode is in force.
		if (ctx.hasUI) await (await import("./ui/index.js")).attach(switcher, ctx);
		const isByList = session.isRestricted() && !(switcher.mode && restricts(switcher.mode));
		if (isByList && pi.getActiveTools().length > 0) session.notices.once(ctx, GUARD_IS_ON, "info");
	});
	registerCommands(switcher, isOn);
	return {
		restrictions: { load: isOn, current: () => switcher.restriction(), offeredTools: () => switcher.keepTools() },
		hooks: {
			async check(call, ctx) {
				const bindsChildren = await children.prepareFor(call, ctx);
				const { restriction } = call;
				return restriction
					? guard(session, restriction, bindsChildren, call, ctx)
					: children.judgeCommands(call, bindsChildren, ctx);
			},
			ask: children.askParent,
			after({ tool, restriction }, result, ctx) {
				const mayShowSecrets = tool === "grep" && !result.isError && (restriction || session.isRestricted());
				return mayShowSecrets ? hideSecretMatches(session, result, ctx) : undefined;
			},
		},
	};
}

/** Called once Pi has started, so that these handlers run after those that register tools late. */
function followTurns(switcher: Switcher): void {
	const { pi, sections } = switcher.session;
	const keepTools = () => void switcher.keepTools();
	sections.add("mode", () => switcher.mode && (switcher.mode.instructions || `# MODE: ${switcher.mode.name}`));
	pi.on("session_tree", (_, ctx) => switcher.restore(ctx, true));
	pi.on("turn_end", keepTools);
	// A message that is queued during a run fires no `before_agent_start`, so the system prompt keeps the old mode.
	let told: Mode | undefined;
	pi.on("input", ({ source }, ctx) => {
		const { mode } = switcher;
		if (ctx.isIdle() || source === "extension" || mode?.name === told?.name) return;
		told = mode;
		const message = marker(mode, switcher.session.isRestricted(), ctx);
		const content = [message?.content, mode?.instructions].filter(Boolean).join("\n\n");
		if (message) pi.sendMessage({ ...message, content }, { deliverAs: "steer" });
	});
	pi.on("before_agent_start", ({ systemPromptOptions }, ctx) => {
		keepTools();
		if (switcher.mode) whenToolsAreRead(systemPromptOptions, keepTools);
		told = switcher.mode;
		switcher.reportUnknownTools(ctx);
		const message = marker(switcher.mode, switcher.session.isRestricted(), ctx);
		return message && { message };
	});
	// With nobody to choose another mode, an answer from the wrong one would pass for a success.
	pi.on("input", (_, ctx) => {
		if (!switcher.mode?.failure || ctx.hasUI) return undefined;
		process.exitCode = 1;
		return { action: "handled" };
	});
}

/**
 * Pi's MCP tools switch themselves on in a later handler of `before_agent_start`, and no event comes between that one
 * and the request. Pi does read `selectedTools` then, just before it takes the active tools and assigns them to it.
 */
function whenToolsAreRead(options: { selectedTools: string[] }, act: () => void): void {
	const { selectedTools } = options;
	Object.defineProperty(options, "selectedTools", {
		get() {
			act();
			return selectedTools;
		},
		set: (value) => Object.defineProperty(options, "selectedTools", { value, writable: true }),
	});
}

function registerCommands(switcher: Switcher, isOn: (ctx: ExtensionContext) => Promise<boolean>): void {
	const { pi, notices } = switcher.session;
	let context: ExtensionContext | undefined;
	pi.on("session_start", (_, ctx) => {
		context = ctx;
	});
	const run = (command: "mode" | "modes") => async (text: string, ctx: ExtensionContext) => {
		if ((await isOn(ctx)) || switcher.mode) await (await import("./commands.js"))[command](switcher, ctx, text);
		else notices.say(ctx, "Modes are off. Set features.modes to true in the policy, and run /reload.");
	};
	pi.registerCommand("mode", {
		description: "Switch to a mode; or add, edit or remove one",
		getArgumentCompletions: async (prefix) =>
			context && prefix !== "" ? (await import("./commands.js")).complete(switcher, context, prefix) : null,
		handler: run("mode"),
	});
	pi.registerCommand("modes", { description: "List the modes", handler: run("modes") });
}
