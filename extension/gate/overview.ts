import { homedir } from "node:os";
import { sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Description, Setting } from "#native";
import DEFAULTS from "../../src/policy/defaults.json" with { type: "json" };
import { columns, oneLine } from "../host/text.js";
import type { DecisionLog } from "./log.js";

/** The features that need no other program, and so are at work unless they are switched off. */
const ALWAYS_THERE = ["gate", "checkpoints", "verify", "modes", "processes", "sandbox"];
const COMMANDS = [
	["/changes, /undo", "See what each prompt changed, and take it back"],
	["/verify", "See what is tested, and what is not"],
	["/mode plan", "Plan first, with the project read-only"],
	["/sandbox", "See or switch the sandbox, which keeps commands to the project"],
	["/ps", "See what runs in the background"],
	["/belay all", "List the default settings and rules too"],
];

interface Situation {
	log: DecisionLog;
	cwd: string;
	isSandboxed: boolean;
}

export function approvals({ projectApprovals, sessionApprovals }: Description): Array<{ key: string; lasts: string }> {
	return [
		...projectApprovals.map((key) => ({ key, lasts: "always" })),
		...sessionApprovals.map((key) => ({ key, lasts: "session" })),
	];
}

/** What `/belay` shows. Only what the user's files have changed is listed, unless `withDefaults`. */
export function overview(
	description: Description,
	{ log, cwd, isSandboxed }: Situation,
	withDefaults: boolean,
): string[] {
	const { layers, settings, untrustedSettings, rules, notices } = description;
	const isShown = ({ source }: { source: string }) => withDefaults || layers.some(({ file }) => source.includes(file));
	const changed = settings.filter((it) => withDefaults || (isShown(it) && !isDeepStrictEqual(it.value, defaultOf(it))));
	const section = (heading: string, rows: string[][]) => (rows.length > 0 ? ["", heading, ...columns(rows)] : []);
	const remembered = approvals(description).map(({ key, lasts }, index) => [`${index + 1}.`, lasts, oneLine(key, 200)]);
	const counts = [...log.counts].map(([kind, count]) => `${count} ${kind}`).join(", ");
	const lines = [
		"Belay",
		...columns(state(description, isSandboxed)),
		...section(
			"Problems",
			notices.map((notice) => [notice]),
		),
		...section(withDefaults ? "Settings" : "Changed from the defaults", changed.map(settingRow)),
		...section("From the project, only where stricter (/belay trust)", untrustedSettings.map(settingRow)),
		...section(
			"Rules",
			rules.filter(isShown).map(({ rule, action, source }) => [rule, action, source]),
		),
		...section("Remembered approvals (/belay revoke)", remembered),
		...section(
			`This session: ${counts}`,
			log.latest.map(({ kind, call }) => [kind, call]),
		),
		...section("Commands", COMMANDS),
	];
	return lines.map((line) => line.replaceAll(` ${cwd}${sep}`, " ").replaceAll(` ${homedir()}${sep}`, ` ~${sep}`));
}

function state({ layers, profiles, settings }: Description, isSandboxed: boolean): string[][] {
	const off = settings.flatMap(({ key, value }) => (value === false && /^features\.(.*)/.exec(key)?.[1]) || []);
	if (!isSandboxed) off.push("sandbox");
	const files = layers.map(
		({ scope, file, onlyTightens }) => `${file} (${scope}${onlyTightens ? ", not trusted" : ""})`,
	);
	const [first = "the defaults (`belay init` proposes a file for this project)", ...later] = files;
	return [
		["On", ALWAYS_THERE.filter((feature) => !off.includes(feature)).join(", ")],
		["Off", off.join(", ")],
		["Profiles", profiles.join(", ")],
		["Policy", first],
		...later.map((file) => ["then", file]),
	].filter(([, text]) => text !== "");
}

function defaultOf({ key }: Setting): unknown {
	const defaults = { ...DEFAULTS.settings, commandPolicy: DEFAULTS.presets.default };
	return key.split(".").reduce<unknown>((within, name) => Object(within)[name], defaults);
}

function settingRow(setting: Setting): string[] {
	const { key, value, source } = setting;
	if (!Array.isArray(value)) return [key, typeof value === "string" ? value : JSON.stringify(value), source];
	const given = [defaultOf(setting)].flat();
	const added = value.filter((entry) => !given.includes(entry));
	const isExtended = added.length > 0 && added.length < value.length;
	const text = isExtended ? `adds ${JSON.stringify(added)}` : JSON.stringify(value);
	return [key, text.length > 48 ? `${value.length} entries` : text, source];
}
