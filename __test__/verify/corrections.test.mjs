// From a correction to a rule that the gate enforces.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { POLICY, scratch } from "../support/scratch.mjs";
import { tracked, verifiedPi } from "../support/verify.mjs";

const detecting = (more) => scratch({ [POLICY]: { memoryPolicy: { detectCorrections: true, ...more } } });

const PROMPTS = {
	"use pnpm, not npm": ["`npm`"],
	"No, use pnpm not npm!": ["`npm`"],
	"That works. Please use `uv add` instead of `pip install`.": ["`pip install`"],
	"Don’t use yarn here, we are on pnpm": ["`yarn`"],
	"never run git push --force again": ["`git push --force`"],
	"Use\u00a0rg rather than grep\r\nStop using npx.": ["`grep`", "`npx`"],
	"`docker compose up` keeps failing": ["`docker compose up`"],
	"don't edit src/generated/": ["edits to src/generated/"],
	"use tabs, not spaces": [],
	"use const, not let": [],
	"should I use pnpm, not npm?": [],
	"we don't use npm for publishing": [],
	"explain why they never use npm": [],
	"```\nuse pnpm, not npm\n```": [],
	"> use pnpm, not npm": [],
};
test("corrections are told from other talk", async () => {
	const { tracker } = await tracked(scratch());
	for (const [prompt, subjects] of Object.entries(PROMPTS)) {
		assert.deepEqual(
			(await tracker.corrections(prompt)).map(({ subject }) => subject),
			subjects,
			prompt,
		);
	}
});

test("a promoted correction blocks the next matching call, and only that", async () => {
	const script = [bash("env npm --version"), bash("echo npm")];
	const { toolResults } = await verifiedPi(detecting({ autoPromote: true }), script, { prompt: "use pnpm, not npm" });
	assert.match(toolResults[0].text, /Blocked by Belay.*use pnpm, not npm/s);
	assert.equal(toolResults[1].isError, false);
});

test("a candidate needs a yes", async (t) => {
	const project = detecting();
	const pi = await rpcPi(t, project, { args: ["--approve"] });
	for (const [prompt, reply] of [
		["don't use yarn", false],
		["use pnpm, not npm", true],
	]) {
		const [dialog] = await Promise.all([pi.answer(reply), pi.prompt(prompt)]);
		assert.match(dialog.message, /^Block `(yarn|npm)` in this project/);
		await pi.settled();
	}
	assert.deepEqual(
		JSON.parse(project.read(POLICY)).rules.map(({ when, action }) => [when.program, action]),
		[["npm", "block"]],
	);
});

test("nothing is written by default, nor on an untrusted project's say-so", async () => {
	for (const project of [scratch({ [POLICY]: {} }), detecting({ autoPromote: true })]) {
		const before = project.read(POLICY);
		await runPi(project, { prompt: "use pnpm, not npm" });
		assert.equal(project.read(POLICY), before);
	}
});

test("a command that fails three times becomes a rule", async () => {
	const script = Array(4).fill(bash("./missing.sh --now"));
	const { toolResults } = await verifiedPi(detecting({ autoPromote: true }), script);
	assert.deepEqual(
		toolResults.map(({ text }) => /failed 3 times/.test(text)),
		[false, false, false, true],
	);
});

test("the write keeps comments and order, and a stored candidate is off until promoted", async () => {
	const text =
		'{\r\n\t// Ours.\r\n\t"rules": [\r\n\t\t{ "id": "a", "enabled": false }, // Kept.\r\n\t],\r\n\t"name": "shop"\r\n}\r\n';
	const project = scratch({ [POLICY]: text });
	const { tracker, policy } = await tracked(project);
	const [candidate] = await tracker.corrections("use pnpm, not npm");
	const action = async () => (await policy.rule({ tool: "bash", command: "npm ci" })).verdict.action;
	await tracker.storeRule(candidate, false);
	assert.equal(await action(), "allow");
	await tracker.storeRule(candidate, true);
	assert.equal(await action(), "block");
	assert.equal(project.read(POLICY).replace(/\t\t\{\r\n.*\t\t\},?\r\n/s, ""), text);
	assert.deepEqual(readdirSync(project.path(".pi")), ["minimax-policy.json"]);
});

test("a broken policy file is left as it is", async () => {
	const project = scratch({ [POLICY]: '{ "rules": [ ' });
	const { tracker } = await tracked(project);
	await assert.rejects(
		tracker.storeRule((await tracker.corrections("never use npm"))[0], true),
		/Cannot update .*line 1/,
	);
	assert.equal(project.read(POLICY), '{ "rules": [ ');
});

test("processes that write at once lose no rule", async () => {
	const project = scratch();
	const writer = (name) => `
		import { loadPolicy, Tracker, Workspace } from ${JSON.stringify(import.meta.resolve("../../native/index.js"))};
		const tracker = new Tracker(new Workspace(await loadPolicy({ cwd: process.cwd(), home: ${JSON.stringify(project.home)} }), []));
		const store = async (_, n) => tracker.storeRule((await tracker.corrections("never run npm run ${name}" + n))[0], true);
		await Promise.all(Array.from({ length: 20 }, store));`;
	const run = (name) =>
		promisify(execFile)(process.execPath, ["--input-type=module", "-e", writer(name)], { cwd: project.cwd });
	await Promise.all(["a", "b", "c"].map(run));
	assert.equal(new Set(JSON.parse(project.read(POLICY)).rules.map(({ id }) => id)).size, 60);
});
