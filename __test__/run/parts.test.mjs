// The parts of `belay run` that need no Pi.
import assert from "node:assert/strict";
import { test } from "node:test";
import { briefFor } from "../../dist/cli/run/brief.js";
import { countLines } from "../../dist/cli/run/changes.js";
import { parse } from "../../dist/cli/run/options.js";
import { clock, wrap } from "../../dist/cli/run/terminal.js";
import { belay } from "../support/cli.mjs";
import { POLICY, scratch } from "../support/scratch.mjs";

const GLOBAL = "~/.pi/minimax-policy.json";

function briefIn(files, args = []) {
	const project = scratch(files);
	process.env.HOME = project.home;
	return briefFor(parse(["--cwd", project.cwd, ...args]));
}

test("what a checkpoint holds runs unasked, unless a policy says otherwise", async () => {
	const says = (commandPolicy) => ({ commandPolicy });
	const cases = [
		[true, {}],
		[true, { [GLOBAL]: says({ network: "ask" }) }],
		// An untrusted project's loosening is ignored, and must not cost the default.
		[true, { [POLICY]: says({ destructive: "allow" }) }],
		[false, { [GLOBAL]: says({ recoverable: "ask" }) }],
		[false, { [GLOBAL]: says({ recoverable: "warn" }) }],
		[false, { [GLOBAL]: says({ destructive: "block" }) }],
		[false, { [GLOBAL]: says({ destructive: "ask" }), [POLICY]: says({ recoverable: "allow" }) }],
		[false, { [GLOBAL]: { preset: "strict" } }],
		[false, { [POLICY]: says({ recoverable: "ask" }) }],
		[false, { [POLICY]: { preset: "strict" } }],
		[false, { "ci.json": says({ destructive: "block" }) }, ["--", "--belay-policy", "ci.json"]],
		[false, { "ci.json": says({ destructive: "block" }) }, ["--", "--belay-policy=ci.json"]],
	];
	for (const [isAllowed, files, args] of cases) {
		const { commandPolicy } = JSON.parse((await briefIn(files, args)).policyText);
		assert.equal(commandPolicy?.recoverable === "allow", isAllowed, JSON.stringify(files));
	}
});

test("a --check that would not count is refused", async () => {
	const ci = { "ci.json": { validationCommands: ["make"] } };
	await assert.rejects(
		briefIn(ci, ["--check", "true", "--", "--belay-policy", "ci.json"]),
		/ci\.json.* names checks too/,
	);
	await assert.rejects(briefIn({}, ["--check", "npm test || true"]), /Put it in a script/);
});

test("arguments", () => {
	const timeouts = ["90", "90s", "1.5m", "2h"].map((time) => parse(["--timeout", time]).timeoutMs);
	assert.deepEqual(timeouts, [90_000, 90_000, 90_000, 7_200_000]);
	const { words, checks, piArgs } = parse(["--check=npm test", "--verbose is broken", "--", "--model", "x"]);
	assert.deepEqual([words[0].trim(), checks, piArgs], ["--verbose is broken", ["npm test"], ["--model", "x"]]);
	for (const [args, why] of [
		[["--timeout", "0"], /a time such as/],
		[["--timeout", "soon"], /a time such as/],
		[["--timeout", "9999h"], /up to 24 days/],
		[["--check", " "], /needs a command/],
		[["--check", "x", "--no-check"], /not both/],
		[["--", "--mode", "rpc"], /--mode does not go with/],
		[["--model", "x"], /Pi's own arguments go after --/],
		[["--cwd", "/no/such/folder"], /not a folder/],
	]) {
		assert.throws(() => parse(args), why);
	}
});

test("a prompt that is empty or endless is an error", async () => {
	const project = scratch();
	const [empty, huge] = await Promise.all(
		[" \n", "x".repeat(5 << 20)].map((input) => belay(project, ["run"], { input })),
	);
	assert.deepEqual([empty.status, huge.status], [1, 1]);
	assert.match(empty.stderr, /give a prompt/);
	assert.match(huge.stderr, /over 4 MiB/);
});

test("the diffstat counts lines that look like headers, and gives no count for a secret", () => {
	const diff = [
		'diff --git "a/x\\012y" "b/x\\012y"\n--- "a/x\\012y"\n+++ "b/x\\012y"\n@@ -1,2 +1 @@\n--- a\n-diff --git a/z b/z\n+++ b',
		"diff --git a/.env b/.env\nSecret files a/.env and b/.env differ",
		"diff --git a/run b/run\nold mode 100644\nnew mode 100755\n",
	];
	assert.deepEqual(Object.fromEntries(countLines(diff.join("\n"))), {
		"x\ny": { added: 1, removed: 2 },
		run: { added: 0, removed: 0 },
	});
});

test("times and wrapping", () => {
	assert.deepEqual([7900, 760_000, 3_723_000].map(clock), ["0:07", "12:40", "1:02:03"]);
	assert.deepEqual(wrap("aa bb cc dddddddd e", 5), ["aa bb", "cc", "dddddddd", "e"]);
});
