import { printable } from "../host/text.js";

/** How much of the text around a marked part is shown, and how much of the part itself. */
const AROUND = { lines: 3, characters: 240 };
const WITHIN = { lines: 8, characters: 640 };
const MAX_MARKS = 4;

/** `command` with each span between » and «, cut down to what a prompt has room for. It says where it cut. */
export function excerpt(command: string, spans: number[][], highlight: (text: string) => string): string {
	let shown = "";
	let end = 0;
	let marks = 0;
	for (const [from = 0, to = 0] of spans.toSorted((one, other) => (one[0] ?? 0) - (other[0] ?? 0))) {
		if (from < end || to <= from || marks++ >= MAX_MARKS) continue;
		const marked = `»${shorten(command.slice(from, to), WITHIN)}«`;
		shown += shorten(command.slice(end, from), AROUND) + marked.split("\n").map(highlight).join("\n");
		end = to;
	}
	return shown + shorten(command.slice(end), marks > 0 ? AROUND : WITHIN);
}

/** Keeps both ends of `text`. */
function shorten(text: string, room: typeof AROUND): string {
	const head = text.slice(0, room.characters).split("\n").slice(0, room.lines).join("\n");
	const tail = text.slice(-room.characters).split("\n").slice(-room.lines).join("\n");
	const hidden = text.length - head.length - tail.length;
	return printable(hidden > 40 ? `${head} […${hidden} characters not shown…] ${tail}` : text);
}
