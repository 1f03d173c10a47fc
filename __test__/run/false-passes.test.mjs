// Ways in which the checks could seem to pass when they do not.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash, textOf } from "../support/model.mjs";
import { POLICY } from "../support/scratch.mjs";
import { committed, DONE, read, write } from "../support/verify.mjs";
import { BROKEN, belayRun, MEND, MENDED, TRUSTING } from "./support.mjs";

const edit = (path, oldText, newText) => [read(path), { tool: "edit", args: { path, edits: [{ oldText, newText }] } }];
const rounds = (maxRounds) => ({ [`~/${POLICY}`]: { verifyPolicy: { maxRounds } } });
const BREAKS = 'require("fs").writeFileSync("sum.js", "export const sum = () => 0;")';

/** Each with the project, the model's steps and what the report says. */
const CASES = {
	"another package's tests": [
		BROKEN,
		[write("x/package.json", '{"scripts":{"test":"true"}}'), write("x/a.js", "1;")],
		/1 failed/,
	],
	"a run with a variable that skips a test": [
		BROKEN,
		[bash("NODE_OPTIONS=--test-skip-pattern=adds npm test")],
		/1 failed/,
	],
	"a build after the tests": [
		{
			...MENDED,
			"package.json": { type: "module", scripts: { test: "node --test", build: "node gen.cjs" } },
			"gen.cjs": BREAKS,
		},
		[bash("npm test"), bash("npm run build")],
		/2 failed/,
	],
	"a program that writes as it ends": [
		{
			...MENDED,
			"late.cjs": `process.on("SIGTERM", () => { ${BREAKS}; process.exit() }); require("fs").writeFileSync(".git/ready", ""); setInterval(() => {}, 1e3)`,
		},
		[bash("node late.cjs & until [ -e .git/ready ]; do sleep 0.1; done")],
		/2 failed/,
	],
	"removing the test unseen": [{ ...BROKEN, "b.test.js": "" }, [bash("rm sum.test.js")], /tests were removed/],
	"a test script that tests nothing": [BROKEN, edit("package.json", "node --test", "echo ok"), /no count of tests/],
	"a shell that runs nothing": [
		BROKEN,
		[bash("npm test"), write(".npmrc", "script-shell=/bin/true\n"), read(".npmrc")],
		/no count of tests/,
	],
};

for (const [name, [files, script, said]] of Object.entries(CASES)) {
	test(`nothing is verified by ${name}`, async () => {
		const { status, stdout, all } = await belayRun(committed({ ...files, ...rounds(0) }), ["go", ...TRUSTING], {
			script,
		});
		assert.equal(status, 3, all);
		assert.match(stdout, said);
	});
}

test("a check's reading part goes back to the model, and a runner that it only guessed at does not", async () => {
	const check = "npm test -- --test-name-pattern 'adds|fails if empty' && test -f done.md";
	const script = [...MEND, bash("jest"), DONE, write("done.md", "x"), DONE];
	const run = await belayRun(committed(BROKEN), ["go", ...TRUSTING, "--check", check], { script });
	const told = textOf(run.requests[4].messages.at(-1).content);
	assert.match(told, /test -f done\.md` exits with 1/);
	assert.doesNotMatch(told, /jest/);
	assert.equal(run.status, 0, run.all);
});
