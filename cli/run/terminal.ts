import type { WriteStream } from "node:tty";
import { styleText } from "node:util";

export type Style = "bold" | "dim" | "green" | "yellow" | "red" | "cyan";
export type Paint = (style: Style, text: string) => string;

/** Colours for a terminal that has them, or where `FORCE_COLOR` asks. */
export function painterFor(stream: WriteStream): Paint {
	const { FORCE_COLOR } = process.env;
	const isColoured = FORCE_COLOR === undefined ? stream.isTTY && stream.hasColors() : !/^(0|false)$/.test(FORCE_COLOR);
	return (style, text) => (isColoured && text ? styleText(style, text, { validateStream: false }) : text);
}

/** As in 0:07, 12:40 and 1:02:03. */
export function clock(ms: number): string {
	const seconds = Math.floor(ms / 1000);
	const two = (number: number) => String(number % 60).padStart(2, "0");
	const minutes = Math.floor(seconds / 60);
	return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`}:${two(seconds)}`;
}

/** Breaks `line` at spaces. A longer word is left whole. */
export function wrap(line: string, width: number): string[] {
	const lines: string[] = [];
	let start = 0;
	while (line.length - start > width) {
		const before = line.lastIndexOf(" ", start + width);
		const end = before > start ? before : line.indexOf(" ", start + width);
		if (end < 0) break;
		lines.push(line.slice(start, end));
		start = end + 1;
	}
	return [...lines, line.slice(start)];
}
