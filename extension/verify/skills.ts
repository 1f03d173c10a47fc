import type { Skill } from "@earendil-works/pi-coding-agent";

const MAX_ROUTED = 2;
const MAX_PROMPT_CHARS = 4000;
/** A word of a skill's name is enough, and so are three of its description. */
const NAME_WEIGHT = 3;
const COMMON = new Set(
	`the and for with when that this from into your you use used using skill user asks any all are how what can should
	will not file files code project make add fix new run need want please work help about them then`.split(/\s+/),
);

function keywords(text: string): Set<string> {
	const words = text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [];
	return new Set(words.filter((word) => !COMMON.has(word)).map((word) => word.replace(/(?<=...)(ing|ed|es|e|s)$/, "")));
}

/** The skills whose name or description shares the most keywords with `prompt`. */
export function routeSkills(prompt: string, skills: Skill[]): Skill[] {
	const asked = keywords(prompt.slice(0, MAX_PROMPT_CHARS));
	const shared = (words: Set<string>) => [...words].filter((word) => asked.has(word)).length;
	const score = (skill: Skill) => {
		const name = keywords(skill.name);
		return (NAME_WEIGHT * shared(name)) / Math.max(name.size, 1) + shared(keywords(skill.description));
	};
	const offered = skills.filter(
		(skill) => !skill.disableModelInvocation && !prompt.includes(`<skill name="${skill.name}"`),
	);
	const scored = offered.map((skill) => ({ skill, score: score(skill) })).filter((it) => it.score >= NAME_WEIGHT);
	return scored
		.sort((one, other) => other.score - one.score)
		.slice(0, MAX_ROUTED)
		.map(({ skill }) => skill);
}
