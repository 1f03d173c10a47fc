/** A skill as Sage names it. Neither part can be taken for a flag. */
export interface SkillName {
	key: string;
	library?: string | undefined;
}

export const KEY = "[a-z0-9][a-z0-9-]{0,127}";
const NAME = new RegExp(`^(?:(?!-)([^/\\p{Cc}]{1,256})/)?(${KEY})$`, "u");

/** Reads `key` or `library/key`. */
export function parseSkillName(text: string): SkillName | undefined {
	const [, library, key] = NAME.exec(text) ?? [];
	return key === undefined ? undefined : { key, library };
}

export const spell = ({ key, library }: SkillName) => (library === undefined ? key : `${library}/${key}`);
