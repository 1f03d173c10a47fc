// The ledger on its own: which runs are whole, and which changes weaken the tests.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { loadPolicy } from "../../native/index.js";
import { filesOf, PROJECTS } from "../support/languages.mjs";
import { POLICY } from "../support/scratch.mjs";
import { committed, tracked } from "../support/verify.mjs";

const { Python, Node, Rust } = PROJECTS;
const crate = (name) => `[package]\nname = "${name}"\n`;
const scripts = {
	test: "npm run test:unit && npm run test:api",
	"test:unit": "vitest run unit",
	"test:api": "vitest run api",
	"test-ci": "nyc --reporter=lcov npm test",
	"test-some": "nyc npm test -- -t adds",
};

const example = "//! ```\n//! a();\n//! ```\n";
const documented = { ...filesOf(Rust), "Cargo.toml": crate("shop"), "src/a.rs": example };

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
			"tox",
			"coverage run --source shop -m pytest",
		],
		[
			"pytest tests/slow",
			"cd tests/slow && pytest",
			"pytest --ignore=tests/slow",
			"pytest -m 'not slow'",
			"pytest -kzero",
			"pytest --lf",
			"coverage run -m pytest -k zero",
			"PYTEST_ADDOPTS='-k a' pytest",
			"export PYTEST_ADDOPTS='-k zero'; pytest",
			"python -m unittest discover -s tests",
			"make test-fast",
		],
	],
	[
		{ "setup.py": "", "src/shop/deep/tests/test_a.py": "class A(TestCase):\n    def test_a(self):\n        pass\n" },
		"shop.py",
		["python -m unittest", "python -m unittest discover -s src -t ."],
		["python -m unittest -k a"],
	],
	[
		{ ...filesOf(Python), "pytest.ini": "[pytest]\ntestpaths = tests\n", "bench/test_b.py": Python.adds },
		"shop.py",
		["pytest tests"],
		["pytest bench"],
	],
	[
		{
			...filesOf(Python),
			".pytest.ini": "[pytest]\ntestpaths = tests docs\naddopts = --doctest-glob=*.rst\n",
			"docs/requirements.txt": "",
			"docs/use.rst": ">>> 1\n1\n",
		},
		"shop.py",
		["pytest tests docs"],
		["pytest tests"],
	],
	[{ ...filesOf(Python), "pytest.ini": "[pytest]\naddopts = --doctest-modules\n" }, "shop.py", ["pytest tests"], []],
	...[
		["--doctest-glob=*.doctest", "use.doctest"],
		["--doctest-modules", "test_use.txt"],
	].map(([option, file]) => [
		{ ...filesOf(Python), "pytest.ini": `[pytest]\naddopts = ${option}\n`, [file]: ">>> 1\n1\n" },
		"shop.py",
		["pytest"],
		["pytest tests"],
	]),
	[{ ...filesOf(Rust), "src/a.rs": example }, "src/lib.rs", ["cargo test --tests"], []],
	[
		{ ...documented, [POLICY]: { validationCommands: ["cargo test --tests"] } },
		"src/lib.rs",
		["cargo test --tests"],
		[],
	],
	[documented, "src/lib.rs", [], ["cargo test --tests", "cargo test --all-targets"]],
	[
		{ "package.json": { scripts }, "unit/a.test.js": Node.adds, "api/b.test.js": Node.adds },
		"a.js",
		[
			"npm t",
			"npm run test-ci",
			"npm test -- --reporter dot",
			"npx vitest run",
			"npx vitest run unit api",
			"npx c8 -r text vitest run",
		],
		[
			"npm run test:unit",
			"npm run test-some",
			"npx vitest run unit",
			"npm test -- -t adds",
			"npx jest",
			"npx vitest run -c e2e.ts",
		],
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
const inMacro = (marks, name = "$name") =>
	`macro_rules! case {\n    ($name:ident, $a:expr) => {\n        #[test]\n${marks}        fn ${name}() { assert!($a) }\n    };\n}\n`;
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
	["test_a.py", Python.adds, "def test_nothing():\n    assert True\n", []],
	["test_a.py", Python.adds + Python.rest, `${Python.rest}def test_nothing():\n    pass\n`, ["removed test_adds"]],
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
	...[
		'test.each([\n\t["a"],\n])("adds", () => {});\n',
		'test.each([\n\t["a"],\n])(\n\t"adds",\n\t() => {},\n);\n',
		'test.each<Row>(rows)("adds", () => {});\n',
		'test.each(rows)(\n\t"adds",\n\t() => {},\n);\n',
		'test.each`\n\ta\n`("adds", () => {});\n',
	].flatMap((text) => [
		["a.test.js", text, text.replace("test.", "test.skip."), ["skipped adds"]],
		["a.test.js", text, "\n", ["removed adds"]],
	]),
	["a.test.js", Node.adds, Node.adds.replace("(", "(\n\t"), []],
	["a.test.js", Node.adds, Node.adds.replace("\t", '\ttest.skip(isSlow, "slow");\n\t'), ["skipped adds"]],
	["a.test.js", Node.adds, Node.adds.replace("\t", "\ttest.skip(\n\t\tisSlow,\n\t\twhy,\n\t);\n\t"), ["skipped adds"]],
	["package.json", '{"scripts":{"test":"jest"}}', '{"scripts":{"test":"jest || true"}}', ["script null"]],
	["package.json", '{"scripts":{}}', '{"scripts":{"test":"jest"}}', []],
	["src/lib.rs", Rust.adds, Rust.adds.replace("#[test]\n", ""), ["removed adds"]],
	["src/lib.rs", Rust.adds, Rust.adds.replace("]\n", ']\n#[ignore = "slow"]\n'), ["skipped adds"]],
	["src/lib.rs", Rust.adds, Rust.adds.replace("[test]\n", "[tokio::test]\nasync "), []],
	["src/lib.rs", inMacro(""), inMacro("#[ignore]\n"), ["skipped case"]],
	["src/lib.rs", inMacro("", "[<a_ $name>]"), inMacro("#[ignore]\n", "[<a_ $name>]"), ["skipped case"]],
	["src/lib.rs", inMacro(""), inMacro("", "$test"), []],
	["src/lib.rs", Rust.adds, Rust.adds.replace("]\n", ']\n#[should_panic(expected = "fn `f`")]\n'), []],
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

/** Tells the ledger that `command` ended so, without running it. */
const ended = async (ledger, command, status, output = "") =>
	(await ledger.begin({ tool: "bash", command })).finish(status, output);
const strict = (files) => tracked(committed(files), ".", { isStrict: true });
const withScripts = (scripts) => ({ ...filesOf(Node), "package.json": { scripts } });

test("after a failure, a changed script whose run has no count runs fewer", async () => {
	const ledger = await strict(withScripts({ test: "mocha" }));
	await ended(ledger, "npm test", 1);
	await ledger.write("package.json", { scripts: { test: "echo ok" } });
	await ended(ledger, "npm test", 0, "ok");
	assert.deepEqual(await ledger.standings(), { "package.json": "unchecked" });
});

test("Mocha's counts decide over a status of 0, and its new settings file is told", async () => {
	const ledger = await strict(withScripts({ test: "mocha | cat" }));
	await ledger.write(".mocharc.json", { grep: "none" });
	assert.deepEqual(await weakened(ledger), ["script null"]);
	for (const [output, outcome, counts] of [
		["  0 passing (1ms)", "unknown", { passed: 0, failed: 0, skipped: 0 }],
		["  30 passing (9ms)\n  2 pending\n  1 failing", "failed", { passed: 30, failed: 1, skipped: 2 }],
		["  31 passing (9ms)", "passed", { passed: 31, failed: 0, skipped: 0 }],
	]) {
		await ended(ledger, "npm test", 0, output);
		const run = (await ledger.tracker.account()).checks.at(-1);
		assert.deepEqual([run.outcome, run.counts], [outcome, counts]);
	}
});

test("a pass ends the failure of what it ran, and of nothing else", async () => {
	const build = { build: "tsc", test: "npm run build && node --test" };
	const apart = { test: "node --test unit/*.js", "test:e2e": "node --test e2e/*.js" };
	for (const [scripts, failed, expected] of [
		[build, "npm run build", "checked"],
		[{ test: "c8 --100 node --test" }, "node --test unit/a.test.js", "checked"],
		[apart, "npm run test:e2e", "unchecked"],
		[apart, "node --test unit/a.test.js", "checked"],
		[{ test: "mocha" }, "npx mocha e2e", "unchecked"],
	]) {
		const ledger = await strict({ ...withScripts(scripts), "unit/a.test.js": Node.adds, "e2e/a.test.js": Node.adds });
		await ended(ledger, failed, 1, "# pass 0\n# fail 1");
		await ledger.write("sum.js", "");
		await ledger.pretend("npm test");
		assert.deepEqual(await ledger.standings(), { "sum.js": expected }, failed);
	}
});

test("a run that leaves out the doc tests does not end their failure", async () => {
	const ledger = await strict(documented);
	await ended(ledger, "cargo test", 101);
	await ledger.pretend("cargo test --tests");
	assert.deepEqual(
		(await ledger.tracker.account()).checks.map(({ outcome }) => outcome),
		["failed", "passed"],
	);
});

test("a filter or a lost step in the settings hides a failure, and a setting that mends it does not", async () => {
	const ini = (line) => `[pytest]\n${line}\n`;
	const [cut, all] = ["1 failed in 0.1s", "2 passed in 0.1s"];
	for (const [file, before, after, command, outputs, expected] of [
		[".pytest.ini", ini(""), ini("addopts = --ignore tests/a.py"), "pytest -x", [cut, all], true],
		["pytest.ini", ini(""), ini("filterwarnings = ignore::Warning"), "pytest -x", [cut, all], false],
		[
			"package.json",
			...["cd lib && node --test", "node --test"].map((test) => ({ scripts: { test } })),
			"npm test",
			["", "# pass 2"],
			false,
		],
		["pytest.ini", ini(""), ini("addopts = --ignore=build"), "pytest", [`1 passed, ${cut}`, all], false],
		[
			"package.json",
			{ scripts: { test: "node --test && tsc" } },
			{ scripts: { test: "node --test" } },
			"npm test",
			["# pass 2", "# pass 2"],
			true,
		],
	]) {
		const ledger = await strict({ ...filesOf(Python), ...filesOf(Node), [file]: before });
		await ended(ledger, command, 1, outputs[0]);
		await ledger.write(file, after);
		await ended(ledger, command, 0, outputs[1]);
		const { weakened } = await ledger.tracker.account();
		assert.deepEqual(
			weakened.map(({ how, hadFailed }) => [how, hadFailed]),
			[["script", expected]],
			JSON.stringify(after),
		);
	}
});

test("a pass outlasts the removal of a scratch file, unless a change names that file", async () => {
	for (const [file, source, expected] of [
		["repro.py", "", "checked"],
		["shop.py.bak", "", "checked"],
		["debug.py", "import debug\n", "unchecked"],
		["helper.py", "", "unchecked"],
		["debug_log.py", "", "unchecked"],
		["test_tmp.py", "", "unchecked"],
		["data.orig", 'open("data.orig")\n', "unchecked"],
	]) {
		const ledger = await strict(filesOf(Python));
		await ledger.write(file, "");
		await ledger.write("shop.py", source);
		await ledger.pretend("pytest");
		await ledger.run(`rm ${file}`);
		assert.deepEqual(await ledger.standings(), { "shop.py": expected }, file);
	}
});

test("nothing is left of a renamed and then removed test once its file is as it was", async () => {
	const ledger = await strict(filesOf(Node));
	await ledger.write("sum.js", "");
	const renamed = Node.adds.replace("adds", "sums").replace("3", "4");
	for (const tests of [renamed, "", Node.adds]) await ledger.write(Node.testPath, Node.rest + tests);
	assert.deepEqual(await weakened(ledger), []);
});

test("a test that is moved and retitled is not removed", async () => {
	const ledger = await strict(filesOf(Node));
	await ledger.run("git mv sum.test.js b.test.js && sed -i.bak s/adds/sums/ b.test.js && rm b.test.js.bak");
	assert.deepEqual(await weakened(ledger), []);
});

test("fewer tests after a change to a test file hide the failure, and as many do not", async () => {
	const cases = (list) => `@pytest.mark.parametrize("a", ${list})\n${inClass}`;
	for (const [after, passed, expected] of [
		[cases("[1]"), 1, "unchecked"],
		[cases("[1, 2]").replace("TestSum", "DisabledTestSum"), 1, "unchecked"],
		[cases("[1, 3]"), 2, "checked"],
	]) {
		const ledger = await strict({ ...filesOf(Python), [Python.testPath]: cases("[1, 2]") });
		await ended(ledger, "pytest", 1, "1 failed, 1 passed in 0.1s");
		await ledger.write(Python.testPath, after);
		await ended(ledger, "pytest", 0, `${passed} passed in 0.1s`);
		assert.deepEqual(await ledger.standings(), { [Python.testPath]: expected }, after);
	}
});

const cases = (...bodies) => inMacro("") + bodies.map((body, at) => `case!(case${at}, ${body});\n`).join("");
/** What is said after `failing` fails, the changes are made, and all the tests pass. */
async function weakenedInCargo(files, changes, failing = "cargo test --workspace") {
	const ledger = await strict(files);
	assert.equal((await ledger.run(failing)).status, 101);
	for (const [file, text] of Object.entries(changes)) await ledger.write(file, text);
	assert.equal((await ledger.run("cargo test --workspace")).status, 0);
	return weakened(ledger);
}

test("the targets that a failing cargo never reached do not make up for a lost case", async () => {
	const withExample = `/// \`\`\`\n/// shop::sum(1, 2);\n/// \`\`\`\n${Rust.source("a + b")}`;
	const failing = `${cases(true)}mod more;\n`;
	const shop = {
		"Cargo.toml": crate("shop"),
		"src/lib.rs": withExample,
		"tests/a.rs": failing,
		"tests/more/mod.rs": cases(false),
		"tests/b.rs": cases(true),
	};
	const workspace = {
		"Cargo.toml": '[workspace]\nmembers = ["a", "b"]\n',
		"a/Cargo.toml": crate("a"),
		"a/src/lib.rs": failing,
		"a/src/more.rs": cases(false),
		"b/Cargo.toml": crate("b"),
		"b/src/lib.rs": cases(true),
	};
	for (const [files, changes, expected] of [
		[shop, { "tests/a.rs": cases(true), "src/lib.rs": `${withExample}\n` }, ["removed null"]],
		[shop, { "tests/a.rs": cases(true, true) }, []],
		[shop, { "tests/a.rs": cases(true), "tests/b.rs": cases(true, true) }, []],
		[workspace, { "a/src/lib.rs": cases(true) }, ["removed null"]],
		[workspace, { "a/src/lib.rs": cases(true), "b/src/lib.rs": cases(true, true) }, []],
	]) {
		assert.deepEqual(await weakenedInCargo(files, changes), expected, Object.keys(changes).join());
	}
});

test("a run with more features is not compared with a plain one", async () => {
	const files = {
		"Cargo.toml": `${crate("shop")}[features]\nx = []\n`,
		"src/lib.rs": Rust.source("a - b"),
		"tests/a.rs": `${Rust.adds}#[cfg(feature = "x")]\n${Rust.rest}`,
	};
	for (const failing of ["cargo test --all-features", "cargo test --features x"]) {
		assert.deepEqual(await weakenedInCargo(files, { "src/lib.rs": Rust.source("a + b") }, failing), [], failing);
	}
});

test("a new test's marks are not those of a moved one with its name", async () => {
	const ledger = await strict({ ...filesOf(Rust), "tests/a.rs": cases(true) });
	await ledger.run("git mv tests/a.rs tests/b.rs");
	await ledger.write("tests/c.rs", inMacro("#[ignore]\n"));
	assert.deepEqual(await weakened(ledger), []);
});

test("a run verifies only the package and the language whose tests it ran", async () => {
	const own = { scripts: { test: "node --test" } };
	const packages = (test) => ({
		"package.json": { workspaces: ["p/*"], scripts: { test } },
		"test/a.js": Node.adds,
		"p/a/package.json": own,
		"p/b/package.json": own,
		"p/b/b.test.js": Node.adds,
	});
	const make = (recipe) => ({ ...filesOf(Python), Makefile: `test:\n\t${recipe}\n` });
	const deep = { "pyproject.toml": "", "src/a/b/tests/test_a.py": Python.adds };
	for (const [files, changed, command, expected] of [
		[packages("npm test -w p/a"), "p/b/b.js", "npm test", "unchecked"],
		[packages("npm test -w p/a"), "p/a/a.js", "npm test", "checked"],
		[packages("node --test test/*.js"), "p/b/b.js", "npm test", "unchecked"],
		[packages("node --test p/*/*.test.js"), "p/b/b.js", "npm test", "checked"],
		[packages("turbo run test"), "p/b/b.js", "npm test", "checked"],
		[make("node -e 0"), "shop.py", "make test", "unchecked"],
		[make("python -m pytest"), "shop.py", "make test", "checked"],
		[deep, "a.py", "python -m py_compile a.py", "unchecked"],
		[{ ...packages("node --test"), "requirements.txt": "" }, "gen.py", "python -m py_compile gen.py", "checked"],
		[filesOf(Node), "bin/deploy", "npm test", "unread"],
		[filesOf(Node), "x.R", "npm test", "unread"],
	]) {
		const ledger = await strict(files);
		await ledger.write(changed, "#!/bin/sh\n");
		await ledger.pretend(command);
		assert.deepEqual(await ledger.standings(), { [changed]: expected }, `${changed} ${JSON.stringify(files)}`);
	}
});

test("an untrusted policy's validationCommands are not said to be ignored", async () => {
	const { cwd, home } = committed({ [POLICY]: { validationCommands: ["npm test"], features: { gate: false } } });
	const policy = await loadPolicy({ cwd, home, trusted: false });
	assert.match((await policy.notices()).join(), /cannot set features\.gate\. /);
});
