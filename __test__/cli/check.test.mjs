import assert from "node:assert/strict";
import { test } from "node:test";
import { belay } from "../support/cli.mjs";
import { POLICY, scratch } from "../support/scratch.mjs";

test("check prints each command with its category and its rule, and runs nothing", async () => {
	const project = scratch({ "src/a": "", [POLICY]: { commandPolicy: { destructive: "block" } } });
	const { stdout, status } = await belay(project, ["check", "ls && sudo rm -r src"]);
	assert.match(stdout, /^ls +safeRead +allow +commandPolicy\.safeRead \(built-in default\)$/m);
	assert.match(stdout, /^ {2}rm -r src +destructive +block +commandPolicy\.destructive \(.*minimax-policy\.json:3\)$/m);
	assert.deepEqual([status, project.exists("src/a")], [3, true]);
});

test("the exit code tells the action", async () => {
	const project = scratch({ "ci.json": { commandPolicy: { deploy: "allow" } } });
	const status = async (args, options) => (await belay(project, ["check", ...args], options)).status;
	assert.deepEqual(
		[await status(["ls"]), await status(["git push"]), await status(["-"], { input: "echo a > a" })],
		[0, 2, 3],
	);
	assert.equal(await status(["git push"], { env: { BELAY_POLICY: "ci.json" } }), 0);
	assert.deepEqual(
		[await status([]), await status(["git", "push"]), await status(["--nope", "ls"]), await status(["--help"])],
		[1, 1, 1, 0],
	);
});

test("--json has the verdict and the commands", async () => {
	const { action, categories, commands } = JSON.parse(
		(await belay(scratch(), ["check", "--json", "time git push"])).stdout,
	);
	assert.deepEqual([action, categories], ["ask", ["deploy"]]);
	assert.deepEqual(
		commands.map(({ text, parent }) => [text, parent]),
		[
			["time git push", undefined],
			["git push", 0],
		],
	);
});

test("a command's control characters do not reach the terminal", async () => {
	assert.ok(!(await belay(scratch(), ["check", "rm -r '\x1b[2J'"])).stdout.includes("\x1b"));
});

test("check loads neither of the other commands", async () => {
	const { stderr } = await belay(scratch(), ["check", "ls"], { env: { NODE_DEBUG: "esm" } });
	assert.deepEqual([/cli\/check\.js/.test(stderr), /cli\/(doctor|init)\//.test(stderr)], [true, false]);
});
