import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { POLICY, ROOT, scratch } from "./support/scratch.mjs";

function belay(project, args, { env, input } = {}) {
	const options = { cwd: project.cwd, env: { HOME: project.home, ...env }, input, encoding: "utf8" };
	return spawnSync(process.execPath, [join(ROOT, "dist/cli/belay.js"), ...args], options);
}

test("check prints each command with its category and its rule, and runs nothing", () => {
	const project = scratch({ "src/a": "", [POLICY]: { commandPolicy: { destructive: "block" } } });
	const { stdout, status } = belay(project, ["check", "ls && sudo rm -r src"]);
	assert.match(stdout, /^ls +safeRead +allow +commandPolicy\.safeRead \(built-in default\)$/m);
	assert.match(stdout, /^ {2}rm -r src +destructive +block +commandPolicy\.destructive \(.*minimax-policy\.json:3\)$/m);
	assert.deepEqual([status, project.exists("src/a")], [3, true]);
});

test("the exit code tells the action", () => {
	const project = scratch({ "ci.json": { commandPolicy: { deploy: "allow" } } });
	const status = (args, options) => belay(project, ["check", ...args], options).status;
	assert.deepEqual([status(["ls"]), status(["git push"]), status(["-"], { input: "ls > a" })], [0, 2, 3]);
	assert.equal(status(["git push"], { env: { BELAY_POLICY: "ci.json" } }), 0);
	assert.deepEqual([status([]), status(["git", "push"]), status(["--nope", "ls"]), status(["--help"])], [1, 1, 1, 0]);
});

test("--json has the verdict and the commands", () => {
	const { action, categories, commands } = JSON.parse(belay(scratch(), ["check", "--json", "time git push"]).stdout);
	assert.deepEqual([action, categories], ["ask", ["deploy"]]);
	assert.deepEqual(
		commands.map(({ text, parent }) => [text, parent]),
		[
			["time git push", undefined],
			["git push", 0],
		],
	);
});

test("a command's control characters do not reach the terminal", () => {
	assert.ok(!belay(scratch(), ["check", "rm -r '\x1b[2J'"]).stdout.includes("\x1b"));
});
