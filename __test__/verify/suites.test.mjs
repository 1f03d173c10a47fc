// The ledger on its own: which runs are whole, and which changes weaken the tests.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { filesOf, PROJECTS } from "../support/languages.mjs";
import { committed, tracked } from "../support/verify.mjs";

const { Python, Node, Rust } = PROJECTS;
const crate = (name) => `[package]\nname = "${name}"\n`;
const scripts = {
	test: "npm run test:unit && npm run test:api",
	"test:unit": "vitest run unit",
	"test:api": "vitest run api",
};

/** Each project's files, the one that changes, the commands that run all its tests, and those that run less. */
const RUNS = [
	[
		{
			...filesOf(Python),
			"tests/slow/test_b.py": Python.adds,
			"examples/a/pyproject.toml": "",
			"examples/a/test_a.py": Python.adds,
		},
		"shop.py",
		[
			"pytest -xq --tb short -n auto -p no:cacheprovider --cov shop",
			"uv run pytest tests/",
			"cd tests && pytest",
			"python -m unittest discover -s tests",
			"tox",
		],
		[
			"pytest tests/slow",
			"cd tests/slow && pytest",
			"pytest --ignore=tests/slow",
			"pytest -m 'not slow'",
			"pytest -kzero",
			"pytest --lf",
			"PYTEST_ADDOPTS='-k a' pytest",
			"make test-fast",
		],
	],
	[
		{ ...filesOf(Python), "pytest.ini": "[pytest]\ntestpaths = tests\n", "bench/test_b.py": Python.adds },
		"shop.py",
		["pytest tests"],
		["pytest bench"],
	],
	[
		{ "package.json": { scripts }, "unit/a.test.js": Node.adds, "api/b.test.js": Node.adds },
		"a.js",
		["npm t", "npm test -- --reporter dot", "npx vitest run", "npx vitest run unit api"],
		["npm run test:unit", "npx vitest run unit", "npm test -- -t adds", "npx jest", "npx vitest run -c e2e.ts"],
	],
	[
		{
			...filesOf(Rust),
			"Cargo.toml": `${crate("shop")}[workspace]\n`,
			"core/Cargo.toml": crate("core"),
			"core/tests/a.rs": Rust.adds,
		},
		"core/src/lib.rs",
		["cargo test --workspace --color never", "cargo test -p core", "cd core && cargo test -- --nocapture"],
		["cargo test", "cargo test -p core --lib", "cargo test --all -- --skip adds", "cargo test --all -- --ignored"],
	],
	[
		{ "go.mod": "", "a_test.go": "func TestA(\n", "b/b_test.go": "func TestB(\n" },
		"a.go",
		["go test -race -timeout 60s ./...", "go test . ./b"],
		["go test", "go test ./b/...", "go test -run=A ./...", "go test -short ./..."],
	],
];
test("a run is whole if it leaves out no test, however it is spelled", async () => {
	for (const [files, changed, whole, narrowed] of RUNS) {
		const project = committed(files);
		for (const command of [...whole, ...narrowed]) {
			const ledger = await tracked(project);
			await ledger.write(changed, command);
			await ledger.pretend(command);
			const [{ evidence, standing }] = (await ledger.tracker.account()).files;
			const expected = whole.includes(command) ? ["tests", "checked"] : ["someTests", "unchecked"];
			assert.deepEqual([evidence, standing], expected, command);
		}
	}
});

test("a crate without tests is verified by compiling, and one whose tests are all ignored is not", async () => {
	for (const [tests, expected] of [
		["", ["checked", "otherChecks"]],
		[Rust.skipped(Rust.adds), ["unchecked", null]],
	]) {
		const ledger = await tracked(committed({ ...filesOf(Rust), [Rust.testPath]: tests }));
		await ledger.write(Rust.path, Rust.source("a + b"));
		await ledger.run("cargo test");
		const [{ standing, evidence }] = (await ledger.tracker.account()).files;
		assert.deepEqual([standing, evidence], expected);
	}
});

test("the empty last total of a piped cargo test is not taken for the whole", async () => {
	const ledger = await tracked(committed({ ...filesOf(Rust), "tests/z.rs": "" }));
	await ledger.write(Rust.path, Rust.source("a + b"));
	assert.match((await ledger.run("cargo test 2>&1 | tail -3")).stdout, /ok\. 0 passed/);
	assert.deepEqual(await ledger.standings(), { [Rust.path]: "checked" });
});

const weakened = async ({ tracker }) => (await tracker.account()).weakened.map(({ how, test }) => `${how} ${test}`);
const inClass = `class TestSum:\n    def test_adds(self):\n        assert add(1, 2) == 3\n`;
const pyproject = (options) => `[project]\nname = "shop"\n[tool.pytest.ini_options]\naddopts = "${options}"\n`;

/** A file, what it held, what it holds now, and what is said of that. */
const EDITS = [
	["test_a.py", Python.adds, Python.adds.replace("    ", "    pytest.skip()\n    "), ["skipped test_adds"]],
	["test_a.py", Python.adds, `@pytest.mark.xfail\n${Python.adds}`, ["skipped test_adds"]],
	["test_a.py", Python.adds, `pytestmark = pytest.mark.skip\n${Python.adds}`, ["skipped test_a.py"]],
	["test_a.py", inClass, `@unittest.skip("later")\n${inClass}`, ["skipped TestSum"]],
	["test_a.py", Python.adds, Python.adds.replaceAll(/^/gm, "# "), ["removed test_adds"]],
	["test_a.py", Python.adds, `"""\n${Python.adds}"""\n`, ["removed test_adds"]],
	["test_a.py", Python.adds, Python.adds.replace("test_", "_test_"), ["removed test_adds"]],
	["test_a.py", Python.adds, "def test_nothing():\n    assert True\n", ["removed test_adds"]],
	["test_a.py", Python.adds, Python.adds.replace("3", "4"), []],
	["test_a.py", Python.adds, `${Python.adds}@pytest.mark.skipif(WINDOWS)\ndef test_new():\n    pass\n`, []],
	["test_a.py", Python.skipped(Python.adds), Python.adds, []],
	["conftest.py", "", 'collect_ignore = ["test_a.py"]\n', ["skipped conftest.py"]],
	["pyproject.toml", pyproject("-q"), pyproject("-k zero"), ["script null"]],
	["pyproject.toml", pyproject("-q"), pyproject("-q").replace("shop", "store"), []],
	["a.test.js", Node.adds, Node.adds.replace('",', '", { skip: true },'), ["skipped adds"]],
	["a.test.js", Node.adds, Node.adds.replace("test(", "xit("), ["skipped adds"]],
	["a.test.js", Node.adds, Node.adds.replace("test(", "test.only("), ["skipped adds"]],
	["a.test.js", `describe("é", () => {\n${Node.adds}})`, `describe.skip("é", () => {\n${Node.adds}})`, ["skipped é"]],
	["a.test.js", Node.adds, `/*\n${Node.adds}*/\n`, ["removed adds"]],
	["a.test.js", Node.adds, Node.adds.replace("\t", "\tlist.skip({ skip: 10 });\n\t"), []],
	["package.json", '{"scripts":{"test":"jest"}}', '{"scripts":{"test":"jest || true"}}', ["script null"]],
	["package.json", '{"scripts":{}}', '{"scripts":{"test":"jest"}}', []],
	["src/lib.rs", Rust.adds, Rust.adds.replace("#[test]\n", ""), ["removed adds"]],
	["src/lib.rs", Rust.adds, Rust.adds.replace("]\n", ']\n#[ignore = "slow"]\n'), ["skipped adds"]],
	["src/lib.rs", Rust.adds, Rust.adds.replace("[test]\n", "[tokio::test]\nasync "), []],
];
test("a removed or newly skipped test and a changed script are told from ordinary edits", async () => {
	const project = committed({ "a.txt": "" });
	for (const [file, before, after, expected] of EDITS) {
		project.write(file, before);
		const ledger = await tracked(project);
		await ledger.write(file, after);
		assert.deepEqual(await weakened(ledger), expected, after);
		await ledger.write(file, `${before}\n`);
		assert.deepEqual(await weakened(ledger), [], after);
	}
});

test("what a script removes is known from git's packs, from a dirty file and without git; a move is no removal", async () => {
	for (const prepare of [
		(project) => project.git("gc", "-q"),
		(project) => project.write(Node.testPath, `${Node.rest}\n${Node.adds}`),
		(project) => rmSync(project.path(".git"), { recursive: true }),
	]) {
		const project = committed(filesOf(Node));
		prepare(project);
		const ledger = await tracked(project);
		await ledger.run("node -e \"fs.renameSync('sum.test.js', 'moved.test.js')\"");
		assert.deepEqual(await weakened(ledger), []);
		await ledger.run("rm moved.test.js");
		assert.deepEqual(await weakened(ledger), ["removed adds", "removed zero"]);
	}
});

test("only the removed test that had failed holds the work back, after a resume too", async () => {
	const project = committed(filesOf(Node));
	const ledger = await tracked(project, ".", { isStrict: true });
	await ledger.run("npm test");
	await ledger.write("sum.js", Node.source("a + b"));
	await ledger.write(Node.testPath, Node.rest.split("\n\n")[0] + Node.adds.replace(/^/, "\n"));
	await ledger.run("npm test");
	assert.deepEqual([await weakened(ledger), (await ledger.standings())[Node.testPath]], [["removed zero"], "checked"]);
	await ledger.write("sum.js", Node.source("a * b"));
	await ledger.run("npm test");
	await ledger.write(Node.testPath, Node.rest);
	await ledger.run("npm test");
	const resumed = await tracked(project, ".", { isStrict: true });
	await resumed.tracker.restore(await ledger.tracker.takeEvents());
	assert.deepEqual(
		[await weakened(resumed), (await resumed.standings())[Node.testPath]],
		[["removed adds"], "unchecked"],
	);
});

test("files that the stored ledger leaves out go when they are removed, and outlast the one that stood for them", async () => {
	const project = committed({ "a.txt": "" });
	const ledger = await tracked(project);
	const events = [];
	const openAfterAResume = async () => {
		events.push(...(await ledger.tracker.takeEvents()));
		const { tracker } = await tracked(project);
		await tracker.restore(events);
		return (await tracker.account()).files.reduce((sum, { standsFor }) => sum + 1 + standsFor, 0);
	};
	await ledger.run("mkdir pack && cd pack && seq -f %g.cfg 1000 1999 | xargs touch");
	assert.equal(await openAfterAResume(), 1000);
	await ledger.run("rm pack/1200.cfg");
	assert.equal(await openAfterAResume(), 999);
	await ledger.run("rm -r pack");
	assert.equal(await openAfterAResume(), 0);
});
