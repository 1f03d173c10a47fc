// A call's way through real Pi while the mode changes under it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash } from "../support/model.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { scratch } from "../support/scratch.mjs";
import { DONE, write } from "../support/verify.mjs";

test("a call that is approved after a switch to review cannot change the project, nor can one that waited beside it", async (t) => {
	const project = scratch({ "src/a.js": "a", "touch.sh": "touch made" });
	const script = [[bash("sh touch.sh"), bash("rm -r src")], DONE, write(".pi/settings.json", "{}")];
	const pi = await rpcPi(t, project, { script });
	for (const count of [1, 2]) {
		await pi.prompt("/mode off");
		await pi.prompt();
		await pi.until(() => pi.dialogs().length === count);
		await pi.prompt("/mode review");
		await pi.answer(/Yes, once/);
		await pi.settled();
	}
	assert.deepEqual(["src/a.js", "made", ".pi/settings.json"].map(project.exists), [true, false, false]);
	assert.deepEqual([pi.toolResults().map(({ isError }) => isError), pi.dialogs().length], [[true, true, true], 2]);
});

test("a write that waited beside a prompt does not run after a switch to review", async (t) => {
	const project = scratch({ "src/a.js": "a" });
	const pi = await rpcPi(t, project, { script: [[write("made.txt", ""), bash("rm -r src")]] });
	await pi.prompt();
	await pi.until(() => pi.dialogs().length > 0);
	await pi.prompt("/mode review");
	await pi.answer(/Yes, once/);
	await pi.settled();
	assert.deepEqual(["src/a.js", "made.txt"].map(project.exists), [true, false]);
});
