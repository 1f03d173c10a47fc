// Trail's hooks in real Pi, against the stand-in.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import {
	after,
	edit,
	footers,
	isRunning,
	read,
	SHOP,
	sentIn,
	TAX,
	timesIn,
	trail,
	withStandIn,
} from "../support/trail.mjs";

const withHooks = (hooks) => withStandIn({ script: { hooks } });
const permission = (permissionDecision, permissionDecisionReason) => ({
	hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason },
});

describe("Trail's hooks", { concurrency: 2 }, () => {
	test("no process is started for a hook that the installed release lacks", async () => {
		const project = withStandIn({ name: "graft", version: "0.12.0" });
		const file = "~/npm/lib/node_modules/@nanonets/graft/dist/claude/hooks.js";
		project.write(
			file,
			project.read(file).replace(/\["pre-bash".*\]|, "post-bash-fail": "\w+"/g, (it) => (it[0] === "[" ? "[]" : "")),
		);
		const script = [[bash("echo 1"), bash("exit 3")], read(TAX), edit(TAX, "total", "sum")];
		await runPi(project, { env: project.env, script });
		const events = project.log().flatMap(({ event }) => event ?? []);
		assert.ok(events.includes("session-start") && events.includes("stop"));
		assert.deepEqual(
			events.filter((event) => /^pre-|fail|end/.test(event)),
			[],
		);
	});

	test("a release whose hooks are kept elsewhere still has its guards", async () => {
		const project = withHooks({ "pre-bash": [{ reply: permission("deny", "Not that.") }] });
		const dist = "~/npm/lib/node_modules/@trailhq/trail-code/dist";
		project.write(
			`${dist}/chunks/hooks.js`,
			project.read(`${dist}/claude/hooks.js`).replace("./format", "../claude/format"),
		);
		project.write(`${dist}/claude/hooks.js`, 'export { main } from "../chunks/hooks.js";');
		const { toolResults } = await runPi(project, { env: project.env, script: [bash("echo 1")] });
		assert.match(toolResults[0].text, /Not that/);
	});

	test("every hook gets piped JSON in Trail's names, with no claim to be another host", async (t) => {
		const project = withStandIn();
		const script = [
			read(TAX),
			edit(TAX, "total", "sum"),
			bash("exit 3"),
			trail({ command: "callers", query: "applyTax" }),
		];
		const pi = await rpcPi(t, project, { env: { ...project.env, CLAUDE_PROJECT_DIR: "/elsewhere" }, script });
		await pi.prompt("hello");
		await pi.settled();
		await pi.until(() => footers(pi).at(-1).includes("synced · 1200 saved · 4 calls, 1 failed"));
		await pi.until(() => project.finished("post-edit"));
		await pi.quit();
		const file = { file_path: project.path(TAX) };
		const expected = {
			"session-start": { source: "startup" },
			prompt: { prompt: "hello" },
			"tool-savings": { tool_name: "Read", tool_input: file, tool_response: { stdout: "" } },
			"pre-edit": { tool_name: "Edit", tool_use_id: "call_1_0", tool_input: file },
			"post-edit": { tool_name: "Edit", tool_input: file },
			"pre-bash": { tool_name: "Bash", tool_use_id: "call_2_0", tool_input: { command: "exit 3" } },
			"post-bash-fail": {
				tool_name: "Bash",
				tool_input: { command: "exit 3" },
				error: "(no output)\n\nCommand exited with code 3",
			},
			stop: { stop_hook_active: false, last_assistant_message: "done" },
			"session-end": {},
		};
		const { session_id } = project.hooks("prompt")[0].input;
		assert.match(session_id, /^[\w-]{8,128}$/);
		for (const [event, fields] of Object.entries(expected)) {
			const [{ input, root, brand }] = project.hooks(event);
			assert.deepEqual(
				[event, input, root, brand],
				[event, { session_id, cwd: project.cwd, ...fields }, project.cwd, "trail"],
			);
		}
		assert.equal(project.hooks("post-edit").length, 1);
		assert.deepEqual(
			project.log().filter(({ pid }) => isRunning(pid)),
			[],
		);
	});

	test("no edit of a file gets ahead of its notes, though it comes in the same message", async () => {
		const project = withHooks({ "pre-edit": [{ when: "tax.ts", context: "Round down." }] });
		const edits = [edit(TAX, "applyTax", "addTax"), edit(TAX, "total", "sum")];
		const script = [[read(TAX), read("web/sum.ts")], [...edits, edit("web/sum.ts", "total", "sum")], edits];
		const { toolResults } = await runPi(project, { env: project.env, script });
		assert.deepEqual(
			toolResults.slice(2).map(({ isError }) => isError),
			[true, true, false, false, false],
		);
		assert.equal(timesIn(toolResults.map(({ text }) => text).join(), "Round down."), 1);
	});

	test("a command guard is one of the gate's checks: it can deny or ask, and lifts nothing", async (t) => {
		const project = withHooks({
			"pre-bash": [
				{ when: "denied", reply: permission("deny", "That is for the person."), exits: true },
				{ when: "asked", reply: permission("ask", "That cannot be undone.") },
				{ when: "warned", context: "A teammate is in this file." },
				{ reply: permission("allow") },
			],
		});
		const script = ["mkdir denied", "rm -rf web asked", "mkdir warned", "rm -rf billing"].map(bash);
		const pi = await rpcPi(t, project, { env: project.env, script });
		await pi.prompt();
		assert.match((await pi.answer(undefined)).title, /destructive[\s\S]*That cannot be undone/);
		await pi.answer(undefined);
		await pi.settled();
		assert.equal(pi.dialogs().length, 2);
		assert.deepEqual(["denied", "web", "warned", "billing"].map(project.exists), [false, true, true, true]);
		assert.match(pi.toolResults()[0].text, /That is for the person/);
		assert.match(pi.toolResults()[2].text, /A teammate is in this file/);
	});

	test("a learning blocks an edit once, with its guidance", async () => {
		const project = withHooks({ "pre-edit": [{ context: "Rates are in cents." }] });
		const change = edit(TAX, "total", "sum");
		const { toolResults } = await runPi(project, { env: project.env, script: [read(TAX), change, change] });
		assert.deepEqual(
			toolResults.map(({ isError }) => isError),
			[false, true, false],
		);
		assert.match(toolResults[1].text, /make the call again.*\nRates are in cents\./);
		assert.match(project.read(TAX), /sum/);
	});

	test("a slow post-edit delays no result, a burst is coalesced, and its context arrives later", async () => {
		const project = withHooks({ "post-edit": [{ context: "Ana is editing this too." }] });
		const release = project.hold("post-edit");
		const names = ["total", "v1", "v2", "v3", "v4", "v5"];
		const script = [
			read(TAX),
			...names.slice(1).map((name, index) => edit(TAX, names[index], name)),
			() => {
				release();
				return after(() => project.finished("post-edit") === 2, bash("true"))();
			},
		];
		const { toolResults, requests } = await runPi(project, { env: project.env, script });
		assert.deepEqual(
			toolResults.map(({ text }) => text.includes("Ana")),
			[...Array(6).fill(false), true],
		);
		assert.equal(project.hooks("post-edit").length, 2);
		assert.equal(timesIn(sentIn(requests.at(-1)), "blast radius"), 1);
	});

	test("the prompt hook can add learnings, speak to the person and hold a prompt back", async (t) => {
		const project = withHooks({
			prompt: [
				{ when: "secret", reply: { decision: "block", reason: "It holds a key." } },
				{ when: "notice", reply: { systemMessage: "Two \x1b[2Jnew learnings." } },
				{ context: "[trail] learning: round last." },
			],
		});
		const pi = await rpcPi(t, project, { env: project.env });
		await pi.prompt("a secret for applyTax");
		for (const prompt of ["notice", "explain applyTax"]) {
			await pi.prompt(prompt);
			await pi.settled();
		}
		assert.deepEqual(pi.notices(), [
			"Belay: Trail held this prompt back: It holds a key.",
			"Belay: Two \\u{1b}[2Jnew learnings.",
		]);
		const sent = sentIn(pi.model.requests.at(-1));
		assert.deepEqual(
			["secret", "round last", "tax.ts:L1"].map((part) => timesIn(sent, part)),
			[0, 1, 1],
		);
	});

	test("the stop hook can send the model back to work, but not for ever, and pi -p still prints", async () => {
		const project = withHooks({ stop: [{ reply: { decision: "block", reason: "Save what you learnt." } }] });
		const { stdout, requests } = await runPi(project, { env: project.env, print: true });
		assert.equal(timesIn(sentIn(requests.at(-1)), "Save what you learnt."), 2);
		assert.deepEqual(
			project.hooks("stop").map(({ input }) => input.stop_hook_active),
			[false, true, true],
		);
		assert.equal(stdout, "done\n");
	});

	const failures = [
		["a crash", { crash: true }, /Error: the stand-in crashed/],
		["a timeout", { delayMs: 600_000, when: "one" }, /no answer in 5 s/],
		["text that is not JSON", { raw: "deny" }, /not JSON/],
		["an invalid reply", { reply: permission("deny", 7) }, /permissionDecisionReason must be string/],
	];
	for (const [name, step, cause] of failures) {
		test(`${name} is no answer, with one notice`, async () => {
			const project = withHooks({ "pre-bash": [step] });
			const script = [
				bash("mkdir one"),
				bash("mkdir two"),
				after(() => !isRunning(project.hooks("pre-bash")[0].pid), read(TAX)),
			];
			const { stderr, toolResults } = await runPi(project, { env: project.env, script });
			assert.deepEqual(["one", "two"].map(project.exists), [true, true]);
			assert.ok(toolResults[2].text.startsWith(SHOP[TAX]));
			assert.equal(timesIn(stderr, "belay:"), 1);
			assert.match(stderr, cause);
		});
	}
});
