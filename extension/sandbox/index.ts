import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Hooks } from "../host/hooks.js";
import type { Session } from "../host/session.js";
import { completions } from "../host/text.js";

/** The start of every approval that concerns the sandbox. */
const KEY = "(sandbox) ";

/** The sandbox's part in each call, its banner, and `/sandbox`. While it is off, this loads nothing. */
export function sandbox(session: Session): Hooks {
	const { pi } = session;
	const showBanner = async (ctx: ExtensionContext) => (await import("./banner.js")).showBanner(session, ctx);
	const showIfOn = async (_: unknown, ctx: ExtensionContext) => {
		if (await session.sandbox.isOn(ctx)) await showBanner(ctx);
	};
	pi.on("session_start", showIfOn);
	pi.on("before_agent_start", showIfOn);
	session.sandbox.listeners.push(showBanner);
	pi.registerCommand("sandbox", {
		description: "Show the sandbox, or turn it on or off for this session",
		getArgumentCompletions: (prefix) => completions(["on", "off"], prefix),
		handler: async (text, ctx) => (await import("./command.js")).command(session, text, ctx),
	});

	let inherited: Promise<void> | undefined;
	return {
		async check(call, ctx) {
			if (!call.isSandboxed) return undefined;
			inherited ??= (await session.policy(ctx)).approve(session.parent()?.sandbox?.approvals ?? [], false);
			await inherited;
			return (await import("./check.js")).check(session, call, ctx);
		},
		async bequeath(ctx) {
			if (!(await session.sandbox.isOn(ctx))) return undefined;
			const { sessionApprovals, projectApprovals } = await (await session.policy(ctx)).describe();
			return {
				sandbox: { approvals: [...sessionApprovals, ...projectApprovals].filter((key) => key.startsWith(KEY)) },
			};
		},
	};
}
