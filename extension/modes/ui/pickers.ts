import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import { columns, oneLine, printable } from "../../host/text.js";
import type { Mode } from "../mode.js";
import type { Switcher } from "../switcher.js";

const VISIBLE_ROWS = 14;

/** The modes that hold every word of `query`: those that have it in their name first, then in their description. */
export function search(modes: Mode[], query: string): Mode[] {
	const words = query.toLowerCase().split(/\s+/);
	const rank = ({ name, description, instructions, tools }: Mode) =>
		[name, `${name} ${description}`, `${name} ${description} ${tools} ${instructions}`].findIndex((text) =>
			words.every((word) => text.toLowerCase().includes(word)),
		);
	return modes.filter((mode) => rank(mode) >= 0).sort((one, other) => rank(one) - rank(other));
}

/** Lets the person search the modes, and gives the chosen name. */
export async function pickMode(switcher: Switcher, ctx: ExtensionContext, title: string): Promise<string | undefined> {
	const { modes, problems } = await switcher.catalog(ctx);
	for (const problem of problems) switcher.session.notices.once(ctx, problem);
	const rowsOf = (shown: Mode[]) =>
		columns(
			shown.map(({ name, scope, description }) => [name, scope, printable(oneLine(description))]),
			"",
		);
	if (ctx.mode !== "tui") return (await ctx.ui.select(title, rowsOf(modes)))?.split(" ")[0];

	const { tui } = switcher.session.values;
	return ctx.ui.custom<string | undefined>((screen, theme, keys, done) => {
		const input = new tui.Input();
		input.focused = true;
		let found = modes;
		let at = Math.max(
			modes.findIndex(({ name }) => name === switcher.mode?.name),
			0,
		);
		return {
			render: (width) =>
				[
					...frame(theme, width, title, input.render(width), rowsOf(found), at),
					theme.fg("dim", " type to search names, descriptions and instructions · ↑↓ · enter · esc"),
				].map((line) => tui.truncateToWidth(line, width)),
			invalidate() {},
			handleInput(data) {
				if (keys.matches(data, "tui.select.cancel")) done(undefined);
				else if (keys.matches(data, "tui.select.confirm")) done(found[at]?.name);
				else if (keys.matches(data, "tui.select.up")) at = step(at, -1, found.length);
				else if (keys.matches(data, "tui.select.down")) at = step(at, 1, found.length);
				else {
					input.handleInput(data);
					[found, at] = [search(modes, input.getValue()), 0];
				}
				screen.requestRender();
			},
		};
	});
}

/** Lets the person tick a new mode's tools. */
export async function pickTools(
	switcher: Switcher,
	ctx: ExtensionContext,
	name: string,
	tools: Array<{ name: string; description: string }>,
	initial: string[],
): Promise<string[] | undefined> {
	const title = `3/4 Tools of "${name}" (the research tools come with every mode)`;
	const ticked = new Set(initial);
	const toggle = (index: number) => {
		const tool = tools[index]?.name;
		if (tool !== undefined && !ticked.delete(tool)) ticked.add(tool);
	};
	const rows = () => [
		...columns(
			tools.map((tool) => [`[${ticked.has(tool.name) ? "x" : " "}] ${tool.name}`, oneLine(tool.description, 70)]),
			"",
		).map(printable),
		`✔ Create mode "${name}"`,
	];
	const result = () => tools.map((tool) => tool.name).filter((tool) => ticked.has(tool));
	while (ctx.mode !== "tui") {
		const index = rows().indexOf((await ctx.ui.select(title, rows())) ?? "");
		if (index < 0 || index === tools.length) return index < 0 ? undefined : result();
		toggle(index);
	}

	const { tui } = switcher.session.values;
	return ctx.ui.custom<string[] | undefined>((screen, theme, keys, done) => {
		let at = 0;
		return {
			render: (width) =>
				[
					...frame(theme, width, title, [], rows(), at),
					theme.fg("dim", " ←/→ or space toggles · ↑↓ · enter on the last row creates · esc"),
				].map((line) => tui.truncateToWidth(line, width)),
			invalidate() {},
			handleInput(data) {
				const confirms = keys.matches(data, "tui.select.confirm");
				if (keys.matches(data, "tui.select.cancel")) done(undefined);
				else if (confirms && at === tools.length) done(result());
				else if (keys.matches(data, "tui.select.up")) at = step(at, -1, tools.length + 1);
				else if (keys.matches(data, "tui.select.down")) at = step(at, 1, tools.length + 1);
				else if (confirms || (["left", "right", "space"] as const).some((key) => tui.matchesKey(data, key))) toggle(at);
				screen.requestRender();
			},
		};
	});
}

function step(at: number, by: number, count: number): number {
	return count === 0 ? 0 : (at + by + count) % count;
}

/** A list under its title, scrolled to the row `at`. */
function frame(theme: Theme, width: number, title: string, above: string[], rows: string[], at: number): string[] {
	const top = Math.max(0, Math.min(at - VISIBLE_ROWS / 2, rows.length - VISIBLE_ROWS));
	const visible = rows.slice(top, top + VISIBLE_ROWS);
	return [
		theme.fg("border", "─".repeat(width)),
		theme.bold(theme.fg("accent", ` ${title}`)),
		...above,
		...visible.map((row, index) => (top + index === at ? theme.fg("accent", ` → ${row}`) : `   ${row}`)),
		...(rows.length === 0 ? [theme.fg("muted", "   Nothing matches")] : []),
		...(rows.length > VISIBLE_ROWS ? [theme.fg("dim", `   ${at + 1}/${rows.length}`)] : []),
	];
}
