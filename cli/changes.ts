// `belay log`, `diff`, `undo` and `redo`.
import { createInterface } from "node:readline/promises";
import { parseArgs, styleText } from "node:util";
import { openStore } from "../extension/api/checkpoints.js";
import { select, spell } from "../extension/checkpoints/selection.js";
import { damageNotice, logLines, outlineLines, resultOf, titleOf } from "../extension/checkpoints/words.js";
import type { Outline, PromptLog } from "../extension/generated.js";
import { printable } from "../extension/host/text.js";
import { folderFrom } from "./paths.js";

/** The exit code of a restore that left something as it was. */
const INCOMPLETE = 2;

const SHARED = `  --json          Print the result as JSON
  --cwd <folder>  Act as if started there`;
const OF_RESTORES = `Options:
  --yes           Do not ask. It is needed without a terminal
  --dry-run       Only say what it would do
  --force         Also overwrite files that have changed since
${SHARED}

Exit code: 0 done, 2 something was left, 1 error or declined.`;
const USAGES = {
	log: `[options] [ID]\n\nLists what each prompt changed in this project, the newest first. With ID, lists all of that one's files.\n\nOptions:\n${SHARED}`,
	diff: `[options] [ID] [PATH...]\n\nPrints a prompt's changes as a unified diff, by default the last one's. Secrets are named, never shown.\n\nOptions:\n${SHARED}`,
	undo: `[options] [ID] [PATH...]\n\nTakes back a prompt's changes to files, by default the last one's. Again goes further back.\n\n${OF_RESTORES}`,
	redo: `[options]\n\nReverses the last undo.\n\n${OF_RESTORES}`,
};

type Name = keyof typeof USAGES;

const print = (lines: string[]) => console.log(printable(lines.join("\n")));
const printJson = (value: unknown) => console.log(JSON.stringify(value, null, 2));

function parse(name: Name, args: string[]) {
	const { values, positionals } = parseArgs({
		args,
		allowPositionals: name !== "redo",
		options: {
			json: { type: "boolean" },
			cwd: { type: "string", default: process.cwd() },
			yes: { type: "boolean", short: "y" },
			"dry-run": { type: "boolean" },
			force: { type: "boolean", default: false },
			help: { type: "boolean", short: "h" },
		},
	});
	return { ...values, selection: select(positionals) };
}

export async function main(name: Name, args: string[]): Promise<number> {
	const options = parse(name, args);
	const usage = `Usage: belay ${name} ${USAGES[name]}`;
	if (options.help) {
		console.log(usage);
		return 0;
	}
	const isRestore = name === "undo" || name === "redo";
	if (
		(!isRestore && (options.yes || options.force || options["dry-run"])) ||
		(name === "log" && options.selection.paths.length > 0)
	) {
		throw new Error(`${name} does not take that\n\n${usage}`);
	}
	const store = await openStore({ cwd: folderFrom(options.cwd) });
	if (isRestore) return restore(name, store, options);
	await (name === "log" ? log(store, options) : diff(store, options));
	return 0;
}

type Store = Awaited<ReturnType<typeof openStore>>;
type Options = ReturnType<typeof parse>;

async function log(store: Store, { json, selection: { id } }: Options): Promise<void> {
	const { prompts, damaged } = (await store.log(id)) as { prompts: PromptLog[]; damaged: number };
	if (damaged > 0) console.error(`belay: ${damageNotice(damaged)}`);
	if (id !== undefined && prompts.length === 0) throw new Error(`No change is kept for a prompt ${id} in this project`);
	if (json) printJson({ prompts });
	else if (prompts.length === 0) print(["No change is kept for this project."]);
	else print(logLines(prompts, id === undefined ? undefined : Number.POSITIVE_INFINITY));
}

async function diff(store: Store, { json, selection }: Options): Promise<void> {
	const found = await store.diff(selection);
	if (json) return printJson(found ?? { id: null, diff: "" });
	if (!found)
		return console.error(`belay: No change is kept ${selection.paths.length > 0 ? "there" : "for this project"}.`);
	// A pipe gets the very bytes, for `git apply`.
	if (!process.stdout.isTTY) return void process.stdout.write(found.diff);
	for (const line of found.diff.split(/\r?\n/).slice(0, -1).map(printable)) {
		const style = /^(diff |--- |\+\+\+ )/.test(line)
			? "bold"
			: ({ "+": "green", "-": "red", "@": "cyan" } as const)[line[0] ?? ""];
		console.log(style ? styleText(style, line) : line);
	}
}

async function restore(
	name: "undo" | "redo",
	store: Store,
	{ json, yes, force, selection, "dry-run": isDryRun }: Options,
): Promise<number> {
	const plan = await (name === "undo" ? store.planUndo(selection, force) : store.planRedo(force));
	if (!plan) {
		if (json) printJson(null);
		else print([`There is nothing to ${name}.`]);
		return 0;
	}
	const outline = plan.outline() as Outline;
	const title = `${titleOf(name === "undo" ? "Undo" : "Redo", outline)}:`;
	const forced = `belay ${name}${name === "undo" ? spell(outline.id, selection.paths) : ""} --force`;
	if (isDryRun) {
		if (json) printJson(outline);
		else print([title, ...outlineLines(outline, false, forced, Number.POSITIVE_INFINITY)]);
		return 0;
	}
	if (!yes && (outline.files.length > 0 || !process.stdin.isTTY)) {
		console.error(printable([title, ...outlineLines(outline, false, forced)].join("\n")));
		if (!process.stdin.isTTY) throw new Error("Nothing was changed. Without a terminal, add --yes");
		if (!(await confirm())) throw new Error("Nothing was changed");
	}
	const done = (await store.restore(plan)) as Outline;
	if (json) printJson(done);
	else print([title, ...outlineLines(done, true, forced), resultOf(done, name === "undo" ? "belay redo" : undefined)]);
	return done.left.length > 0 ? INCOMPLETE : 0;
}

async function confirm(): Promise<boolean> {
	const terminal = createInterface({ input: process.stdin, output: process.stderr });
	const answer = await terminal.question("Go ahead? [y/N] ").catch(() => "");
	terminal.close();
	return /^y(es)?$/i.test(answer.trim());
}
