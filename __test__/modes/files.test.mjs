// Reading mode files.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Catalog, foldersOf } from "../../dist/extension/modes/catalog.js";
import { lists } from "../../dist/extension/modes/mode.js";
import { modeFile } from "../support/modes.mjs";
import { scratch } from "../support/scratch.mjs";

const USER = "~/.pi/agent/agents";

function load(files, isTrusted = false) {
	const project = scratch(files);
	return Catalog.load(foldersOf(project.cwd, project.path("~/.pi/agent")), isTrusted);
}

test("a file gives the same mode however it was typed or saved", async () => {
	const clean = modeFile("name: look\ntools: read, grep", "One.\nTwo.");
	const forms = [
		clean,
		`\ufeff${clean.replaceAll("\n", "\r\n")}`,
		Buffer.from(`\ufeff${clean}`, "utf16le"),
		`\n${clean.replaceAll("---", "--- ")}`,
		...["[Read, GREP]", "\n  - read\n  - grep", '"read,grep,"', "read grep # both"].map((list) =>
			clean.replace("read, grep", list),
		),
		clean.replace("name: look\ntools", "Name: Look\nTools"),
	];
	for (const form of forms) {
		const { tools, keepsTools, instructions } = (await load({ [`${USER}/a.md`]: form })).find("LOOK");
		assert.deepEqual([tools, keepsTools, instructions], [["read", "grep"], false, "One.\nTwo."], String(form));
	}
});

test("a broken file is named with its line, and the others still load", async () => {
	const faults = {
		a: [modeFile("name: a\ndescription: one: two"), /a\.md:3: .*quotes/],
		b: [modeFile("name: b\n\ntool: read"), /b\.md:4: `tool` is not a field/],
		c: [modeFile("name: c\ntools: { read: true }"), /c\.md:3: `tools` must be text/],
		d: [modeFile("tools: read"), /d\.md:2: .*needs a `name`/],
		e: ["# No frontmatter", /e\.md:1: /],
		f: [modeFile("name: f\nmodel: sonnet"), /f\.md:3: .*provider\/model-id/],
		g: [modeFile("name: g\ntools: read\nTOOLS: bash"), /g\.md:4: .*twice/],
		h: [modeFile("name: h\ntools: read, +bash"), /h\.md:3: .*every tool/],
		i: ["x".repeat(300_000), /i\.md: it is larger than 256 KiB/],
		j: [modeFile("name: j\ndescription: Looks\n tools: read"), /j\.md:\d: /],
		edit: [modeFile("name: edit"), /edit\.md:2: .*own words/],
	};
	const files = Object.entries(faults).map(([name, [text]]) => [`.pi/agents/${name}.md`, text]);
	const catalog = await load({ ...Object.fromEntries(files), ".pi/agents/ok.md": modeFile("name: ok\ncycle: false") });
	for (const [name, [, message]] of Object.entries(faults)) assert.match(catalog.find(name), message);
	assert.deepEqual([catalog.find("ok").inCycle, catalog.find("plan").inCycle], [false, true]);
});

test("an empty tool list is no tools, and a missing one is Pi's own", async () => {
	const catalog = await load({ [`${USER}/a.md`]: modeFile("name: a\ntools:"), [`${USER}/b.md`]: modeFile("name: b") });
	assert.deepEqual([catalog.find("a").keepsTools, catalog.find("b").keepsTools], [false, true]);
});

test("the later folder wins, but an untrusted project only tightens", async () => {
	const files = {
		[`${USER}/plan.md`]: modeFile("name: plan\ntools: read, ls, mcp__docs__*"),
		[`${USER}/look.md`]: modeFile("name: look\ntools: read"),
		".pi/agents/plan.md": modeFile("name: plan\ntools: read, mcp__*, write\nmodel: other/model\ncycle: false"),
		".pi/agents/look.md": modeFile("name: look"),
	};
	const untrusted = await load(files);
	const { tools, model, inCycle, scope } = untrusted.find("plan");
	assert.deepEqual([tools, model, inCycle, scope], [["read", "mcp__docs__*"], undefined, true, "project"]);
	assert.deepEqual([untrusted.find("look").tools, untrusted.find("look").keepsTools], [["read"], false]);
	assert.deepEqual((await load(files, true)).find("plan").tools, ["read", "mcp__*", "write"]);
});

test("pi-subagents' agents are not modes, unless they say so or override a bundled one", async () => {
	const catalog = await load({
		[`${USER}/a.md`]: modeFile("name: a\ndescription: Not: YAML\nsystemPromptMode: replace"),
		[`${USER}/b.md`]: modeFile("name: b\ndescription: x\nmode: false"),
		[`${USER}/c.md`]: modeFile("name: c\nthinking: high\nmode: true"),
		[`${USER}/build.md`]: modeFile("name: build\ntools: read\nthinking: high"),
		[`${USER}/README.md`]: "About these files",
	});
	assert.deepEqual(
		catalog.files.filter(({ scope }) => scope === "user").map(({ name }) => name),
		["build", "c"],
	);
	assert.deepEqual([catalog.subagents.length, catalog.problems], [2, []]);
});

test("a wildcard matches as a regular expression would", () => {
	const wordsOf = (letters, length) =>
		length === 0 ? [""] : ["", ...wordsOf(letters, length - 1).flatMap((word) => [...letters].map((it) => it + word))];
	for (const pattern of wordsOf("ab*", 4)) {
		const regex = new RegExp(`^${pattern.replaceAll("*", ".*")}$`);
		for (const name of wordsOf("ab", 4)) assert.equal(lists([pattern], name), regex.test(name), `${pattern} ${name}`);
	}
});
