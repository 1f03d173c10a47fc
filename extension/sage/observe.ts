import { basename, dirname } from "node:path";
import type { PiValues } from "../host/session.js";
import type { Catalog } from "./catalog.js";
import { parseSkillName, type SkillName } from "./skill.js";
import { jsonMembers, membersOf } from "./tool.js";

/** A skill that the model may have been shown, and whether it was shown all of it. */
export interface Sighting {
	skill: SkillName;
	isComplete: () => Promise<boolean>;
}

/** `/skill:name`, which Pi has expanded into the user's message. A pasted block counts only if it is the real body. */
export function inPrompt(text: string, catalog: Catalog, { agent }: PiValues): Sighting | undefined {
	const skill = parseSkillName(/^<skill name="([^"]+)" location="/.exec(text)?.[1] ?? "");
	if (!skill) return undefined;
	return { skill, isComplete: () => holdsWhole(text, skill, catalog, (file) => agent.stripFrontmatter(file)) };
}

/** A `read` of a `SKILL.md`. It goes by the text that arrived, so offsets, limits, cuts and redactions all tell. */
export function inRead(input: Record<string, unknown>, text: string, catalog: Catalog): Sighting | undefined {
	const path = String(input.path);
	if (basename(path) !== "SKILL.md") return undefined;
	const declared = /^name:[ \t]*["']?([\w-]+)["']?[ \t]*\r?$/m.exec(/^\ufeff?---[\s\S]*?\n---/m.exec(text)?.[0] ?? "");
	const skill = parseSkillName(declared?.[1] ?? "") ?? parseSkillName(basename(dirname(path)));
	return skill && { skill, isComplete: () => holdsWhole(text, skill, catalog, (file) => file) };
}

/** `skills.get` through one of Sage's tools. `text` is the part of the result that Sage gave. */
export function inSageResult(tool: string, input: Record<string, unknown>, text: string): Sighting | undefined {
	const isRouted =
		["sage_search", "sage_execute"].includes(tool) && input.domain === "skills" && input.action === "get";
	if (!isRouted && tool !== "get_skill") return undefined;
	const params = isRouted ? membersOf(input.params) : input;
	const asked = parseSkillName(String(params.key ?? ""));
	const reply = jsonMembers(text);
	const found = { ...reply, ...membersOf(reply.skill) };
	if (!asked || reply.found === false) return undefined;
	const library = [asked.library, params.library, found.library].find((it) => typeof it === "string");
	const skill = library === undefined ? asked : parseSkillName(`${library}/${asked.key}`);
	const isCut = [reply, found].some((it) => Object.entries(it).some(([name, value]) => /truncat/i.test(name) && value));
	const isOther = typeof found.key === "string" && parseSkillName(found.key)?.key !== asked.key;
	if (!skill || isOther) return undefined;
	return { skill, isComplete: async () => !isCut && typeof found.content === "string" && found.content.trim() !== "" };
}

async function holdsWhole(text: string, skill: SkillName, catalog: Catalog, part: (file: string) => string) {
	const fits = (whole: string) => whole !== "" && text.includes(whole);
	return (await catalog.find(skill.key, (file) => fits(part(file.text).trim()))) !== undefined;
}
