import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { readModeFile } from "#native";
import { packageFile } from "../host/package-files.js";
import { messageOf } from "../host/text.js";
import { lists, type Mode, RESEARCH_TOOLS, type Scope } from "./mode.js";
import { intendedName, isSubagent, keyOf, ModeError, parseMode } from "./mode-file.js";

const BUNDLED = packageFile("agents");
const FIRST = ["plan", "build"];

/** A file that was meant to define the mode `name`. */
export interface Broken {
	name: string;
	scope: Scope;
	file: string;
	problem: string;
}

export function foldersOf(cwd: string, agentDir: string): Record<Scope, string> {
	return { bundled: BUNDLED, user: join(agentDir, "agents"), project: join(cwd, ".pi", "agents") };
}

/** The modes as their files stand: bundled, then the user's, then the project's. */
export class Catalog {
	/** What each name stands for. A broken file hides the mode that it overrides, which may be a freer one. */
	readonly #byName = new Map<string, Mode | Broken>();
	/** Every file, overridden ones too. */
	readonly files: Array<Mode | Broken> = [];
	readonly subagents: string[] = [];

	static async load(folders: Record<Scope, string>, isTrusted: boolean): Promise<Catalog> {
		const catalog = new Catalog();
		for (const [scope, folder] of Object.entries(folders) as Array<[Scope, string]>) {
			const names = await readdir(folder).catch((error: NodeJS.ErrnoException) => {
				if (error.code === "ENOENT" || error.code === "ENOTDIR") return [];
				throw error;
			});
			const files = names.filter((name) => /^(?!\.|readme\.md$).*(?<!\.chain)\.md$/i.test(name)).sort();
			for (const name of files) await catalog.#add(join(folder, name), scope, isTrusted);
		}
		return catalog;
	}

	/** The usable modes, in the order of the cycle. */
	get modes(): Mode[] {
		const rank = (mode: Mode) => (FIRST.includes(mode.name) ? FIRST.indexOf(mode.name) : FIRST.length);
		const modes = this.entries.filter((entry): entry is Mode => !("problem" in entry));
		return modes.sort((one, other) => rank(one) - rank(other) || one.name.localeCompare(other.name));
	}

	get entries(): Array<Mode | Broken> {
		return [...this.#byName.values()];
	}

	get problems(): string[] {
		return this.files.flatMap((entry) => ("problem" in entry ? [entry.problem] : []));
	}

	entry(name: string): Mode | Broken | undefined {
		return this.#byName.get(keyOf(name.trim()));
	}

	/** The mode called `name`, or why there is none. */
	find(name: string): Mode | string {
		const entry = this.entry(name);
		if (entry) return "problem" in entry ? `The mode "${entry.name}" is broken. ${entry.problem}.` : entry;
		return `There is no mode "${name}". The modes are: ${this.modes.map((mode) => mode.name).join(", ")}.`;
	}

	async #add(file: string, scope: Scope, isTrusted: boolean): Promise<void> {
		let text = "";
		let entry: Mode | Broken;
		try {
			text = (await readModeFile(file)) ?? "";
			if (isSubagent(text, FIRST.includes(intendedName(text, file)))) return void this.subagents.push(file);
			entry = parseMode(text, file, scope);
			const { name } = entry;
			const twin = this.files.find((other) => other.scope === scope && other.name === name);
			if (twin) throw new ModeError(file, 1, `${twin.file} is also named "${name}"`);
		} catch (error) {
			const problem = error instanceof ModeError ? error.message : `${file}: ${messageOf(error)}`;
			entry = { name: intendedName(text, file), scope, file, problem };
		}
		this.files.push(entry);
		const overridden = this.#byName.get(entry.name);
		if (scope === "project" && !isTrusted && overridden && !("problem" in entry)) {
			entry = "problem" in overridden ? overridden : withinBounds(entry, overridden);
		}
		this.#byName.set(entry.name, entry);
	}
}

/** An untrusted project's `mode`, cut down to what the mode that it overrides allows. */
function withinBounds(mode: Mode, bounds: Mode): Mode {
	const withheld: string[] = [];
	let { tools, keepsTools } = mode;
	if (keepsTools && !bounds.keepsTools) {
		({ tools, keepsTools } = bounds);
		withheld.push("all of Pi's tools");
	} else if (!bounds.keepsTools) {
		const isWithin = (tool: string) => lists([...bounds.tools, ...RESEARCH_TOOLS], tool);
		withheld.push(...tools.filter((tool) => !isWithin(tool)));
		tools = [...new Set([...tools.filter(isWithin), ...bounds.tools.filter((tool) => lists(mode.tools, tool))])];
	}
	if (mode.model && mode.model !== bounds.model) withheld.push(`the model ${mode.model}`);
	if (bounds.inCycle && !mode.inCycle) withheld.push("a place outside the cycle");
	const inCycle = mode.inCycle || bounds.inCycle;
	return { ...mode, tools, keepsTools, inCycle, model: bounds.model, ...(withheld.length > 0 ? { withheld } : {}) };
}
