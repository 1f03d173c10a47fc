import type { Catalog } from "./catalog.js";
import { KEY } from "./skill.js";
import { membersOf } from "./tool.js";

const MAX_NAMED = 8;
const MAX_INLINE_CHARACTERS = 32_768;
const START = "(?<![\\w/-])";
const END = "(?![\\w/-])";
const quoted = `[\`"'](${KEY})[\`"']`;
/** `/skill:name`, or a quoted name beside the word. */
const EXPLICIT = [`${START}/?skill: ?(${KEY})${END}`, `\\bskill ${quoted}`, `${quoted} skill\\b`];
/** Most words beside "skill" are no name, so these count only if they are in Pi's catalog or hold a hyphen. */
const LOOSE = [`\\bskill (${KEY})${END}`, `${START}(${KEY}) skill\\b`];

/** Adds the skills that a `subagent` call's tasks name to those tasks, since a child may lack Pi's catalog. */
export async function resolveNamedSkills(input: Record<string, unknown>, catalog: Catalog): Promise<void> {
	const holders = [input, membersOf(input.args)].flatMap((it) => [it, it.tasks, it.chain, it.steps].flat());
	const found = new Map<string, ReturnType<Catalog["find"]>>();
	const extend = async (holder: Record<string, unknown>) => {
		if (typeof holder.task !== "string") return;
		const keys = namedIn(holder.task, catalog);
		for (const key of keys) if (!found.has(key)) found.set(key, catalog.find(key));
		let room = MAX_INLINE_CHARACTERS;
		for (const key of keys) {
			const file = await found.get(key);
			if (!file) continue;
			const fits = file.text.length <= room;
			if (fits) room -= file.text.length;
			const body = fits ? file.text.trim() : "Read that file whole before you begin.";
			holder.task += `\n\n<skill name="${key}" location=${JSON.stringify(file.path)}>\n${body}\n</skill>`;
		}
	};
	await Promise.all(holders.map(membersOf).map(extend));
}

function namedIn(task: string, catalog: Catalog): string[] {
	const keys = (patterns: string[]) =>
		patterns.flatMap((pattern) => [...task.matchAll(new RegExp(pattern, "g"))].flatMap((match) => match[1] ?? []));
	const loose = [...new Set(keys(LOOSE))].filter((key) => key.includes("-") || catalog.pathsInPi(key).length > 0);
	const named = [...new Set([...keys(EXPLICIT), ...loose])];
	return named.filter((key) => !task.includes(`<skill name="${key}"`)).slice(0, MAX_NAMED);
}
