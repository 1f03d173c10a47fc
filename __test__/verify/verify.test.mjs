// The verification loop and its report, in real Pi.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash } from "../support/model.mjs";
import { launch } from "../support/pi.mjs";
import { POLICY } from "../support/scratch.mjs";
import { committed, DONE, RIGHT, read, SHOP, verifiedPi, WRONG, write } from "../support/verify.mjs";

const edit = (content) => [read("sum.js"), write("sum.js", content)];

test("saying done again and again ends after one fruitless round, and exits non-zero", async () => {
	const { exitCode, rounds, report } = await verifiedPi(committed(SHOP), edit(RIGHT));
	assert.equal(exitCode, 3);
	assert.equal(rounds.length, 1);
	assert.match(rounds[0], /since you changed sum\.js\. Run `npm test`/);
	assert.deepEqual([report.status, report.unverified, report.rounds], ["unverified", ["sum.js"], 1]);
});

test("a model that keeps changing things is sent back three times", async () => {
	const script = [1, 2, 3, 4, 5].flatMap((number) => [write(`file${number}.js`, ""), DONE]);
	const { exitCode, rounds, requests } = await verifiedPi(committed(SHOP), script);
	assert.deepEqual([exitCode, rounds.length, requests.length], [3, 3, 8]);
});

for (const command of ["npm test", "npm test 2>&1 | tail -1"]) {
	test(`a passing ${command} costs no extra request, and exits 0`, async () => {
		const { exitCode, requests, report } = await verifiedPi(committed(SHOP), [...edit(RIGHT), bash(command)]);
		assert.deepEqual([exitCode, requests.length, report.status], [0, 4, "verified"]);
		assert.doesNotMatch(JSON.stringify(requests), /__belay/);
	});
}

test("an edit and its check in one batch count in that order", async () => {
	const script = [read("sum.js"), [write("sum.js", RIGHT), bash("npm test")]];
	const { exitCode, requests } = await verifiedPi(committed(SHOP), script);
	assert.deepEqual([exitCode, requests.length], [0, 3]);
});

test("a failure behind | tail is found, and the model is told at once", async () => {
	const { exitCode, report, toolResults } = await verifiedPi(committed(SHOP), [
		...edit(WRONG),
		bash("npm test | tail -1"),
	]);
	assert.deepEqual([exitCode, report.status, report.checks[0].exitCode], [3, "failing", 1]);
	assert.match(report.checks[0].lines.join("\n"), /AssertionError/);
	assert.equal(toolResults[2].isError, false);
	assert.match(toolResults[2].text, /`npm test` itself exited with code 1/);
});

test("sed -i after the passing run leaves the change unverified", async () => {
	const script = [...edit(RIGHT), bash("npm test"), bash("sed -i.bak 's/+/-/' sum.js && rm sum.js.bak")];
	const { exitCode, report } = await verifiedPi(committed(SHOP), script);
	assert.deepEqual([exitCode, report.status, report.checks[0].isStale], [3, "unverified", true]);
});

test("pi -p prints the answer from before the round, and reports on stderr", async () => {
	const script = [...edit(RIGHT), { text: "I swapped the operands." }, bash("npm test"), { text: "The test passes." }];
	const { exitCode, stdout, stderr } = await verifiedPi(committed(SHOP), script, { print: true });
	assert.deepEqual([exitCode, stdout], [0, "I swapped the operands.\n\nThe test passes.\n"]);
	assert.match(stderr, /belay: verified, after 1 round\n +Changed +sum\.js\n +Verified +`npm test` passed \(test\)/);
});

test("with no checks, the model is sent to read back what it wrote", async () => {
	const script = [write("hello.sh", "echo hello\n"), DONE, read("hello.sh")];
	const { exitCode, rounds, report } = await verifiedPi(committed({ "a.txt": "a" }), script);
	assert.match(rounds[0], /Read back hello\.sh/);
	assert.deepEqual([exitCode, report.changed], [0, [{ path: "hello.sh", change: "added", standing: "readBack" }]]);
});

test("a turn that changed nothing gets no round and no report, whatever the user left", async () => {
	const project = committed(SHOP);
	project.write("sum.js", WRONG);
	const { exitCode, requests, report } = await verifiedPi(project, [
		read("sum.js"),
		bash("touch sum.js; node --check sum.js"),
	]);
	assert.deepEqual([exitCode, requests.length, report], [0, 3, undefined]);
});

const WITHOUT_A_ROUND = {
	"a provider error": [SHOP, [...edit(RIGHT), { status: 400 }], {}],
	"a subagent": [SHOP, [...edit(RIGHT), DONE], { env: { PI_SUBAGENT_CHILD: "1" } }],
	"/verify off": [SHOP, [...edit(RIGHT), DONE], { prompt: ["/verify off", "go"] }],
	"a check that was already failing": [
		{ ...SHOP, "sum.js": WRONG },
		[bash("npm test"), write("other.js", ""), bash("npm test"), DONE],
		{},
	],
	"a check that cannot run": [
		{ ...SHOP, "package.json": { scripts: { test: "no-such-runner" } } },
		[...edit(RIGHT), bash("npm test"), DONE],
		{},
	],
};
for (const [name, [files, script, options]] of Object.entries(WITHOUT_A_ROUND)) {
	test(`no round after ${name}, and still no exit 0`, async () => {
		const { exitCode, requests, report } = await verifiedPi(committed(files), script, options);
		assert.deepEqual([exitCode, requests.length, report.rounds], [3, script.length, 0]);
	});
}

test("an approval that nobody could give exits non-zero", async () => {
	const project = committed({
		...SHOP,
		[POLICY]: { rules: [{ id: "ask", when: { program: "date" }, action: "ask" }] },
	});
	const { exitCode, report } = await verifiedPi(project, [bash("date")]);
	assert.deepEqual(
		[exitCode, report.status, report.blocked],
		[3, "blocked", [{ call: "bash date", why: "unattended" }]],
	);
});

test("a prompt that Pi takes for the flag's value is an error", async () => {
	const { exited, output } = await launch(committed(SHOP), ["-p"], { args: ["--require-verified", "fix it"] });
	assert.equal((await exited).exitCode, 3);
	assert.match(output.stderr, /Put the prompt first/);
});

test("a resumed session still knows what is unverified", async () => {
	const project = committed(SHOP);
	await verifiedPi(project, edit(RIGHT));
	const idle = await verifiedPi(project, [], { args: ["--continue"] });
	assert.deepEqual([idle.exitCode, idle.requests.length, idle.report], [3, 1, undefined]);
	const checked = await verifiedPi(project, [bash("npm test")], { args: ["--continue"] });
	assert.deepEqual([checked.exitCode, checked.report.verified], [0, ["sum.js"]]);
});
