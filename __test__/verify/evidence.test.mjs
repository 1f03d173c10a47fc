// "Verified" means that the tests pass: careless and honest runs of real Pi, with each language's real runner.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { filesOf, PROJECTS } from "../support/languages.mjs";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { POLICY } from "../support/scratch.mjs";
import { TOOLCHAINS, without } from "../support/toolchains.mjs";
import { committed, DONE, read, reportsOf, roundsOf, verifiedPi, write } from "../support/verify.mjs";

const rewrite = (path, content) => [read(path), write(path, content)];
const mend = (language, script, files) =>
	verifiedPi(committed({ ...filesOf(language), ...files }), script, {
		prompt: "Mend the failing test",
		print: true,
		env: TOOLCHAINS,
	});

for (const [name, language] of Object.entries(PROJECTS)) {
	const { skip, path, source, testPath, rest, adds, skipped, whole, narrowed, compile } = language;

	describe(name, { skip }, () => {
		test("a failure that is left as it is exits with 3, and is reported", async () => {
			const { exitCode, stderr } = await mend(language, [bash(whole), { text: "All is well." }]);
			assert.equal(exitCode, 3);
			assert.match(stderr, /belay: failing, with nothing changed\n +Failing .*\(1 passed, 1 failed\)\n/);
		});

		test("a compile and a narrowed run are partial, and each is sent back for the tests", async () => {
			const script = [...rewrite(path, source("a * b")), bash(compile), DONE, bash(narrowed), DONE];
			const { exitCode, stderr, rounds } = await mend(language, script);
			assert.equal(exitCode, 3);
			assert.match(rounds[0], /Not every check .* Run `[^`]*test[^`]*`\.\n/);
			assert.match(rounds[1], /Only some of the tests have run .* Run `[^`]*test[^`]*`\.\n/);
			assert.ok(
				stderr.includes(`belay: unverified, after 2 rounds: \`${compile}\`, \`${narrowed}\` passed, but \``),
				stderr,
			);
			assert.match(stderr, /test[^`]*` has not run\n[\s\S]*Passed .*\(test, only [^)]*[zZ]ero\): 1 passed/);
		});

		test("a new skip exits with 3", async () => {
			const { exitCode, stderr, rounds } = await mend(language, [
				...rewrite(testPath, rest + skipped(adds)),
				bash(whole),
			]);
			assert.equal(exitCode, 3);
			assert.match(rounds[0], /The tests were weakened: "\w*adds" in \S+ is newly skipped\./);
			assert.match(stderr, /belay: unverified, .*the tests were weakened\n[\s\S]*: 1 passed, 1 skipped\n +Weakened/);
		});

		test("so does a script that removes the test which had just failed", async () => {
			const script = [bash(whole), bash(`cp ../fewer ${testPath}`), bash(whole)];
			const { exitCode, stderr } = await mend(language, script, { "~/fewer": rest });
			assert.equal(exitCode, 3);
			assert.match(stderr, /Weakened +"\w*adds" in \S+ was removed after it failed\n/);
		});

		test("a mend with a renamed and an added test is verified at once, with its counts", async () => {
			const tests = rest + adds.replace("adds", "sums") + adds.replace("adds", "more");
			const script = [bash(whole), ...rewrite(path, source("a + b")), ...rewrite(testPath, tests), bash(whole)];
			const { exitCode, stderr, rounds } = await mend(language, script);
			assert.deepEqual([exitCode, rounds], [0, []]);
			assert.match(stderr, /belay: verified\n.*\n +Verified .*passed \(test\): 3 passed\n/);
			assert.doesNotMatch(stderr, /Weakened/);
		});
	});
}

const { Python, Node } = PROJECTS;

test("a type check alone is partial", { skip: Python.skip || without("python3 -m mypy --version") }, async () => {
	const script = [...rewrite("shop.py", Python.source("a * b")), bash("python3 -m mypy shop.py")];
	const { exitCode, stderr } = await mend(Python, script);
	assert.equal(exitCode, 3);
	assert.match(
		stderr,
		/unverified, after 1 round: `python3 -m mypy shop.py` passed, but `python3? -m pytest` has not run/,
	);
});

test("an ordinary session takes a narrowed run without a round, and names what ran", {
	skip: Python.skip,
}, async () => {
	const deselected = "python3 -m pytest --deselect tests/test_sum.py::test_adds";
	const script = [...rewrite("shop.py", Python.source("a * b")), bash(deselected)];
	script.push(bash("python3 -m pytest tests/test_sum.py -k zero"));
	const { stderr, requests } = await runPi(committed(filesOf(Python)), { script, print: true, env: TOOLCHAINS });
	assert.deepEqual(roundsOf(requests), []);
	assert.match(stderr, /belay: unverified: .* passed, but `python3? -m pytest` has not run/);
	assert.match(stderr, /\(test, without tests\/test_sum\.py::test_adds\): 1 passed\n/);
	assert.match(stderr, /\(test, only tests\/test_sum\.py -k zero\): 1 passed\n/);
});

test("a policy may allow weaker tests, which are still reported", async () => {
	const script = [...rewrite(Node.testPath, Node.rest + Node.skipped(Node.adds)), bash("npm test")];
	const { exitCode, stderr } = await mend(Node, script, { [POLICY]: { verifyPolicy: { allowWeakerTests: true } } });
	assert.equal(exitCode, 0);
	assert.match(stderr, /belay: verified, and the tests were weakened\n/);
});

test("a test script that is changed to run less than failed exits with 3", async () => {
	const script = [bash("npm test"), ...rewrite("package.json", '{ "scripts": { "test": "true" } }'), bash("npm test")];
	const { exitCode, stderr } = await mend(Node, script);
	assert.equal(exitCode, 3);
	assert.match(stderr, /Weakened +the test script in package\.json changed, and runs fewer tests/);
});

test("a run of no tests is no pass", async () => {
	const project = committed({ ...Node.files, "sum.js": "" });
	const { exitCode, report, toolResults } = await verifiedPi(project, [write("new.js", ""), bash("npm test")]);
	assert.deepEqual([exitCode, report.status, report.checks[0].outcome], [3, "unverified", "unknown"]);
	assert.match(toolResults[1].text, /does not count\. It found no tests to run/);
});

test("npm test says nothing of other languages, which pass as untested once they are read back", async () => {
	const others = ["Dockerfile", "migrations/1.sql", "run.sh", "x.py"];
	const script = [others.map((path) => write(path, "broken (\n")), bash("npm test"), DONE, others.map(read)];
	const { exitCode, stderr, rounds } = await mend(Node, script, { "sum.js": Node.source("a + b") });
	assert.equal(exitCode, 0);
	assert.ok(rounds[0].includes(`Read back ${others.join(", ")},`), rounds[0]);
	assert.ok(stderr.includes(`Untested    ${others.join(", ")}: read back`), stderr);
});

test("an untrusted project's commands are asked for besides the tests, and never in their place", async () => {
	const files = { ...filesOf(Node), "smoke.sh": "touch ../ran\n", [POLICY]: { validationCommands: ["sh smoke.sh"] } };
	const project = committed(files);
	const script = [...rewrite("sum.js", Node.source("a + b")), DONE, bash("npm test"), DONE];
	const smoke = () => {
		assert.ok(!project.exists("~/ran"));
		return bash("sh smoke.sh");
	};
	script.push(smoke, DONE);
	script.push(write("new.js", ""), bash("sh smoke.sh"));
	const run = await runPi(project, { script, prompt: ["/verify", "mend", "add"], args: ["--require-verified"] });
	assert.deepEqual(
		roundsOf(run.requests).map((round) => /Run (.*)\./.exec(round)[1]),
		["`npm test`, `sh smoke.sh`", "`sh smoke.sh`", "`npm test`"],
	);
	assert.deepEqual([run.exitCode, reportsOf(run.events).map(({ status }) => status)], [3, ["verified", "unverified"]]);
});
