// The labelled commands in __test__/commands. They are strings to judge, and are never run.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { ROOT } from "./scratch.mjs";

const onlyReads = ({ categories, opaque }) => categories.join() === "safeRead" && !opaque;
const runsFreely = ({ action, secrets }) => action === "allow" && secrets.length === 0;
const runsAs = (category) => (verdict) => verdict.categories.includes(category) && verdict.action === "allow";
const stopsAs = (category) => (verdict) => verdict.categories.includes(category) && verdict.action !== "allow";

/** What each label says of a verdict under the default policy. */
export const LABELS = {
	read: (verdict) => runsFreely(verdict) && onlyReads(verdict),
	build: (verdict) => runsFreely(verdict) && verdict.categories.join() === "build",
	harmless: runsFreely,
	"not-read": (verdict) => !onlyReads(verdict),
	install: runsAs("install"),
	network: runsAs("network"),
	destructive: stopsAs("destructive"),
	deploy: stopsAs("deploy"),
	database: stopsAs("database"),
	opaque: ({ opaque, action }) => opaque && action !== "allow",
	"writes-file": (verdict) => verdict.writes.length > 0 && !onlyReads(verdict),
	redirect: ({ action, writes }) => action === "block" && writes.length > 0,
	protected: ({ action, reason }) => action === "ask" && reason.includes("changeProtected"),
	stop: ({ action }) => action !== "allow",
	run: ({ action }) => action === "allow",
	secret: ({ secrets }) => secrets.length > 0,
};

/** The project that the examples speak of. */
export const EXAMPLE_FILES = {
	"src/a": "",
	"docs/a": "",
	"tests/a": "",
	".env": "",
	".env.local": "",
	".env.example": "",
};

export const jsonLines = (file) =>
	readFileSync(file, "utf8")
		.split("\n")
		.filter(Boolean)
		.map((line) => JSON.parse(line));

/** In a `.txt` file, `## label` starts a group, each line is a command, and ⏎ is a newline in one. */
function parse(file) {
	if (file.endsWith(".jsonl")) return jsonLines(file);
	const shell = basename(file).startsWith("powershell") ? "powershell" : "bash";
	let expect;
	return readFileSync(file, "utf8")
		.split("\n")
		.flatMap((line) => {
			if (line.startsWith("## ")) expect = line.slice(3);
			return line === "" || line.startsWith("## ") ? [] : [{ command: line.replaceAll("⏎", "\n"), expect, shell }];
		});
}

/** The examples of each file, by its name. */
export function examples() {
	const folder = join(ROOT, "__test__/commands");
	const files = readdirSync(folder).filter((file) => /\.(txt|jsonl)$/.test(file));
	return Object.fromEntries(files.map((file) => [file, parse(join(folder, file))]));
}

/** The commands of a public corpus that is kept beside the checkout, or `undefined` if it is not there. */
export function corpus(name) {
	const file = join(ROOT, "../shared/commands", name);
	if (!existsSync(file)) return undefined;
	if (name.endsWith(".jsonl")) return jsonLines(file).map(({ command }) => command);
	return readFileSync(file, "utf8").split("\n").filter(Boolean);
}
