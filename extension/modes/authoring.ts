import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { stringify } from "yaml";
import { readModeFile } from "#native";
import { messageOf, printable } from "../host/text.js";
import { foldersOf } from "./catalog.js";
import { canChangeFiles, lists, type Mode, READING_TOOLS, RESEARCH_TOOLS, type Scope } from "./mode.js";
import { isSubagent, keyOf, parseMode, whyNotAName } from "./mode-file.js";
import { switchTo } from "./switch-to.js";
import type { Switcher } from "./switcher.js";
import { pickMode, pickTools } from "./ui/pickers.js";

const PLACES = { "Project (.pi/agents/)": "project", "User (~/.pi/agent/agents/)": "user" } as const;

/** `/mode add`: where, from what, with which tools, and with what instructions. */
export async function addMode(switcher: Switcher, ctx: ExtensionContext, typed: string): Promise<void> {
	const { pi, notices } = switcher.session;
	const name = keyOf(typed || ((await ctx.ui.input("Name of the new mode"))?.trim() ?? ""));
	if (name === "") return;
	const badName = whyNotAName(name);
	if (badName) return notices.say(ctx, `Nothing was created: ${badName}.`);

	const scope =
		PLACES[(await ctx.ui.select(`1/4 Where to save "${name}"`, Object.keys(PLACES))) as keyof typeof PLACES];
	if (!scope) return;
	const twin = (await switcher.catalog(ctx)).files.find((entry) => entry.scope === scope && entry.name === name);
	if (twin) return notices.say(ctx, `${twin.file} already defines "${name}". Change it with /mode edit ${name}.`);

	const offered = pi.getAllTools().filter((tool) => tool.exposure !== "hidden" && !RESEARCH_TOOLS.includes(tool.name));
	const all = offered.map((tool) => tool.name);
	const starts: Record<string, string[]> = {
		"Like plan (read-only)": [...READING_TOOLS, "subagent", "trail", "read_package_reference"],
		"Like build (full access)": [...switcher.tools.own(), ...READING_TOOLS, "bash", "edit", "write"],
		Everything: all,
		Empty: [],
	};
	const start = starts[(await ctx.ui.select("2/4 Starting point", Object.keys(starts))) ?? ""];
	if (!start) return;
	const ticked = all.filter((tool) => lists(start, tool));
	const tools = await pickTools(switcher, ctx, name, offered, ticked);
	if (!tools) return;

	const limits = canChangeFiles(tools) ? "You can edit files." : "You cannot change the project.";
	const template = `# MODE: ${name}\n\n${limits}\n\n- Your job in this mode: \n- Do not: \n`;
	const body = await ctx.ui.editor(`4/4 Instructions for "${name}"`, template);
	if (body === undefined) return;
	// With no `description`, pi-subagents does not take the file for one of its agents.
	const text = `---\n${stringify({ name, tools: tools.join(", ") }, { lineWidth: 0 })}---\n\n${body}`;
	const mode = await save(switcher, ctx, { scope, file: freeFile(switcher, ctx, scope, name), onDisk: null }, text);
	if (!mode) return;
	notices.say(ctx, `Created the mode "${mode.name}" in ${mode.file}.`, "info");
	await switchTo(switcher, ctx, mode.name);
}

/** `/mode edit`. An edit of a bundled mode is saved as the user's own. */
export async function editMode(switcher: Switcher, ctx: ExtensionContext, typed: string): Promise<void> {
	const entry = await chooseEntry(switcher, ctx, typed, "Edit which mode?");
	if (!entry) return;
	const original = (await readModeFile(entry.file)) ?? "";
	const target: Target =
		entry.scope === "bundled"
			? { scope: "user", file: freeFile(switcher, ctx, "user", entry.name), onDisk: null }
			: { scope: entry.scope, file: entry.file, onDisk: original };
	const text = await ctx.ui.editor(printable(`Edit ${target.file}`), original);
	if (text === undefined || text.trim() === original.trim()) return;
	const mode = await save(switcher, ctx, target, text);
	if (!mode) return;
	const isRenamed = mode.name !== entry.name && entry.scope !== "bundled";
	const done = isRenamed ? `Renamed the mode "${entry.name}" to "${mode.name}"` : `Saved the mode "${mode.name}"`;
	switcher.session.notices.say(ctx, `${done} in ${mode.file}.`, "info");
	if ([entry.name, mode.name].includes(keyOf(switcher.mode?.name ?? ""))) await switchTo(switcher, ctx, mode.name);
}

/** `/mode remove`. */
export async function removeMode(switcher: Switcher, ctx: ExtensionContext, typed: string): Promise<void> {
	const { notices } = switcher.session;
	const entry = await chooseEntry(switcher, ctx, typed, "Remove which mode?");
	if (!entry) return;
	const { name, file, scope } = entry;
	if (scope === "bundled") {
		return notices.say(ctx, `"${name}" comes with Belay and cannot be removed. Override it with /mode add ${name}.`);
	}
	if (!(await ctx.ui.confirm(printable(`Remove the mode "${name}"?`), printable(`This deletes ${file}.`)))) return;
	await rm(file, { force: true });
	const wasActive = switcher.mode?.name === name;
	if (wasActive) await switcher.choose(undefined, ctx);
	notices.say(ctx, `Removed the mode "${name}".${wasActive ? " No mode is active now." : ""}`, "info");
}

async function chooseEntry(switcher: Switcher, ctx: ExtensionContext, typed: string, title: string) {
	const name = typed || (await pickMode(switcher, ctx, title));
	if (!name) return undefined;
	const catalog = await switcher.catalog(ctx);
	const entry = catalog.entry(name);
	if (!entry) switcher.session.notices.say(ctx, String(catalog.find(name)));
	return entry;
}

/** A file for `name` that nothing has taken, such as a subagent or a mode that was renamed. */
function freeFile(switcher: Switcher, ctx: ExtensionContext, scope: Scope, name: string): string {
	return untaken(join(foldersOf(ctx.cwd, switcher.session.values.agent.getAgentDir())[scope], name));
}

function untaken(stem: string): string {
	let file = `${stem}.md`;
	for (let number = 2; existsSync(file); number++) file = `${stem}-${number}.md`;
	return file;
}

interface Target {
	scope: Scope;
	file: string;
	/** What the file held when the edit began. */
	onDisk: string | null;
}

/** Writes a mode's text. If it cannot, the editor opens again with it, and giving up keeps it as a draft. */
async function save(
	switcher: Switcher,
	ctx: ExtensionContext,
	target: Target,
	text: string,
): Promise<Mode | undefined> {
	const { notices, values } = switcher.session;
	for (let draft = text; ; ) {
		let problem: string;
		try {
			return await write(switcher, ctx, target, draft);
		} catch (error) {
			problem = messageOf(error);
		}
		const again = await ctx.ui.editor(printable(`Not saved. ${problem}`), draft);
		if (again !== undefined) {
			draft = again;
			continue;
		}
		const kept = untaken(join(values.agent.getAgentDir(), "belay", "drafts", "mode"));
		try {
			await writeText(kept, draft);
			notices.say(ctx, `The mode was not saved. Your text is in ${kept}.`);
		} catch {
			ctx.ui.setEditorText(draft);
			notices.say(ctx, "The mode was not saved. Your text is in the editor.");
		}
		return undefined;
	}
}

async function write(switcher: Switcher, ctx: ExtensionContext, target: Target, text: string): Promise<Mode> {
	const mode = parseMode(text, target.file, target.scope);
	if (isSubagent(text, ["plan", "build"].includes(mode.name))) {
		throw new Error("These fields would make the file a subagent. To keep it a mode, add `mode: true`.");
	}
	const { files } = await switcher.catalog(ctx);
	const twin = files.find(({ scope, name, file }) => scope === mode.scope && name === mode.name && file !== mode.file);
	if (twin) throw new Error(`${twin.file} is already named "${mode.name}".`);
	const onDisk = await readModeFile(target.file);
	if (onDisk !== target.onDisk) {
		target.onDisk = onDisk;
		throw new Error(`${target.file} changed while you were editing. Save again to overwrite it.`);
	}
	await writeText(target.file, text);
	return mode;
}

async function writeText(file: string, text: string): Promise<void> {
	await mkdir(dirname(file), { recursive: true });
	await writeFile(file, `${text.trimEnd()}\n`);
}
