import { homedir } from "node:os";
import { sep } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { columns, completions, oneLine } from "../host/text.js";
import { addMode, editMode, removeMode } from "./authoring.js";
import { VERBS } from "./mode-file.js";
import { switchTo } from "./switch-to.js";
import type { Switcher } from "./switcher.js";
import { pickMode } from "./ui/pickers.js";

const AUTHORING = new Map([
	["add", addMode],
	["edit", editMode],
	["remove", removeMode],
	["rm", removeMode],
	["delete", removeMode],
]);

/** `/mode`, `/mode <name>`, `/mode off`, and the verbs that change mode files. */
export async function mode(switcher: Switcher, ctx: ExtensionContext, text: string): Promise<void> {
	const { notices } = switcher.session;
	const [verb = "", ...rest] = text.trim().split(/\s+/);
	const author = AUTHORING.get(verb.toLowerCase());
	if (author && !ctx.hasUI) return notices.say(ctx, `/mode ${verb} needs Pi's interface.`);
	if (author) return author(switcher, ctx, rest.join(" "));
	if (verb.toLowerCase() === "off") return switcher.choose(undefined, ctx);
	if (verb === "" && !ctx.hasUI) return modes(switcher, ctx);
	const name = text.trim() || (await pickMode(switcher, ctx, "Switch to which mode?"));
	if (name) await switchTo(switcher, ctx, name);
}

/** Moves to the next mode of the cycle. It never prompts, since the key may be pressed several times in a row. */
export async function cycle(switcher: Switcher, ctx: ExtensionContext): Promise<void> {
	const catalog = await switcher.catalog(ctx);
	for (const problem of catalog.problems) switcher.session.notices.once(ctx, problem);
	const ring = catalog.modes.filter((mode) => mode.inCycle);
	const next = ring[(ring.findIndex(({ name }) => name === switcher.mode?.name) + 1) % ring.length];
	if (next) await switcher.choose(next, ctx);
	switcher.reportUnknownTools(ctx);
}

/** `/modes`. */
export async function modes(switcher: Switcher, ctx: ExtensionContext): Promise<void> {
	const catalog = await switcher.catalog(ctx);
	const rows = catalog.modes.map(({ name, scope, description, inCycle, withheld }) => [
		`${name === switcher.mode?.name ? "●" : " "} ${name}`,
		scope,
		[oneLine(description), inCycle ? "" : "(not in the cycle)", withheld ? "(cut down: not trusted)" : ""]
			.filter((part) => part !== "")
			.join(" "),
	]);
	const section = (heading: string, lines: string[]) =>
		lines.length > 0
			? ["", heading, ...lines.map((line) => `  ${line}`.replaceAll(` ${homedir()}${sep}`, ` ~${sep}`))]
			: [];
	switcher.session.notices.show(ctx, [
		"Modes",
		...columns(rows, ""),
		...section("Broken", catalog.problems),
		...section("Taken for subagents (add `mode: true` to make one a mode)", catalog.subagents),
	]);
}

export async function complete(switcher: Switcher, ctx: ExtensionContext, prefix: string) {
	const names = (await switcher.catalog(ctx)).entries.map(({ name }) => name);
	const verb = /^(edit|remove|rm|delete) /.exec(prefix)?.[0];
	return completions(verb ? names.map((name) => verb + name) : [...names, ...VERBS], prefix);
}
