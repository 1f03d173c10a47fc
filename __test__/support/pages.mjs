// The README and the pages of docs/, taken apart.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./scratch.mjs";

const FENCE = /^( *)```(.*)\n([\s\S]*?)^\1```$/gm;

function page(name) {
	const text = readFileSync(join(ROOT, name), "utf8");
	const blocks = [...text.matchAll(FENCE)].map(({ 1: indent, 2: language, 3: code, index }) => ({
		language: language.trim(),
		code: code.replace(new RegExp(`^${indent}`, "gm"), ""),
		where: `${name}:${text.slice(0, index).split("\n").length}`,
		// As in "Put this in `a.json`:".
		file: /`([^`\s]+\.\w+)`:\s*$/.exec(text.slice(0, index))?.[1],
	}));
	const prose = text.replace(FENCE, "");
	const spans = [...prose.matchAll(/(`+)(?!`)([\s\S]+?)(?<!`)\1(?!`)/g)].map(([, , span]) =>
		span.trim().replaceAll("\\|", "|").replaceAll("\n", " "),
	);
	const cellsOf = (row) =>
		row
			.split(/(?<!\\)\|/)
			.map((cell) => cell.trim())
			.slice(1, -1);
	const tables = (prose.match(/(?:^\|.*\n)+/gm) ?? []).map((table) => table.trimEnd().split("\n").map(cellsOf));
	return { name, blocks, prose, spans, tables, rows: tables.flat() };
}

const docs = readdirSync(join(ROOT, "docs"), { recursive: true }).filter((file) => file.endsWith(".md"));
export const PAGES = ["README.md", ...docs.map((file) => `docs/${file.replaceAll("\\", "/")}`)].map(page);
export const GUIDES = PAGES.filter(({ name }) => name.startsWith("docs/guides/"));

/** Every page's fenced blocks in these languages, each with its `code` and `where` it stands. */
export const blocksIn = (...languages) =>
	PAGES.flatMap(({ blocks }) => blocks).filter(({ language }) => languages.includes(language));

/** The anchors that GitHub gives the headings of a Markdown file. */
export function anchorsOf(file) {
	const headings =
		readFileSync(file, "utf8")
			.replace(FENCE, "")
			.match(/(?<=^#+ ).*/gm) ?? [];
	const slug = (heading) =>
		heading
			.toLowerCase()
			.replace(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, "")
			.replaceAll(" ", "-");
	return headings.map(slug);
}

/** The commands of one line, each as its words. No shell sees them, so a command given as an argument stays a string. */
export function commandsOf(line) {
	const commands = [[]];
	for (const token of line.match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g) ?? []) {
		if (token.startsWith("#")) break;
		if (["&&", "||", "|", ";"].includes(token)) commands.push([]);
		else commands.at(-1).push(token.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
	}
	const bare = (words) => words.slice(words.findIndex((word) => !/^\w+=/.test(word)));
	const named = (words) =>
		/^(npx pi-belay|node dist\/cli\/belay\.js)\b/.test(words.join(" ")) ? ["belay", ...words.slice(2)] : words;
	return commands.filter((words) => words.length > 0).map((words) => named(bare(words)));
}

/** A transcript's commands, each with a pattern for what it prints. */
export function stepsOf(transcript) {
	const [before, ...steps] = transcript.split(/^\$ /m);
	if (before !== "" || steps.length === 0) throw new Error(`A transcript starts with "$ ": ${transcript}`);
	return steps.map((step) => {
		const [line, ...expected] = step.split("\n");
		return { line, pattern: patternOf(expected.join("\n")) };
	});
}

/** `…` stands for any text, or alone on a line for any lines. A time in brackets stands for any time. */
function patternOf(expected) {
	const escaped = expected.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
	const timeless = escaped.replace(/\\\(\d+:\d\d/g, "\\(\\d+:\\d\\d");
	return new RegExp(`^${timeless.replace(/^…$/gm, "[^]*").replace(/… */g, ".*")}$`);
}
