// A stand-in `sage` that hangs, crashes or talks nonsense never hangs Pi, and never lets a call through unscanned.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { createSageSessionConfig } from "pi-belay/sage";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { isAlive, withSage } from "../support/sage.mjs";
import { eventually } from "../support/scratch.mjs";

const living = (sage) => sage.calls().filter(({ pid }) => isAlive(pid));

async function configFor(t, sage) {
	const config = await createSageSessionConfig({ sageBin: sage.bin, cwd: sage.cwd, onNotice: () => {} });
	t.after(() => config.mcpBridge.stop());
	return config;
}

describe("in Pi", { concurrency: true }, () => {
	for (const how of ["hangs", "crashes"]) {
		test(`when every call ${how}, the run ends, the tool is blocked, and nothing is left`, async () => {
			const sage = withSage({ "": { [how]: true } });
			const env = { SAGE_BIN: sage.bin };
			const { exitCode, toolResults, stderr } = await runPi(sage, { env, script: [bash("touch made")] });
			assert.equal(exitCode, 0);
			assert.match(toolResults[0].text, /could not scan this call[\s\S]*SAGE_SECURITY_HOOKS=0/);
			assert.equal(sage.exists("made"), false);
			assert.equal(stderr.match(/Sage starts without its .* and its /g).length, 1);
			assert.equal(stderr.match(/missed a capture/g).length, 1);
			assert.deepEqual(living(sage), []);
		});
	}

	test("when --version hangs, Sage stays off and the user is told", async () => {
		const sage = withSage({ "": { hangs: true } });
		const { toolResults, stderr } = await runPi(sage, { env: { PATH: sage.PATH }, script: [bash("true")] });
		assert.deepEqual([toolResults[0].isError, sage.lines(), living(sage)], [false, ["--version"], []]);
		assert.match(stderr, /Sage is off, scanning included/);
	});
});

test("each form of the scanner's answer", async (t) => {
	const sage = withSage();
	const tool = { name: "any", execute: async () => ({ content: [{ type: "text", text: "ran" }] }) };
	const [secured] = (await configFor(t, sage)).wrapToolsWithSecurity([tool]);
	const specific = { permissionDecision: "ask", permissionDecisionReason: "unsure" };
	const cases = [
		["Pre", { stdout: '{"decision":"allow"}' }, /^ran$/],
		["Pre", { stdout: '{"decision":"deny"}' }, /objects: no reason was given/],
		["Pre", { stdout: JSON.stringify({ hookSpecificOutput: specific }) }, /objects: unsure/],
		["Pre", { exitCode: 2, stderr: "refused" }, /objects: refused/],
		["Pre", { exitCode: 1, stderr: "no daemon" }, /could not scan.*no daemon/],
		["Pre", { stdout: '{"decision":"blo' }, /could not scan.*not JSON/],
		["Pre", { stdout: '[{"decision":"block"}]' }, /could not scan.*one object/],
		["Post", { crashes: true }, /^\[Sage left this result unscanned/],
	];
	for (const [phase, step, expected] of cases) {
		sage.write("~/sage/plan.json", { [`${phase}ToolUse`]: step });
		assert.match(await secured.execute("id", {}).then(({ content }) => content[0].text, String), expected);
	}
});

test("the bridge fails a call that its server dies on, restarts three times, and replays nothing", async (t) => {
	const sage = withSage();
	const { mcpBridge } = await configFor(t, sage);
	const call = (action, signal) => mcpBridge.callTool("sage_execute", { action }, signal);
	const controller = new AbortController();
	const hung = assert.rejects(call("hang", controller.signal));
	await eventually(() => sage.lines(/hang/).length > 0);
	controller.abort();
	await hung;
	for (const action of ["crash", "flood", "crash", "crash"]) {
		assert.equal((await call("get_project_context")).isError, false);
		await assert.rejects(call(action), action === "flood" ? /closed: .* over 16 MiB/ : /closed: it ended/);
	}
	await assert.rejects(call("get_project_context"), /restarted 3 times/);
	assert.deepEqual([sage.lines(/mcp start/).length, sage.lines(/crash/).length], [4, 3]);
	await mcpBridge.stop();
	assert.deepEqual(living(sage), []);
});

test("a server that cannot start is quoted", async (t) => {
	const sage = withSage({ "mcp start": { exitCode: 1, stderr: "starting\nError: no profile testnet" } });
	const { mcpBridge } = await configFor(t, sage);
	await assert.rejects(mcpBridge.listTools(), /it ended, saying "Error: no profile testnet"/);
});
