import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Policy } from "#native";
import { confinementAbility } from "../host/confinement.js";
import type { Session } from "../host/session.js";
import { oneLine, printable } from "../host/text.js";
import type { DecisionLog } from "./log.js";
import { approvals, overview } from "./overview.js";

const USAGE = "/belay, /belay all, /belay revoke [number|all], /belay trust or /belay untrust";

/** `/belay`: what is on, the policy, remembered approvals and this session's decisions. */
export async function belay(session: Session, log: DecisionLog, text: string, ctx: ExtensionContext): Promise<void> {
	const { notices } = session;
	const policy = await session.policy(ctx);
	const [verb = "", which] = text.trim().split(/\s+/);
	if (verb === "" || verb === "all") {
		const situation = { log, cwd: ctx.cwd, isSandboxed: await isSandboxed(session, ctx) };
		const lines = overview(await policy.describe(), situation, verb === "all");
		notices.show(ctx, lines, (line) => (line.startsWith(" ") ? "text" : "accent"));
	} else if (verb === "revoke") notices.say(ctx, await revoke(policy, which, ctx), "info");
	else if (verb === "trust" || verb === "untrust") notices.say(ctx, await trust(policy, verb), "info");
	else notices.say(ctx, `Use ${USAGE}.`);
}

/** It may be switched on where nothing can enforce it. */
async function isSandboxed({ sandbox, confiner }: Session, ctx: ExtensionContext): Promise<boolean> {
	return (await sandbox.isOn(ctx)) && (await confinementAbility()).level !== "none" && confiner.ownsShell(ctx);
}

async function revoke(policy: Policy, which: string | undefined, ctx: ExtensionContext): Promise<string> {
	const keys = approvals(await policy.describe()).map(({ key }) => key);
	if (keys.length === 0) return "No approvals are remembered.";
	const labels = keys.map((key, index) => `${index + 1}. ${printable(oneLine(key))}`);
	const number = which ?? (await ctx.ui.select("Revoke which approval?", labels))?.split(".")[0];
	const chosen = keys.filter((_, index) => number === "all" || number === String(index + 1));
	if (chosen.length === 0) return `Nothing was revoked. Give a number from 1 to ${keys.length}, or "all".`;
	await policy.revoke(chosen);
	return `Revoked: ${chosen.map((key) => oneLine(key)).join("; ")}`;
}

async function trust(policy: Policy, verb: "trust" | "untrust"): Promise<string> {
	await policy.setTrusted(verb === "trust");
	const { trusted } = await policy.describe();
	const state = trusted ? "This project's policy may loosen yours." : "This project's policy can only tighten yours.";
	return trusted === (verb === "trust") ? state : `Stored, but Pi's own answer comes first in this session. ${state}`;
}
