// Waking, context, capture and scanning: the real Pi against a stand-in `sage`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash, textOf } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { isAlive, toolNames, withSage } from "../support/sage.mjs";
import { eventually, POLICY, scratch } from "../support/scratch.mjs";
import { terminalPi, withoutTmux } from "../support/tmux.mjs";

const run = (sage, env, options) => runPi(sage, { env: { PATH: sage.PATH, ...env }, ...options });
const systemOf = (request) => textOf(request.messages[0].content);
const ONLY_SCANS = { SAGE_RLM_FEEDBACK: "0" };

test("Sage's context, inventory, guardrails and tools reach the model, and its turns are captured in order", async () => {
	const sage = withSage();
	const long = `two ${"é".repeat(9000)}`;
	const env = { SAGE_PROFILE: "testnet", SAGE_CAPTURE_ID: "stale", GLOVE_SANDBOXED: "1" };
	const script = [{ tool: "sage_status" }, { text: "first\0 answer" }, { text: "second answer" }];
	const { requests, toolResults, stderr, events } = await run(sage, env, { prompt: ["one", long], script });

	assert.match(systemOf(requests[0]), /<sage>\nSage context for the shop\.\n.*listed-skills\n.*listed-behaviors\n/);
	assert.match(systemOf(requests[0]), /cannot sign/);
	assert.equal(systemOf(requests[2]), systemOf(requests[0]));
	assert.deepEqual(
		toolNames(requests[0]).filter((name) => /sage|bash|spaces/.test(name)),
		["bash", "sage_search", "sage_execute", "sage_status", "sage_mark_guided_use"],
	);
	assert.equal(toolResults[0].text, '{"network":"testnet"}');
	assert.match(stderr, /^belay: Sage capture is on[^\n]*\n$/);

	const captures = sage.calls(/^capture/).map((call) => call.env);
	assert.deepEqual(
		captures.map((it) => it.PROMPT ?? it.SAGE_RESPONSE),
		["one", "first answer", long.slice(0, 4 + 8190), "second answer"],
	);
	const { LAST_RESPONSE, TOKENS_INPUT, TOKENS_OUTPUT, SAGE_MODEL, SAGE_PROVIDER } = captures[1];
	assert.deepEqual(
		[LAST_RESPONSE, TOKENS_INPUT, TOKENS_OUTPUT, SAGE_MODEL, SAGE_PROVIDER],
		["first answer", "20", "2", "scripted", "mock"],
	);
	for (const { env } of sage.calls().filter((call) => call.env)) {
		const seen = [env.SAGE_SOURCE, env.SAGE_SESSION_ID, env.SAGE_PROFILE, env.SAGE_CAPTURE_ID, env.GLOVE_SANDBOXED];
		assert.deepEqual(seen, ["pi", events[0].id, "testnet", undefined, undefined]);
	}
	assert.deepEqual(sage.lines(/^suggest/), []);
	assert.deepEqual(
		sage.calls().filter(({ pid }) => isAlive(pid)),
		[],
	);
});

test("in the terminal, the notice of capture stays visible beside Sage's context", { skip: withoutTmux }, async (t) => {
	const sage = withSage();
	const env = { PATH: sage.PATH, SAGE_SHOW_HOOK_MESSAGES: "1" };
	const terminal = await terminalPi(t, sage, { env, script: [{ tool: "sage_status" }, { text: "All set." }] });
	await terminal.sees(/Sage context for the shop/);
	await terminal.submit("go on");
	const screen = await terminal.sees(/All set\./);
	assert.match(screen, /Sage capture is on[\s\S]*testnet/);
});

test("a turn does not wait for its capture", async (t) => {
	const sage = withSage({ "capture hook prompt": { waitsFor: "release" } });
	const pi = await rpcPi(t, sage, { env: { PATH: sage.PATH } });
	await pi.prompt();
	await pi.settled();
	const [prompt] = await eventually(() => sage.calls(/^capture/).length > 0 && sage.calls(/^capture/));
	assert.deepEqual([isAlive(prompt.pid), sage.lines(/^capture/).length], [true, 1]);
	sage.write("~/sage/release", "");
	await pi.quit();
	assert.deepEqual(sage.lines(/^capture/), ["capture hook prompt", "capture hook response"]);
});

for (const stdout of ["SageMath version 10.3, Release Date: 2024-03-19", "Sage Version 6.1.1, Release Date", "10.7"]) {
	test(`a program that answers "${stdout}" is asked nothing else, and may be run in the shell`, async () => {
		const sage = withSage({ "--version": { stdout } });
		const script = [bash("sage --version")];
		const { requests, stderr, toolResults } = await run(sage, { SAGE_ALLOW_BASH_CLI: "0" }, { script });
		assert.deepEqual(sage.lines(), ["--version", "--version"]);
		assert.equal(toolResults[0].text, stdout);
		assert.doesNotMatch(JSON.stringify(requests[0]), /sage_|<sage>/);
		assert.equal(stderr, "");
	});
}

test("SAGE_BIN is taken at its word, and the switches turn their parts off and on", async () => {
	const sage = withSage({ context: { stdout: '{"hookSpecificOutput":{"additionalContext":"From JSON."}}' } });
	const env = {
		SAGE_BIN: sage.bin,
		SAGE_SECURITY_HOOKS: "0",
		SAGE_RLM_FEEDBACK: "false",
		SAGE_INJECT_TOOL_DOCS: "0",
		SAGE_SHOW_HOOK_MESSAGES: "1",
		SAGE_ALLOW_BASH_CLI: "maybe",
	};
	const { requests, stderr, toolResults } = await runPi(sage, { env, script: [bash("echo suspicious")] });
	assert.deepEqual(sage.lines(/^(?!mcp)/), ["skill context --format claude"]);
	assert.equal(toolResults[0].isError, false);
	assert.match(systemOf(requests[0]), /<sage>\nFrom JSON\./);
	assert.doesNotMatch(JSON.stringify(requests[0]), /cannot sign|sage_mark_guided_use/);
	assert.match(stderr, /^belay: SAGE_ALLOW_BASH_CLI must be 1 or 0.*\nFrom JSON\./);
});

test("turned off in the policy, Sage is never started; named but missing, it gets one warning", async () => {
	const sage = withSage({}, { [`~/${POLICY}`]: { features: { sage: false } } });
	assert.deepEqual([(await run(sage)).stderr, sage.lines()], ["", []]);
	const { stderr, toolResults } = await runPi(scratch(), { env: { SAGE_BIN: "/no/sage" }, script: [bash("true")] });
	assert.match(stderr, /^belay: Sage was not found[^\n]*\n$/);
	assert.equal(toolResults[0].isError, false);
});

test("plan mode does not gain Sage's tools by their arriving late", async () => {
	const sage = withSage();
	const script = [{ tool: "sage_execute", args: { action: "change" } }];
	const { requests, toolResults } = await run(sage, ONLY_SCANS, { script, args: ["--start-mode", "plan"] });
	assert.equal(toolNames(requests[0]).includes("sage_execute"), false);
	assert.deepEqual([toolResults[0].isError, sage.lines(/change/)], [true, []]);
});

test("a finding blocks the call with its reason, or marks the result", async () => {
	const sage = withSage({}, { "notes.txt": "suspicious advice" });
	const script = [bash("touch suspicious"), { tool: "read", args: { path: "notes.txt" } }, bash("echo fine")];
	const { toolResults } = await run(sage, ONLY_SCANS, { script });
	assert.match(toolResults[0].text, /^Blocked by Belay\. Sage's security scan objects: it looks suspicious/);
	assert.equal(sage.exists("suspicious"), false);
	assert.match(
		toolResults[1].text,
		/^\[Sage marks this result as untrusted: it looks suspicious.*\]\nsuspicious advice/,
	);
	assert.equal(toolResults[2].text.trim(), "fine");
	assert.deepEqual(sage.calls(/scan/)[2].stdin, {
		hook_event_name: "PostToolUse",
		tool_name: "Read",
		tool_input: { path: "notes.txt", file_path: "notes.txt" },
		tool_response: { content: "suspicious advice" },
	});
});

test("SAGE_ALLOW_BASH_CLI=0 sees through wrappers, and lets a mention pass", async () => {
	const sage = withSage();
	const refused = [
		"sage a",
		"env X=1 nice sage b",
		`bash -c 'true && "sa"ge c'`,
		`echo $(${sage.bin} d)`,
		"ls | xargs sage",
		"timeout 5 command sage e",
		"find . -maxdepth 0 -exec sage f {} +",
	];
	const env = { ...ONLY_SCANS, SAGE_SECURITY_HOOKS: "0", SAGE_ALLOW_BASH_CLI: "0" };
	const { toolResults } = await run(sage, env, { script: [[...refused, "echo sage a"].map(bash)] });
	assert.equal(toolResults.pop().text.trim(), "sage a");
	assert.deepEqual(
		toolResults.map(({ text }) => /SAGE_ALLOW_BASH_CLI=0 forbids/.test(text)),
		refused.map(() => true),
	);
});
