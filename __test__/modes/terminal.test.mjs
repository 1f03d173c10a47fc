// Modes in Pi's terminal interface.
import assert from "node:assert/strict";
import { test } from "node:test";
import { modeFile, PLAN, toolsExtension } from "../support/modes.mjs";
import { eventually, POLICY, scratch } from "../support/scratch.mjs";
import { terminalPi, withoutTmux } from "../support/tmux.mjs";

const options = { skip: withoutTmux };

test("the banner, Tab, completion and search", options, async (t) => {
	const project = scratch({
		"unmistakable.txt": "",
		".pi/agents/docs.md": modeFile("name: docs\nsummary: Explains\ntools: read\ncycle: false", "Write a glossary."),
	});
	const pi = await terminalPi(t, project, { args: PLAN });
	await pi.sees(/● plan · read-only · mock\/scripted · read, .*grep/);
	pi.press("Tab");
	await pi.sees(/● build · can edit · mock\/scripted · .*write/);
	pi.press("Tab");
	await pi.sees(/● plan/);

	pi.type("./unmis");
	await pi.sees(/\.\/unmis/);
	pi.press("Tab");
	assert.match(await pi.sees(/\.\/unmistakable\.txt/), /● plan/);
	pi.press("C-u", "M-s");
	await pi.sees(/Switch to which mode\?[\s\S]*docs +project +Explains/);
	pi.type("glossary");
	await pi.sees(/glossary.*\n → docs.*\n type to search/);
	pi.press("Enter");
	await pi.sees(/● docs · read-only/);
	await pi.submit("/modes");
	await pi.sees(/plan +bundled[\s\S]*● docs +project +Explains \(not in the cycle\)/);
});

test("the banner fits, has Pi's tools first, and is whole after a reload", options, async (t) => {
	const project = scratch({ "~/tools.js": toolsExtension({ a_long_name_for_a_tool: {}, another_long_name: {} }) });
	const pi = await terminalPi(t, project, { args: ["--start-mode", "build", "-e", project.path("~/tools.js")] });
	const banner = /· read, grep, find, ls, bash, edit, write, research tools and 2 more\n/;
	await pi.sees(banner);
	await pi.submit("/reload");
	await pi.sees(new RegExp(`Reloaded[^]*${banner.source}`));
});

test("creating, renaming and removing a mode, with another key to cycle", options, async (t) => {
	const project = scratch({ [`~/${POLICY}`]: { modes: { cycleKey: "alt+m" } } });
	const pi = await terminalPi(t, project, {});
	const file = ".pi/agents/audit.md";
	const step = async (pattern, ...keys) => {
		await pi.sees(pattern);
		pi.press(...keys);
	};

	await pi.submit("/mode add audit");
	await step(/1\/4 Where to save/, "Enter");
	await step(/2\/4 Starting point/, "Enter");
	await step(/→ \[x\] read/, "Down", "Space");
	await step(/→ \[x\] bash/, "Up", "Right");
	await step(/→ \[ \] read/, "Left", "Up");
	await step(/→ ✔ Create mode "audit"/, "Enter");
	await step(/4\/4 Instructions[\s\S]*# MODE: audit/, "Enter");
	await pi.sees(/● audit · read-only · shell: /);
	assert.match(project.read(file), /^---\nname: audit\ntools: read, bash, grep, find, ls\n---\n\n# MODE: audit/);

	await pi.submit("/mode edit audit");
	await step(/Edit .*audit\.md/, ...Array(20).fill("Up"), "C-a", "Down", "C-e", "2");
	await step(/name: audit2/, "Enter");
	await pi.sees(/Renamed the mode "audit" to "audit2"[\s\S]*● audit2/);
	for (const name of ["plan", "build", "audit2"]) {
		pi.press("M-m");
		await pi.sees(new RegExp(`● ${name} ·`));
	}

	await pi.submit("/mode rm audit2");
	await step(/Remove the mode "audit2"\?/, "Enter");
	await pi.sees(/No mode is active now/);
	await eventually(() => !pi.screen().includes("●"));
	assert.ok(!project.exists(file));
});
