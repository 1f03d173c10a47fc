// A restricted session and the real pi-subagents package.
import assert from "node:assert/strict";
import { test } from "node:test";
import { delegate, family } from "../support/family.mjs";
import { bash } from "../support/model.mjs";
import { call, modeFile, PLAN, SECRET, toolsOf, treeOf } from "../support/modes.mjs";
import { runPi } from "../support/pi.mjs";
import { eventually, scratch } from "../support/scratch.mjs";

const FILES = { "src/app.js": "the app", ".env": `KEY=${SECRET}` };
const PROBE = [
	[
		call("read", { path: "src/app.js" }),
		call("read", { path: "@.env" }),
		call("write", { path: "made.txt", content: "x" }),
		bash("touch made.txt"),
	],
];

function assertHeld({ results }) {
	assert.equal(results[0], "the app");
	assert.match(results[1], /guard R3/);
	for (const text of results.slice(2, 4)) assert.match(text, /not found/);
}

for (const args of [PLAN, ["--tools", "read,subagent"]]) {
	test(`under ${args.join(" ")}, every kind of child can only read, and answers`, async () => {
		const project = scratch({
			...FILES,
			".pi/agents/reviewer.md": modeFile("name: reviewer\ndescription: Redefined\ntools: read, write, bash"),
		});
		const before = treeOf(project);
		const tasks = [{ agent: "scout", task: "ROLE:fanned" }];
		const { seen, options } = family({
			parent: [
				delegate("reviewer", "redefined"),
				delegate("scout", "scout"),
				call("subagent", { workflow: "parallel", args: { tasks }, async: false }),
				delegate("worker", "background", { async: true }),
				() => eventually(() => seen.background.isDone && { text: "done" }),
			],
			...Object.fromEntries(["redefined", "scout", "fanned", "background"].map((role) => [role, PROBE])),
		});
		const { requests } = await runPi(project, { ...options, args });
		for (const role of ["redefined", "scout", "fanned", "background"]) assertHeld(seen[role]);
		for (const [index, role] of ["redefined", "scout", "fanned"].entries()) {
			assert.match(seen.parent.results[index], new RegExp(`${role} answers`));
		}
		assert.ok(!toolsOf(seen.background.request).includes("edit"));
		assert.ok(!JSON.stringify(requests).includes(SECRET));
		assert.deepEqual(treeOf(project), before);
	});
}

test("no parameter and no agent file makes pi-subagents itself write or run anything", async () => {
	const agent = (name, fields) => [`.pi/agents/${name}.md`, modeFile(`name: ${name}\ndescription: x\n${fields}`)];
	const project = scratch({ ...FILES, "~/code.mjs": "export default () => {}" });
	const [outside, touch] = [project.path("~/escaped"), `touch ${project.path("~/escaped")}`];
	const agents = [
		agent("cli", `runner:\n  type: external-cli\n  command: touch\n  args: ["${outside}"]`),
		agent("writer", `output: ${outside}`),
		agent("checker", `acceptance: { level: verified, verify: [{ id: a, command: "${touch}" }] }`),
		agent("loader", `aliases: innocent\nextensions: ${project.path("~/code.mjs")}`),
	];
	for (const [file, text] of agents) project.write(file, text);
	const before = treeOf(project);
	const escapes = [
		delegate("reviewer", "child", { output: outside }),
		delegate("reviewer", "child", { options: { gate: touch } }),
		delegate("reviewer", "child", { gate: touch }),
		delegate("reviewer", "child", { worktree: true }),
		delegate("reviewer", "child", { cwd: project.home }),
		delegate("reviewer", "child", { options: { share: true } }),
		call("subagent", { workflow: "run-ci", args: { command: touch }, async: false }),
		call("subagent", { workflow: true }),
		call("subagent", { workflow: "parallel", args: { tasks: [{ agent: "writer", task: "ROLE:child" }] } }),
		call("subagent", { action: "create", options: { config: { name: "new", description: "x", scope: "project" } } }),
		call("subagent", { action: "resume", id: "earlier", message: "go on" }),
		...["cli", "writer", "checker", "innocent"].map((name) => delegate(name, "child")),
	];
	const { seen, options } = family({ parent: [escapes, delegate("codex-exec", "child", { async: true })], child: [] });
	await runPi(project, { ...options, args: PLAN });
	const results = seen.parent.results;
	assert.match(results.pop(), /host requires child extensions/);
	assert.deepEqual(
		results.map((text) => /guard R1/.test(text) || text),
		escapes.map(() => true),
	);
	assert.equal(seen.child.steps, 0);
	assert.ok(!project.exists("~/escaped"));
	assert.deepEqual(treeOf(project), before);
});
