/** `[ID] [PATH...]`. A file that is named like a number is written `./12`. */
export function select([first, ...rest]: string[]): { id: number | undefined; paths: string[] } {
	if (first === undefined) return { id: undefined, paths: [] };
	return /^\d{1,9}$/.test(first) ? { id: Number(first), paths: rest } : { id: undefined, paths: [first, ...rest] };
}

/** The words that select the same again, for a command that is shown to the user. */
export function spell(id: number | null, paths: string[]): string {
	const quote = (path: string) => (/^[\w./@~+-]+$/.test(path) ? path : `'${path.replaceAll("'", `'"'"'`)}'`);
	return [...(id === null ? [] : [id]), ...paths.map(quote)].map((word) => ` ${word}`).join("");
}
