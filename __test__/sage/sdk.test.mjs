// `pi-belay/sage` in a host of the real Pi SDK, against a stand-in `sage`.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createSageSessionConfig, sageInjectSuggestion } from "pi-belay/sage";
import { bash } from "../support/model.mjs";
import { isAlive, toolNames, withSage } from "../support/sage.mjs";
import { ROOT } from "../support/scratch.mjs";
import { exampleIn, runHost } from "../support/sdk-host.mjs";

const GUIDE = join(ROOT, "../shared/spec/sage.md");

async function assertWorks(code) {
	const sage = withSage({}, { "notes.txt": "suspicious advice" });
	const script = [bash("touch suspicious"), bash("cat notes.txt; exit 1"), { tool: "sage_status" }];
	const { requests, results, stderr } = await runHost(sage, code, { env: { PATH: sage.PATH }, script });
	const names = ["read", "bash", "edit", "write", "sage_search", "sage_execute", "sage_status"];
	assert.deepEqual(toolNames(requests[0]).sort(), names.sort());
	assert.match(JSON.stringify(requests[0].messages), /Sage context for the shop/);
	assert.match(results[0], /scan objects: it looks suspicious/);
	assert.equal(sage.exists("suspicious"), false);
	assert.match(results[1], /^\[Sage marks this result as untrusted[\s\S]*suspicious advice/);
	assert.equal(results[2], '{"network":"testnet"}');
	const [prompt, response] = sage.calls(/^capture/).map(({ env }) => env);
	assert.deepEqual([prompt.SAGE_SOURCE, response.SAGE_RESPONSE], ["pi-agent-core", "done"]);
	assert.match(prompt.SAGE_SESSION_ID, /^[\w-]{8,}$/);
	assert.equal(stderr.match(/capture is on/g).length, 1);
	assert.equal(sage.calls().filter(({ pid }) => isAlive(pid)).length, 0);
}

test("the example in the docs type-checks and runs", () =>
	assertWorks(exampleIn(join(ROOT, "docs/sdk.md"), "createSageSessionConfig")));

const skip = !existsSync(GUIDE) && "the Sage adapter's guide is not in ../shared";
test("the Sage adapter's own example does, with only its import changed", { skip }, () => {
	const example = exampleIn(GUIDE, "asPiCustomTools").replace("@sage-protocol/pi-adapter", "pi-belay/sage");
	// It leaves the model, the prompt and the teardown to its reader.
	const ending = 'await session.prompt("go");\ndisposeSageHooks();\nawait sage.mcpBridge.stop();';
	return assertWorks(`const model = undefined;\n${example}\n${ending}`);
});

test("without Sage there is one notice, Glove still works, and deprecated options do nothing", async () => {
	const notices = [];
	const options = {
		sageBin: "/no/sage",
		onNotice: (text) => notices.push(text),
		suggestLimit: 3,
		enableProvision: true,
	};
	const glove = {
		gloveGuestChannelEndpoint: "/no/w/s",
		gloveGuestChannelRoot: "/no/w",
		gloveGuestChannelOwnerUid: 4e6,
	};
	const sage = await createSageSessionConfig({ ...options, ...glove });
	assert.deepEqual([sage.customTools.map(({ name }) => name), notices.length], [["wallet_status"], 1]);
	await assert.rejects(sage.customTools[0].execute("id", {}), { message: "The wallet's status is unavailable." });
	await sage.mcpBridge.stop();

	const partial = await createSageSessionConfig({ ...options, gloveGuestChannelRoot: "/no/w" });
	assert.deepEqual(partial.customTools, []);
	assert.match(notices.join("\n"), /no wallet tool.*set: GLOVE_GUEST_CHANNEL_ROOT\)/);
	assert.equal(sageInjectSuggestion({}, "text"), undefined);
});

test("SAGE_ALLOW_BASH_CLI=0 holds for a computed name, and for a command too long to parse", async (t) => {
	const sage = withSage();
	process.env.SAGE_ALLOW_BASH_CLI = "0";
	t.after(() => delete process.env.SAGE_ALLOW_BASH_CLI);
	const config = await createSageSessionConfig({ sageBin: sage.bin, cwd: sage.cwd, enableSecurityHooks: false });
	t.after(() => config.mcpBridge.stop());
	const [shell] = config.wrapToolsWithSecurity([{ name: "bash", execute: async () => "passed" }]);
	const refused = ['"$SAGE_BIN" a', "env ${SAGE_BIN:-sage} a", "$(which sage) a", `sage a; : ${"a".repeat(5e6)}`];
	for (const command of refused) await assert.rejects(shell.execute("id", { command }), /SAGE_ALLOW_BASH_CLI=0/);
	for (const command of ["$CC -o sage a.c", "$HOME/sage/build", "$MESSAGE a"]) {
		assert.equal(await shell.execute("id", { command }), "passed");
	}
});
