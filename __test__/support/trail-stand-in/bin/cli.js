#!/usr/bin/env node
import { existsSync, readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { ask, build } from "../graph.js";
import { hold, log, readJson, script, stateFile, wiringFile, writeJson } from "../state.js";

const argv = process.argv.slice(2);
log({ argv, cwd: process.cwd() });
const flag = { type: "boolean" };
const value = { type: "string" };
const query = { "no-refresh": flag, json: flag };
const OPTIONS = {
	ask: { ...query, limit: { ...value, short: "n" }, source: flag, full: flag, in: value },
	callers: { ...query, direction: value, depth: value, in: value },
	grep: { ...query, "ignore-case": { ...flag, short: "i" }, fixed: flag, in: value },
	map: { ...query, "max-dirs": value },
	skeleton: query,
	check: {},
	build: { "no-reuse": flag, check: flag },
};
const fail = (message) => {
	console.error(`✗ ${message}`);
	process.exit(1);
};

const [command, ...args] = argv;
if (command === "--version") {
	console.log(script().binaryVersion ?? readJson(new URL("../../package.json", import.meta.url)).version);
	process.exit(0);
}
const { values, positionals } = parseArgs({ args, options: OPTIONS[command], allowPositionals: true });
const [root, subject] = positionals.toReversed();
const wiring = existsSync(wiringFile(root)) && command !== "build" && readJson(wiringFile(root));

if (command === "check" || values.check) {
	console.log("graph check: STALE");
	process.exitCode = 1;
} else if (command === "build") {
	process.stderr.write("\rparsing 1/4: one.ts");
	await hold("build");
	if (script().buildFails) fail("no parser for this repository");
	console.log(`✓ wiring: ${build(root)} nodes`);
} else if (command === "ask") {
	if (subject === "hang") {
		process.on("SIGTERM", () => {});
		writeJson(stateFile(root, ".sync.lock"), { pid: process.pid });
		await hold("ask");
	}
	const answer = ask(root, subject, values.in);
	const source = ({ pointer }) => (values.source ? readFileSync(`${root}/${pointer.split(":")[0]}`, "utf8") : "");
	const hits = answer.hits.map((hit) => `${hit.title} ${hit.pointer}\n${source(hit)}`);
	const text = [`trail ask — "${subject}"  (${hits.length > 0 ? "lexical" : "empty"})`, ...hits].join("\n");
	console.log(values.json ? JSON.stringify(answer) : text);
} else if (command === "callers") {
	const symbol = wiring.nodes.find(({ name }) => name === subject) ?? fail(`no symbol "${subject}" in the graph`);
	console.log("[trail] tokens saved ≈ 1,200");
	for (const { source, target } of wiring.edges) if (target === symbol.id) console.log(`calls ← ${source}`);
} else if (command === "grep" && subject === "zebra") console.error('no hits for "zebra"');
else if (command === "grep" && subject === ".") console.log("a hit\n".repeat(5000));
else console.log(`${command} of ${subject ?? root}`);
