/** Control characters, and the marks that reorder or hide text. Newlines and tabs are left alone. */
const UNPRINTABLE = /[^\P{Cc}\n\t]|[\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]/gu;

/** Spells out whatever in `text` a terminal would obey, so that a command cannot redraw the prompt about itself. */
export function printable(text: string): string {
	return text.replace(UNPRINTABLE, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** `text` on one line of at most `width` characters. */
export function oneLine(text: string, width = 100): string {
	const line = text
		.slice(0, width * 4)
		.replace(/\s+/g, " ")
		.trim();
	return line.length > width || text.length > width * 4 ? `${line.slice(0, width - 1)}…` : line;
}

/** Lines up `rows` in columns. A cell that is much wider than the rest does not push the others along. */
export function columns(rows: string[][], indent = "  "): string[] {
	const widths: number[] = [];
	for (const row of rows) {
		for (const [index, cell] of row.entries()) {
			widths[index] = Math.max(widths[index] ?? 0, cell.length > 48 ? 0 : cell.length);
		}
	}
	return rows.map((row) => (indent + row.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join("  ")).trimEnd());
}

/** A length of time, such as `45s`, `3m` or `1h 5m`. */
export function duration(milliseconds: number): string {
	const minutes = Math.floor(milliseconds / 60_000);
	if (minutes === 0) return `${Math.floor(milliseconds / 1000)}s`;
	return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function messageOf(error: unknown): string {
	return error instanceof Error ? error.message : String(error);
}

/** The `words` that complete a command's argument. To offer what is already typed would take the Enter that submits it. */
export function completions(words: string[], prefix: string): Array<{ value: string; label: string }> | null {
	if (prefix === "" || words.includes(prefix)) return null;
	return words.filter((word) => word.startsWith(prefix)).map((value) => ({ value, label: value }));
}

/** The text parts of a message's or a result's content. */
export function textOf(content: string | ReadonlyArray<{ type: string; text?: string }>): string {
	return typeof content === "string" ? content : content.flatMap((part) => part.text ?? []).join("\n");
}
