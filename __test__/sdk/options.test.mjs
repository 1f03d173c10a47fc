// Options that the public API does not have.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { loadPolicy, openGloveChannel, readBounded, run } from "pi-belay";
import { createSageSessionConfig } from "pi-belay/sage";
import { createBelay } from "pi-belay/sdk";
import { scratch } from "../support/scratch.mjs";

const warnings = [];
process.removeAllListeners("warning").on("warning", ({ code, message }) => {
	if (code === "BELAY_UNKNOWN_OPTION") warnings.push(message);
});

async function warningsOf(call) {
	await call();
	await setImmediate();
	return warnings.splice(0);
}

const { cwd, home, path } = scratch({ "a.txt": "text" });
const node = { program: process.execPath, args: ["-v"], cwd };
const endpoint = { gloveGuestChannelEndpoint: undefined };
const CALLS = {
	loadPolicy: [(more) => loadPolicy({ cwd, home, ...more }), "policy", "policyFile"],
	run: [(more) => run({ ...node, ...more }), "timeout", "timeoutMs"],
	// Where the system cannot confine, it rejects after the warning.
	"run's confine": [(more) => run({ ...node, confine: { ports: [], ...more } }).catch(() => {}), "write"],
	readBounded: [(more) => readBounded({ root: cwd, path: "a.txt", ...more }), "max_bytes", "maxBytes"],
	openGloveChannel: [(more) => openGloveChannel({ ...endpoint, ...more }), "root", "gloveGuestChannelRoot"],
	createBelay: [(more) => createBelay({ trusted: false, ...more }), "onApprove", "approve"],
	sessionOptions: [(more) => createBelay().sessionOptions({ cwd, agentDir: path("~/agent"), ...more }), "model"],
	createSageSessionConfig: [
		(more) => createSageSessionConfig({ sageBin: path("none"), onNotice() {}, suggestLimit: 1, ...endpoint, ...more }),
		"profile",
		"sageProfile",
	],
};

for (const [name, [call, option, meant]] of Object.entries(CALLS)) {
	test(`${name} still works with an unknown option, and warns of it once`, async () => {
		assert.deepEqual(await warningsOf(() => call({})), []);
		const [warning, ...more] = await warningsOf(() => call({ [option]: 1 }));
		const hint = meant ? `Did you mean "${meant}"?` : "Its options are ";
		assert.ok(warning?.startsWith(`pi-belay: ${name} has no option "${option}". ${hint}`), warning);
		assert.deepEqual([more, await warningsOf(() => call({ [option]: 1 }))], [[], []]);
	});
}

test("so does a channel's status", async () => {
	const channel = openGloveChannel({
		gloveGuestChannelEndpoint: path("none/wallet.sock"),
		gloveGuestChannelRoot: path("none"),
		gloveGuestChannelOwnerUid: process.getuid() + 1,
	});
	const status = () =>
		assert.rejects(channel.status({ timeout: 1, signal: AbortSignal.abort() }), { name: "AbortError" });
	assert.deepEqual(await warningsOf(status), ['pi-belay: status has no option "timeout". Did you mean "timeoutMs"?']);
});

test("a host's policy with a value past its bound still opens", async () => {
	const belay = createBelay({ policy: { processes: { graceMs: 100_000 }, filePolicy: { secrets: ["$VAULT/**"] } } });
	assert.equal((await belay.sessionOptions({ cwd, agentDir: path("~/agent") })).cwd, cwd);
});
