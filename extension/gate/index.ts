import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isShell } from "../host/call.js";
import type { Holds, Hooks } from "../host/hooks.js";
import type { Session } from "../host/session.js";
import { completions } from "../host/text.js";
import { DecisionLog } from "./log.js";
import { checkPolicy, reportPolicyProblems } from "./policy-check.js";
import { Reads } from "./reads.js";

/** The policy's check, the prompts, and `/belay`. */
export function gate(session: Session, holds: Holds): Hooks {
	const [reads, log] = [new Reads(session), new DecisionLog()];
	/** The footer must not suggest a gate that the policy has turned off. */
	const showState = async (_: unknown, ctx: ExtensionContext) => {
		if (ctx.mode !== "tui") return;
		session.status.set(ctx, "gate", (await session.isOn("gate", ctx)) ? undefined : "gate off");
		session.status.show(ctx);
	};
	session.pi.on("session_start", (_, ctx) => reportPolicyProblems(session, ctx));
	session.pi.on("session_start", showState);
	session.pi.on("agent_start", showState);
	session.pi.registerCommand("belay", {
		description: "Show what is on, the policy and its decisions; revoke an approval; trust or untrust this project",
		getArgumentCompletions: (prefix) => completions(["all", "revoke", "trust", "untrust"], prefix),
		async handler(text, ctx) {
			await (await import("./command.js")).belay(session, log, text, ctx);
			await showState(text, ctx);
		},
	});

	let lastPrompt: Promise<unknown> = Promise.resolve();
	/** A script's nested calls arrive together, and Pi shows one dialog at a time. */
	const inTurn = <T>(prompt: () => Promise<T>): Promise<T> => {
		const turn = lastPrompt.then(prompt, prompt);
		lastPrompt = turn;
		return turn;
	};
	return {
		async check(call, ctx) {
			if (call.tool === "edit" || call.tool === "write" || isShell(call.tool)) await reads.restore(ctx);
			return checkPolicy(session, holds, call, ctx);
		},
		appeal: (call, block, ctx) =>
			inTurn(async () => (await import("./prompt.js")).askAboutTrust(session, call, block, ctx)),
		ask(call, asks, ctx) {
			const { approve } = session.options;
			if (approve)
				return inTurn(async () => (await import("./host-approval.js")).askHost(approve, session, call, asks, ctx));
			if (!ctx.hasUI) return undefined;
			return inTurn(async () => (await import("./prompt.js")).askAboutCall(session, call, asks, ctx));
		},
		decided: (call, outcome) => log.add(call, outcome),
		async restored(files, ctx) {
			await reads.restore(ctx);
			(await session.policy(ctx)).forgetFiles(files);
		},
		before: async (call) => reads.begin(call),
		after: (call, result, ctx) => reads.note(call, result, ctx),
	};
}
