import { homedir } from "node:os";
import { sep } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Description, Policy, Setting } from "#native";
import type { Session } from "../host/session.js";
import { columns, completions, oneLine, printable } from "../host/text.js";
import type { DecisionLog } from "./log.js";

const USAGE = "/belay, /belay revoke [number|all], /belay trust or /belay untrust";

/** `/belay`: the merged policy, remembered approvals and this session's decisions. */
export function registerCommand(session: Session, log: DecisionLog): void {
	session.pi.registerCommand("belay", {
		description: "Show Belay's policy and decisions; revoke an approval; trust or untrust this project",
		getArgumentCompletions: (prefix) => completions(["revoke", "trust", "untrust"], prefix),
		async handler(text, ctx) {
			const policy = await session.policy(ctx);
			const [verb = "", which] = text.trim().split(/\s+/);
			if (verb === "") session.notices.show(ctx, report(await policy.describe(), log));
			else if (verb === "revoke") session.notices.say(ctx, await revoke(policy, which, ctx), "info");
			else if (verb === "trust" || verb === "untrust") session.notices.say(ctx, await trust(policy, verb), "info");
			else session.notices.say(ctx, `Use ${USAGE}.`);
		},
	});
}

function approvals({ projectApprovals, sessionApprovals }: Description): Array<{ key: string; lasts: string }> {
	return [
		...projectApprovals.map((key) => ({ key, lasts: "always" })),
		...sessionApprovals.map((key) => ({ key, lasts: "session" })),
	];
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

function report(description: Description, log: DecisionLog): string[] {
	const { layers, profiles, settings, untrustedSettings, rules, notices } = description;
	const section = (heading: string, rows: string[][]) => (rows.length > 0 ? ["", heading, ...columns(rows)] : []);
	const remembered = approvals(description).map(({ key, lasts }, index) => [`${index + 1}.`, lasts, oneLine(key, 200)]);
	const counts = [...log.counts].map(([kind, count]) => `${count} ${kind}`).join(", ");
	const lines = [
		`Belay's policy. Profiles: ${profiles.join(", ")}`,
		...section(
			"Problems",
			notices.map((notice) => [notice]),
		),
		...section(
			"Files, the later winning",
			layers.map((it) => [it.scope, it.file, it.onlyTightens ? "not trusted" : ""]),
		),
		...section("Settings", settings.map(settingRow)),
		...section("From the project, only where stricter (/belay trust)", untrustedSettings.map(settingRow)),
		...section(
			"Rules",
			rules.map(({ rule, action, source }) => [rule, action, source]),
		),
		...section("Remembered approvals (/belay revoke)", remembered),
		...section(
			`This session: ${counts}`,
			log.latest.map(({ kind, call }) => [kind, call]),
		),
	];
	return lines.map((line) => line.replaceAll(` ${homedir()}${sep}`, ` ~${sep}`));
}

function settingRow({ key, value, source }: Setting): string[] {
	const text = typeof value === "string" ? value : JSON.stringify(value);
	return [key, Array.isArray(value) && text.length > 40 ? `${value.length} entries` : text, source];
}
