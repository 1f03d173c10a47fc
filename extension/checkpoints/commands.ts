import { parseArgs } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Outline, PromptLog } from "../generated.js";
import { messageOf, printable } from "../host/text.js";
import type { Recording } from "./recording.js";
import { select, spell } from "./selection.js";
import { damageNotice, logLines, outlineLines, resultOf, titleOf } from "./words.js";

const MAX_PROMPTS = 5;
const MAX_FILES = { unasked: 5, asked: 50 };
const MAX_DIFF_LINES = { unasked: 80, asked: 2000 };
const USAGES = {
	changes: "/changes [ID] [PATH...]",
	undo: "/undo [ID] [PATH...] [--force] [--yes]",
	redo: "/redo [--force] [--yes]",
};
const OPTIONS = { force: { type: "boolean" }, yes: { type: "boolean", short: "y" } } as const;
const IS_OFF = "features.checkpoints is off, so new changes are not kept.";

type Name = keyof typeof USAGES;

/** `/changes`, `/undo` and `/redo`. */
export async function run(name: Name, recording: Recording, text: string, ctx: ExtensionContext): Promise<void> {
	const { session } = recording;
	const parsed = parse(name, text);
	if (!parsed) return session.notices.say(ctx, `Use ${USAGES[name]}.`);
	if (!(await session.isOn("checkpoints", ctx))) session.notices.say(ctx, IS_OFF);
	try {
		if (name === "changes") await changes(recording, parsed.positionals, ctx);
		else if (ctx.isIdle()) await restore(name, recording, parsed, ctx);
		else session.notices.say(ctx, "Wait for the work under way to end, or stop it.");
	} catch (error) {
		session.notices.say(ctx, `${messageOf(error)}.`, "error");
	}
}

function parse(name: Name, text: string) {
	const words = text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
	const args = words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
	try {
		const parsed = parseArgs({ args, options: OPTIONS, allowPositionals: name !== "redo" });
		return name === "changes" && Object.keys(parsed.values).length > 0 ? undefined : parsed;
	} catch {
		return undefined;
	}
}

async function changes(recording: Recording, words: string[], ctx: ExtensionContext): Promise<void> {
	const [store, { notices }] = [await recording.open(ctx), recording.session];
	const selection = select(words);
	const shown = await store.diff({ ...selection, session: ctx.sessionManager.getSessionId() });
	const isAsked = words.length > 0;
	const { prompts, damaged } = (await store.log(isAsked ? (shown?.id ?? 0) : null)) as {
		prompts: PromptLog[];
		damaged: number;
	};
	if (damaged > 0) notices.once(ctx, damageNotice(damaged));
	if (prompts.length === 0)
		return notices.say(ctx, `No change is kept ${isAsked ? "there" : "for this project yet"}.`, "info");
	const diff = shown?.diff.split(/\r?\n/).slice(0, -1) ?? [];
	const [size, more] = [isAsked ? "asked" : "unasked", prompts.length - MAX_PROMPTS] as const;
	const most = MAX_DIFF_LINES[size];
	const rest = isAsked ? `belay diff${spell(shown?.id ?? null, selection.paths)}` : `/changes ${shown?.id}`;
	const tail = diff.length > most ? [`${diff.length - most} more lines: ${rest}`] : [];
	// The log comes last, so that a long diff does not push it off the screen.
	const top = diff.length > 0 ? [`The diff of prompt ${shown?.id}:`, ...diff.slice(0, most), ...tail, ""] : [];
	const log = [
		...logLines(prompts.slice(0, MAX_PROMPTS), MAX_FILES[size]),
		...(more > 0 ? ["", `belay log lists ${more} more.`] : []),
	];
	const colourOf = (line: string, at: number) => {
		if (at >= top.length) return /^\d/.test(line) ? "accent" : "text";
		if (/^(diff |--- |\+\+\+ |@@)/.test(line)) return line.startsWith("diff") ? "accent" : "muted";
		return line.startsWith("+") ? "toolDiffAdded" : line.startsWith("-") ? "toolDiffRemoved" : "toolDiffContext";
	};
	notices.show(ctx, [...top, ...log], colourOf);
}

async function restore(
	name: "undo" | "redo",
	recording: Recording,
	{ values: { force = false, yes }, positionals }: NonNullable<ReturnType<typeof parse>>,
	ctx: ExtensionContext,
): Promise<void> {
	const [store, { notices }] = [await recording.open(ctx), recording.session];
	const selection = { ...select(positionals), session: ctx.sessionManager.getSessionId() };
	const plan = await (name === "undo" ? store.planUndo(selection, force) : store.planRedo(force));
	if (!plan) return notices.say(ctx, `There is nothing to ${name}.`, "info");
	const outline = plan.outline() as Outline;
	const title = titleOf(name === "undo" ? "Undo" : "Redo", outline);
	const forced = `/${name}${name === "undo" ? spell(outline.id, selection.paths) : ""} --force`;
	if (ctx.hasUI && !yes && outline.files.length > 0) {
		const lines = printable(outlineLines(outline, false, forced, 12).join("\n"));
		if (!(await ctx.ui.confirm(printable(`Belay: ${title}?`), lines))) return;
	}
	await recording.catchUp(ctx);
	const done = (await store.restore(plan)) as Outline;
	await recording.catchUp(ctx);
	notices.show(ctx, [
		`${title}:`,
		...outlineLines(done, true, forced),
		resultOf(done, name === "undo" ? "/redo" : undefined),
	]);
}
