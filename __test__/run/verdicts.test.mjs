// What `belay run` tests, what it says, and how it exits.
import assert from "node:assert/strict";
import { test } from "node:test";
import { execute } from "../support/cli.mjs";
import { bash, textOf } from "../support/model.mjs";
import { POLICY } from "../support/scratch.mjs";
import { committed, DONE, write } from "../support/verify.mjs";
import { BROKEN, belayRun, MEND, MENDED, TRUSTING } from "./support.mjs";

const ownChecks = ({ stderr }) => stderr.match(/(?<=Belay checks: ).*/g) ?? [];
const lastWords = (request) => textOf(request.messages.at(-1).content);

test("a failure goes back though nothing changed, and the screen has all that the user needs", async () => {
	const project = committed(BROKEN);
	project.write("notes.md", "one\ntwo\n");
	const push = `git push --force origin \\\n  ${"a-long-branch-".repeat(200)}`;
	const answer = "Mended.\r\n\x1b[2J::error::no\nVerified";
	const script = [{ text: "It looks right." }, ...MEND, bash("rm notes.md"), bash(push), bash(push), { text: answer }];
	const run = await belayRun(project, ["- mend it\n- test it", ...TRUSTING], { script });

	assert.equal(run.status, 4, run.all);
	assert.equal(lastWords(run.requests[0]), "- mend it\n- test it");
	assert.match(lastWords(run.requests[1]), /`npm test` fails:\n.*not ok 1 - adds/);
	assert.deepEqual(ownChecks(run), ["npm test", "npm test"]);
	assert.match(run.stderr, /^ +\d+:\d\d {2}edit sum\.js$/m);
	assert.ok(!run.all.includes("\x1b") && !run.all.includes("\r"));
	assert.ok(run.stdout.includes("│ Mended.\n│ \\u{1b}[2J::error::no\n│ Verified\n"), run.stdout);
	assert.match(run.stdout, /^Verified\. 1 call waits for you \(\d+:\d\d, after 1 round\)$/m);
	assert.match(run.stdout, /Changed +2 files, \+1 -3\n +notes\.md +-2 +deleted\n +sum\.js +\+1 -1\n/);
	assert.match(run.stdout, /Tests +2 passed in `npm test`/);
	for (const line of push.split("\n")) assert.ok(run.stdout.includes(`│ ${line}\n`));
	assert.match(run.stdout, /overwrites the remote's history/);

	const shown = (label) => new RegExp(`^  ${label} +(.*)`, "m").exec(run.stdout)[1];
	const follow = (line) => execute(project, "sh", ["-c", line], { env: run.env });
	assert.match((await follow(shown("See it"))).stdout, /^\+export const sum = \(a, b\) => a \+ b;$/m);
	assert.equal(shown("Undo it"), "belay undo 1");
	assert.equal((await follow(`${shown("Undo it")} --yes`)).status, 0);
	assert.deepEqual([project.read("notes.md"), project.read("sum.js")], ["one\ntwo\n", BROKEN["sum.js"]]);
	assert.match(shown("Carry on"), /^pi -e \S+ --approve --session [\w-]+$/);
});

test("tests that the model has passed are not run again, and --json tells the same", async () => {
	const script = [...MEND, write("docs/a b.md", "-- x\n"), bash("npm test"), { text: "Mended.\u009b\u2028" }];
	const input = "@sum.js is wrong\n";
	const run = await belayRun(committed(BROKEN), ["--json", ...TRUSTING], { script, input });
	assert.deepEqual([run.status, ownChecks(run), lastWords(run.requests[0])], [0, [], "@sum.js is wrong"]);
	const { seconds, session, next, report, ...rest } = run.json;
	const kept = { isIgnored: false, isKept: true };
	assert.deepEqual(rest, {
		version: 1,
		status: "verified",
		exitCode: 0,
		error: null,
		stoppedBy: null,
		answer: "Mended.\u009b",
		prompts: [1],
		files: [
			{ path: "docs/a b.md", change: "added", added: 1, removed: 0, ...kept },
			{ path: "sum.js", change: "modified", added: 1, removed: 1, ...kept },
		],
		git: [],
		tests: { passed: 2, failed: 0, skipped: 0 },
		missed: [],
		waiting: [],
		notices: [],
		isSandboxed: false,
	});
	assert.ok(seconds > 0 && !run.stdout.includes("\u009b"));
	assert.deepEqual([report.status, next.diff, next.undo], ["verified", "belay diff 1", "belay undo 1"]);
	assert.ok(next.resume.endsWith(`--session ${session}`));
});

test("rounds end at the policy's limit, and undo covers what Belay's own check changed", async () => {
	const project = committed({
		"package.json": { scripts: { test: "node check.cjs" } },
		"check.cjs": `const fs = require("fs");
			fs.appendFileSync("runs.txt", "x");
			throw new Error(fs.readFileSync("runs.txt", "utf8"));`,
		"runs.txt": "",
		"~/.pi/minimax-policy.json": { verifyPolicy: { maxRounds: 2 } },
	});
	const run = await belayRun(project, ["go", "--json", ...TRUSTING]);
	assert.deepEqual([run.status, run.json.status, run.requests.length], [3, "failing", 3]);
	assert.equal(project.read("runs.txt"), "xxx");
	await execute(project, "sh", ["-c", `${run.json.next.undo} --yes`], { env: run.env });
	assert.equal(project.read("runs.txt"), "");
});

test("--check replaces the tests, runs from the working directory, and needs no trust", async () => {
	const project = committed({ ...BROKEN, "api/smoke.sh": "test -f smoke.sh\n" });
	const checks = ["--check", "sh smoke.sh", "--check", "! grep TODO smoke.sh"];
	const run = await belayRun(project, ["go", "--no-sandbox", "--cwd", "api", ...checks], {
		script: [write("new.js", "1;\n"), DONE],
	});
	assert.equal(run.status, 0, run.all);
	assert.equal(ownChecks(run).length, 2);
	assert.match(run.stdout, /^Verified /m);
	assert.match(run.stdout, /Undo it +belay undo 1 --cwd ~\/shop\/api\n {2}Carry on +cd ~\/shop\/api && pi /);
});

test("a check that needs approval does not run, so nothing is verified", async () => {
	const rules = [{ id: "slow", when: { program: "npm" }, action: "ask" }];
	const { status, json } = await belayRun(committed({ ...MENDED, [POLICY]: { rules } }), ["go", "--json", ...TRUSTING]);
	assert.deepEqual([status, json.status, json.waiting.map(({ call }) => call)], [3, "unverified", ["npm test"]]);
	assert.deepEqual(json.missed, ["`npm test`: the policy does not let it run unasked"]);
});

test("with --no-check it says that nothing was tested, and the user's word on deleting holds", async () => {
	const project = committed({ ...BROKEN, [POLICY]: { commandPolicy: { destructive: "ask" } } });
	const script = [write("new.js", "1;\n"), bash("rm -r src"), DONE];
	project.write("src/a.txt", "work");
	const run = await belayRun(project, ["go", "--no-sandbox", "--no-check"], { script });
	assert.deepEqual([run.status, run.requests.length, ownChecks(run), project.exists("src")], [4, 3, [], true]);
	assert.match(run.stdout, /^Finished\. Nothing was tested, as --no-check asked\. 1 call waits/m);
});

test("with no checks it finishes untested, but checks that an untrusted project gains do not run", async () => {
	const bare = await belayRun(committed({ "a.txt": "" }), ["go", "--no-sandbox"]);
	assert.equal(bare.status, 0);
	assert.match(bare.stdout, /^Finished\. Nothing was tested, since Belay found no check here/m);

	const project = committed({ "a.txt": "" });
	const script = [write("package.json", JSON.stringify({ scripts: { test: "touch ran" } })), DONE];
	const gained = await belayRun(project, ["go", "--no-sandbox"], { script });
	assert.deepEqual([gained.status, project.exists("ran")], [3, false]);
	assert.match(gained.stdout, /Missed +`npm test`: .* need --approve/);
});

test("a provider's error exits with 1, and still shows what changed", async () => {
	const run = await belayRun(committed(BROKEN), ["go", ...TRUSTING], { script: [...MEND, { status: 401 }] });
	assert.deepEqual([run.status, ownChecks(run)], [1, []]);
	assert.match(run.stdout, /Error +The model's request failed: 401.*\n +Changed +sum\.js[\s\S]*belay undo 1/);
});
