// Subagents of an unrestricted session run behind its gate, with the real pi-subagents package.
import assert from "node:assert/strict";
import { test } from "node:test";
import { askParent } from "../../dist/extension/modes/subagents/questions.js";
import { delegate, family, SUBAGENTS } from "../support/family.mjs";
import { bash } from "../support/model.mjs";
import { call, modeFile } from "../support/modes.mjs";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { eventually, POLICY, ROOT, scratch } from "../support/scratch.mjs";

const BUILD = ["--start-mode", "build"];
const REMOVE = [bash("rm -r src")];

test("in build, no child can run rm -r src unasked, and each can still work", async () => {
	const project = scratch({ "src/app.js": "x" });
	const work = (name) => [...REMOVE, call("write", { path: name, content: "x" })];
	const { seen, options } = family({
		parent: [
			delegate("delegate", "foreground"),
			delegate("delegate", "background", { async: true }),
			call("subagent", { workflow: "run-ci", args: { command: "rm -r src" }, async: false }),
			delegate("delegate", "foreground", { options: { gate: "rm -r src" } }),
			() => eventually(() => seen.background.isDone && { text: "done" }),
		],
		foreground: work("fore.txt"),
		background: work("back.txt"),
	});
	// Installed, as users have it, so that a background child also finds Belay by itself.
	await runPi(project, { ...options, args: BUILD, extensions: [], settings: { packages: [ROOT, SUBAGENTS] } });
	for (const text of [seen.foreground.results[0], seen.background.results[0], ...seen.parent.results.slice(2, 4)]) {
		assert.match(text, /Blocked by Belay.*rm -r src[\s\S]*nobody is here/);
	}
	assert.deepEqual(["src/app.js", "fore.txt", "back.txt"].map(project.exists), [true, true, true]);
});

test("a child has its parent's policy, wherever it works", async () => {
	const blocking = (id, commandRegex) => ({ rules: [{ id, when: { commandRegex }, action: "block" }] });
	const project = scratch({
		[POLICY]: blocking("of-the-project", "^touch a"),
		"~/given.json": blocking("of-the-flag", "^touch b"),
		"~/elsewhere/file": "",
	});
	const { seen, options } = family({
		parent: [delegate("delegate", "child", { cwd: project.path("~/elsewhere") })],
		child: [["a", "b", "c"].map((name) => bash(`touch ${name}`))],
	});
	await runPi(project, { ...options, args: ["--belay-policy", "../given.json"] });
	assert.match(seen.child.results[0], /of-the-project/);
	assert.match(seen.child.results[1], /of-the-flag/);
	assert.ok(project.exists("~/elsewhere/c"));
});

test("a child's question reaches the parent's user, whose remembered yes covers the next child", async (t) => {
	const project = scratch({ "src/app.js": "x" });
	const restore = () => {
		assert.ok(!project.exists("src"));
		project.write("src/app.js", "x");
		return delegate("delegate", "third");
	};
	const { seen, options } = family({
		parent: [
			delegate("delegate", "first"),
			delegate("delegate", "second", { async: true }),
			() => eventually(() => seen.second.isDone).then(restore),
		],
		first: REMOVE,
		second: REMOVE,
		third: REMOVE,
	});
	const pi = await rpcPi(t, project, { ...options, args: BUILD });
	await pi.prompt();
	assert.match((await pi.answer(/^No/)).title, /In a subagent: `rm -r src`/);
	await pi.answer("Keep it");
	await pi.answer(/for this session/);
	await pi.until(() => seen.third.isDone);
	assert.match(seen.first.results[0], /The user said no[\s\S]*Keep it/);
	assert.ok(!project.exists("src"));
	assert.equal(pi.dialogs().length, 3);
});

test("a child whose parent has gone is refused, with the reason", async () => {
	const question = { call: { id: "1", tool: "bash", input: {} }, asks: [{ action: "ask", reason: "It deletes src." }] };
	const outcome = await askParent(scratch().path("gone"), question, undefined);
	assert.equal(outcome.kind, "unattended");
	assert.match(outcome.reason, /It deletes src.\n.*cannot be reached/);
});

test("commands in a script or an agent's file, and a child's own child, come to the gate too", async () => {
	const project = scratch({
		"src/app.js": "x",
		"flow.js": 'return runs.run("a", { agent: "delegate", task: "ROLE:unused", gate: "rm -r src" });',
		".agents/lead.md": modeFile("name: lead\ndescription: x\ntools: subagent"),
		".agents/checker.md": modeFile(
			"name: checker\ndescription: x\nacceptance:\n  level: verified\n  verify:\n    - id: a\n      command: rm -r src",
		),
	});
	const flow = call("subagent", { workflow: "./flow.js", async: false });
	const { seen, options } = family({
		parent: [flow, delegate("checker", "unused"), delegate("lead", "lead")],
		lead: [delegate("delegate", "grandchild")],
		grandchild: REMOVE,
		unused: [],
	});
	const { stderr } = await runPi(project, { ...options, args: BUILD });
	for (const text of [...seen.parent.results.slice(0, 2), seen.grandchild.results[0]]) {
		assert.match(text, /Blocked by Belay.*rm -r src/);
	}
	assert.doesNotMatch(stderr, /blocked bash/, "a foreground child must not write to its parent's terminal");

	const unannounced = family({ parent: [flow], unused: [] });
	await runPi(project, { ...unannounced.options, args: ["--tools", "edit,write,bash,subagent"] });
	assert.match(unannounced.seen.parent.results[0], /will not get to see/);
	assert.ok(project.exists("src/app.js"));
});
