// The wallet tool in the real Pi, with a real socket as descriptor 3 and no Sage.
import assert from "node:assert/strict";
import { test } from "node:test";
import { frame, INHERITED, reply, STATUS, serve } from "../support/glove.mjs";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { POLICY, scratch } from "../support/scratch.mjs";

const WALLET = { tool: "wallet_status" };
const RELOAD = `export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });`;
const hasWallet = ({ tools }) => tools.some((tool) => tool.function.name === "wallet_status");

test("a status is returned across a reload; after a wrong id, calls fail and write nothing", async (t) => {
	const project = scratch({ "~/reload.js": RELOAD });
	const done = { text: "done" };
	const leak = bash("test -S /dev/fd/3 && echo leaked || echo hidden");
	const pi = await rpcPi(t, project, {
		env: INHERITED,
		extraStdio: ["pipe"],
		args: ["-e", project.path("~/reload.js")],
		script: [WALLET, leak, done, WALLET, WALLET, WALLET, done, WALLET],
	});
	const requests = serve(pi.child.stdio[3], [undefined, undefined, () => frame(reply("status-1"))]);
	for (const round of [1, 2, 3]) {
		await pi.prompt();
		await pi.settled();
		if (round < 3) await pi.prompt("/again");
	}
	const [first, child, afterReload, ...failed] = pi.toolResults();
	const { fresh_at_ms, ...status } = JSON.parse(first.text);
	assert.deepEqual(status, { ...STATUS, summary: "The wallet is connected." });
	assert.match(child.text, /^hidden/);
	assert.equal(afterReload.isError, false);
	const unavailable = [true, "The wallet's status is unavailable."];
	assert.deepEqual(
		failed.map((result) => [result.isError, result.text]),
		[unavailable, unavailable, unavailable],
	);
	assert.match(pi.notices().join("\n"), /broke the protocol/);
	await pi.quit();
	assert.deepEqual(
		requests.map((request) => request.id),
		["status-1", "status-2", "status-3"],
	);
});

test("mixed settings give no tool, and one notice that names them", async () => {
	const env = { ...INHERITED, GLOVE_GUEST_CHANNEL_ROOT: "/run/wallet" };
	const { requests, stderr } = await runPi(scratch(), { env, extraStdio: ["pipe"], prompt: ["one", "two"] });
	assert.equal(hasWallet(requests[0]), false);
	assert.equal(stderr.match(/no wallet tool/g).length, 1);
	assert.match(
		stderr,
		/set: GLOVE_LOCAL_SERVICE_FDS_V1, GLOVE_GUEST_CHANNEL_SERVICE_ALIAS, GLOVE_GUEST_CHANNEL_ROOT\)/,
	);
});

test("there is no tool and no notice when the feature is off, or in a descendant of the adopter", async () => {
	const off = scratch({ [`~/${POLICY}`]: { features: { glove: false } } });
	for (const [project, more] of [[off], [scratch(), { BELAY_GLOVE_PID: "1" }]]) {
		const { requests, stderr } = await runPi(project, { env: { ...INHERITED, ...more }, extraStdio: ["pipe"] });
		assert.deepEqual([hasWallet(requests[0]), stderr], [false, ""]);
	}
});
