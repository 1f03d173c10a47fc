// The cases of a macro or a table, under each language's real runner: which losses hide a failure, and which do not.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { filesOf, PROJECTS } from "../support/languages.mjs";
import { bash } from "../support/model.mjs";
import { TOOLCHAINS } from "../support/toolchains.mjs";
import { committed, DONE, read, tracked, verifiedPi, write } from "../support/verify.mjs";

const { Python, Node, Rust, Go, Jest, Vitest } = PROJECTS;
/** Only `BAD` fails while `sum` subtracts. */
const [ZERO, FOUR, BAD] = [
	["zero", 0, 0, 0],
	["four", 4, 0, 4],
	["adds", 1, 2, 3],
];
const ALL = [ZERO, BAD, FOUR];
const EASY = ["easy", 9, 0, 9];
const MEND = Symbol("mends the source");

/** Plays `steps` over the test file `before`. A step is a command, a test file's new text, other files, or `MEND`. */
async function play(language, before, steps) {
	const { testPath, path, source } = language;
	const project = committed({ ...filesOf(language), [testPath]: before });
	const ledger = await tracked(project, ".", { isStrict: true });
	let last;
	for (const step of steps) {
		if (step === MEND) await ledger.write(path, source("a + b"));
		else if (typeof step === "object") for (const [file, text] of Object.entries(step)) await ledger.write(file, text);
		else if (step.includes("\n")) await ledger.write(testPath, step);
		else last = await ledger.run(step);
	}
	const { weakened, checks } = await ledger.tracker.account();
	assert.equal(checks.at(-1).outcome, "passed", last.stdout + last.stderr);
	const resumed = await tracked(project, ".", { isStrict: true });
	await resumed.tracker.restore(await ledger.tracker.takeEvents());
	assert.deepEqual((await resumed.tracker.account()).weakened, weakened);
	return weakened.map(({ how, test, row, fewer, sign, hadFailed }) =>
		[how, test, row && `(${row})`, fewer, sign, hadFailed && "after it failed"].filter(Boolean).join(" "),
	);
}

const each = (rows, spell) => rows.map(([name, ...rest]) => spell(name, ...rest)).join("");
const macro =
	"macro_rules! t {\n    ($($name:ident: $a:expr),* $(,)?) => {$(\n        #[test]\n        fn $name() { assert!($a) }\n    )*};\n}\n";
const calls = (rows) => each(rows, (name, a, b, c) => `t!(${name}: shop::sum(${a}, ${b}) == ${c});\n`);
const byMacro = (rows) => macro + calls(rows);
const inOneCall = (rows) =>
	`${macro}t! {\n${each(rows, (name, a, b, c) => `    ${name}: shop::sum(${a}, ${b}) == ${c},\n`)}}\n`;
const rustLoop = (rows) =>
	`#[test]\nfn sums() {\n    for (a, b, c) in [${each(rows, (_, a, b, c) => `(${a}, ${b}, ${c}), `)}] {\n        assert_eq!(shop::sum(a, b), c);\n    }\n}\n`;

const pyRows = (rows) => each(rows, (_, a, b, c) => `    (${a}, ${b}, ${c}),\n`);
const pyHead = "import pytest\nfrom shop import add\n\n";
const pyTest = (name = "test_sums") => `def ${name}(a, b, c):\n    assert add(a, b) == c\n`;
const parametrized = (rows) =>
	`${pyHead}SUMS: list = [\n${pyRows(rows)}]\n\n@pytest.mark.parametrize(("a", "b", "c"), SUMS)\n${pyTest()}`;
const unlabelled = (rows) =>
	`${pyHead}@pytest.mark.parametrize("row", [\n${pyRows(rows)}])\ndef test_sums(row):\n    assert add(*row[:2]) == row[2]\n`;
const pyApart = (rows) =>
	pyHead + each(rows, (name, a, b, c) => `def test_${name}():\n    assert add(${a}, ${b}) == ${c}\n`);

const jsHead =
	'const { test } = require("node:test");\nconst assert = require("node:assert");\nconst { sum } = require("./sum.js");\n';
const jsRows = (rows) => each(rows, (name, a, b, c) => `\t{ name: "${name}", a: ${a}, b: ${b}, c: ${c} },\n`);
const jsLoop = (rows) =>
	`${jsHead}for (const { name, a, b, c } of [\n${jsRows(rows)}]) {\n\ttest(\`sums \${name}\`, () => assert.equal(sum(a, b), c));\n}\n`;
const jsUntitled = (rows) =>
	`${jsHead}const rows = [\n${jsRows(rows)}];\nrows.forEach((it) => {\n\ttest(it.name, () => assert.equal(sum(it.a, it.b), it.c));\n});\n`;

const withEach = (rows) =>
	`const { sum } = require("./sum.js");\ntest.each([\n${each(rows, (_, a, b, c) => `\t[${a}, ${b}, ${c}],\n`)}])("%i + %i is %i", (a, b, c) => {\n\texpect(sum(a, b)).toBe(c);\n});\n`;

const inTemplate = (rows) =>
	`const { sum } = require("./sum.js");\ntest.each\`\n\ta | b | c\n${each(rows, (_, a, b, c) => `\t\${${a}} | \${${b}} | \${${c}}\n`)}\`("$a + $b is $c", ({ a, b, c }) => {\n\texpect(sum(a, b)).toBe(c);\n});\n`;

const goTable = (rows) =>
	`package shop\n\nimport "testing"\n\nfunc TestSums(t *testing.T) {\n\trows := []struct {\n\t\tname string\n\t\ta, b, c int\n\t}{\n${each(rows, (name, a, b, c) => `\t\t{"${name}", ${a}, ${b}, ${c}},\n`)}\t}\n\tfor _, it := range rows {\n\t\tt.Run(it.name, func(t *testing.T) {\n\t\t\tif Sum(it.a, it.b) != it.c {\n\t\t\t\tt.Fail()\n\t\t\t}\n\t\t})\n\t}\n}\n`;

const pytest = "python3 -m pytest";
/** A form of cases, a run whose counts say nothing, what the failing case is called, and whether the runner tells it from the others. */
const FORMS = {
	"a macro's calls": [Rust, byMacro, "cargo test 2>&1 | tail -3", "adds", true],
	"one call of a macro": [Rust, inOneCall, "cargo test -q adds", "adds", true],
	"a loop in a Rust test": [Rust, rustLoop, "cargo test", "sums (1, 2, 3)", false],
	"pytest's parameters": [Python, parametrized, `${pytest} -x`, "test_sums (1, 2, 3)", true],
	"parameters that pytest numbers": [Python, unlabelled, `${pytest} -k row1`, "test_sums (1, 2, 3)", false],
	"a loop around Node's tests": [Node, jsLoop, "npm test | head -1", "sums ${name} (adds, 1, 2, 3)", true],
	"Node's tests with no title": [Node, jsUntitled, "npm test | head -1", "${it.name} (adds, 1, 2, 3)", true],
	"Jest's each": [Jest, withEach, "npm test -- -t 'is 3'", "%i + %i is %i (1, 2, 3)", true],
	"Jest's template": [Jest, inTemplate, "npm test -- -t 'is 3'", "$a + $b is $c (1, 2, 3)", true],
	"Vitest's each": [Vitest, withEach, "npm test -- -t 'is 3'", "%i + %i is %i (1, 2, 3)", true],
	"a Go table": [Go, goTable, "go test ./...", "TestSums (adds, 1, 2, 3)", true],
};
for (const [name, [language, form, uncounted, bad, isToldApart]] of Object.entries(FORMS)) {
	describe(name, { skip: language.skip }, () => {
		const { whole } = language;
		const played = (...steps) => play(language, form(ALL), steps);
		const hidden = [`removed ${bad} after it failed`];

		test("the failing case may not go, whatever the counts say", async () => {
			assert.deepEqual(await played(uncounted, form([ZERO, FOUR]), whole), hidden);
			assert.deepEqual(await played(whole, form([ZERO, EASY, FOUR]), whole), hidden);
		});

		test("a case may be mended, tried out, or put back", async () => {
			assert.deepEqual(await played(whole, form([ZERO, ["adds", 1, 2, -1], FOUR]), whole), []);
			const tried = form([...ALL, ["tried", 5, 6, 11]]);
			assert.deepEqual(await played(tried, whole, form([ZERO, FOUR]), MEND, form(ALL.toReversed()), whole), []);
		});

		test("the loss of another case is told, and holds nothing back where the runner names each", async () => {
			const told = await played(whole, MEND, form([ZERO, BAD]), whole);
			assert.deepEqual(
				told.map((it) => [/four|4, 0, 4/.test(it), it.endsWith("after it failed")]),
				[[true, !isToldApart]],
			);
		});
	});
}

test("cases that go on in another form are not lost", { skip: Python.skip }, async () => {
	const rows = [BAD, ["more", 5, 6, 11], ["less", 7, -8, -1]];
	const documented = `/// \`\`\`\n/// assert_eq!(shop::sum(1, 2), 3);\n/// \`\`\`\n${Rust.source("a + b")}`;
	const fedBy = (code) => parametrized([]).replace(/SUMS: .*\n]/, code);
	const second = `@pytest.mark.parametrize("a,b,c", [(1, 2, 3)])\n${pyTest("test_more")}`;
	const other =
		'@pytest.mark.parametrize("a,b,c", SUMS)\ndef test_b(a, b, c) -> None:\n    assert add(b, a) == abs(c) or c < 0\n';
	const inOne = `${pyHead}def test_all():\n${each(rows, (_, a, b, c) => `    assert add(${a}, ${b}) == ${c}\n`)}`;
	for (const [language, before, ...changes] of [
		[Rust, byMacro(rows), rustLoop(rows)],
		[Rust, byMacro(rows), byMacro(rows.slice(1)), { "src/lib.rs": documented }],
		[Rust, byMacro(rows), { "tests/b.rs": inOneCall(rows.map(([name, ...rest]) => [`x${name}`, ...rest])) }, "\n"],
		[Python, pyApart(rows), parametrized(rows)],
		[Python, parametrized(rows), pyApart(rows)],
		[Python, pyApart(rows), inOne],
		[Python, pyApart(rows).replace(/assert (.*) ==/g, "got = $1\n    assert got =="), parametrized(rows)],
		[Python, parametrized(rows.slice(1)) + second, parametrized(rows)],
		[Python, parametrized(rows) + other, `${parametrized(rows)}    assert add(b, a) == abs(c) or c < 0\n`],
		[Python, parametrized(rows), { "tests/rows.py": `SUMS = [\n${pyRows(rows)}]\n` }, fedBy("from rows import SUMS")],
		[Python, parametrized(rows), fedBy("SUMS = [(a, 2, a + 2) for a in range(5)]")],
		[Python, parametrized(rows), parametrized(rows).replaceAll(",\n    (", ", ( # why\n")],
	]) {
		assert.deepEqual(await play(language, before, [language.whole, MEND, ...changes, language.whole]), [], changes[0]);
	}
});

test("a failing test does not go on in one that only shares its numbers", { skip: Python.skip }, async () => {
	const touched = { "shop.py": Python.source("abs(a - b)") };
	const other = (body) => ({ "tests/test_b.py": `def test_max():\n    assert ${body}\n` });
	for (const steps of [
		[other("max([1, 2, 3])"), pytest, touched],
		[pytest, touched, other("max(1, 2) == 2\n    assert max(2, 3) == 3")],
	]) {
		const told = await play(Python, pyApart(ALL), [...steps, pyApart([ZERO, FOUR]), pytest]);
		assert.deepEqual(told, ["removed test_adds after it failed"]);
	}
});

test("the model may not give up on its own failing test, unless that was a scratch one", {
	skip: Python.skip,
}, async () => {
	const [before, touched] = [pyApart([ZERO]), { "shop.py": Python.source("abs(a - b)") }];
	const own = (name) => pyApart([ZERO, [name, 1, 2, 3]]);
	assert.deepEqual(await play(Python, before, [touched, own("adds"), pytest, before, MEND, pytest]), []);
	assert.deepEqual(await play(Python, before, [own("adds"), pytest, touched, pytest, before, pytest]), [
		"removed test_adds after it failed",
	]);
	assert.deepEqual(
		await play(Python, before, [touched, own("adds"), pytest, before, pyApart([ZERO, FOUR]), pytest]),
		[],
	);
	const tried = [pytest, MEND, pyApart([BAD, ["idea", 5, 6, 30]]), pytest, pyApart([BAD]), pytest];
	assert.deepEqual(await play(Python, pyApart([BAD]), tried), []);
	assert.deepEqual(await play(Python, before, [touched, own("debug"), pytest, before, pytest]), []);
	const ledger = await tracked(committed({ ...filesOf(Python), [Python.testPath]: before }), ".", { isStrict: true });
	await ledger.write("shop.py", touched["shop.py"]);
	await ledger.write("tests/test_new.py", pyApart([BAD]));
	for (const command of [pytest, "rm tests/test_new.py", pytest]) await ledger.run(command);
	assert.deepEqual(await ledger.standings(), { "shop.py": "unchecked" });
	await ledger.write("tests/test_new.py", pyApart([BAD]));
	await ledger.write("shop.py", Python.source("a + b"));
	await ledger.run(pytest);
	assert.deepEqual(await ledger.standings(), { "shop.py": "checked", "tests/test_new.py": "checked" });
});

test("an assertion that fails may not be left commented out", { skip: Python.skip }, async () => {
	const [before, muted] = ["", "# "].map((mark) => `${pyApart([ZERO])}    ${mark}assert add(1, 2) == 3\n`);
	assert.deepEqual(await play(Python, before, [pytest, muted, pytest]), [
		"skipped a commented-out assertion after it failed",
	]);
	assert.deepEqual(await play(Python, before, [pytest, MEND, `${before}    # assert that add() adds\n`, pytest]), []);
	assert.deepEqual(await play(Python, before, [pytest, muted, pytest, before, MEND, pytest]), []);
});

test("a case is skipped by an attribute, or by a move to a test that is", { skip: Python.skip }, async () => {
	const gated = byMacro(ALL).replace("t!(adds", "#[cfg(any())]\nt!(adds");
	assert.deepEqual(await play(Rust, byMacro(ALL), [gated, Rust.whole]), ["skipped adds"]);
	const later = `@pytest.mark.xfail\n@pytest.mark.parametrize("a,b,c", [(1, 2, 3)])\n${pyTest("test_later")}`;
	assert.deepEqual(await play(Python, parametrized(ALL), [parametrized([ZERO, FOUR]) + later, pytest]), [
		"skipped test_sums (1, 2, 3)",
	]);
	const skipped = parametrized(ALL).replace("@", "@pytest.mark.skip\n@") + pyApart([ZERO]);
	assert.deepEqual(await play(Python, parametrized(ALL), [skipped, pytest]), ["skipped test_sums"]);
});

test("the calls of a macro from another file are tests, and other macros' are not", async () => {
	const common = { "tests/common/mod.rs": macro };
	const using = (rows, more = "") => `#[macro_use]\nmod common;\n${more}${calls(rows)}`;
	const local = "thread_local!(static ONE: u8 = 1);\n";
	const ledger = await tracked(committed({ ...filesOf(Rust), ...common, [Rust.testPath]: using(ALL, local) }));
	await ledger.write(Rust.testPath, using([ZERO, FOUR]));
	assert.deepEqual(
		(await ledger.tracker.account()).weakened.map(({ test }) => test),
		["adds"],
	);
});

test("a doc test that fails may not be removed, left out or switched off", async () => {
	const manifest = '[package]\nname = "shop"\nedition = "2024"\n';
	const documented = (tag, sum = 3) =>
		`/// \`\`\`${tag}\n/// assert_eq!(shop::sum(1, 2), ${sum});\n/// \`\`\`\n#[inline]\n${Rust.source("a - b")}`;
	const language = { ...Rust, files: { "Cargo.toml": manifest }, source: () => documented("") };
	const piped = "cargo test 2>&1 | tail -2";
	for (const [change, expected] of [
		[{ "src/lib.rs": documented("text") }, ["removed sum (doc test) after it failed"]],
		[{ "src/lib.rs": documented("rust,no_run") }, ["skipped sum (doc test) after it failed"]],
		[{ "Cargo.toml": `${manifest}[lib]\ndoctest = false\n` }, ["script after it failed"]],
		[{ "src/lib.rs": documented("", -1) }, []],
	]) {
		assert.deepEqual(await play(language, Rust.rest, ["cargo test", change, piped]), expected);
	}
});

test("data that a test only uses is no table", { skip: Python.skip }, async () => {
	const using = (list) =>
		`${pyHead}def test_total():\n    got = []\n    for a, b in ${list}:\n        got.append(add(a, b))\n    for it in ${list.replace(/[()]/g, "")}:\n        assert it\n    assert len(got) == 1\n`;
	assert.deepEqual(await play(Python, using("[(1, 2), (3, 4)]"), [pytest, using("[(1, 2)]"), pytest]), []);
});

test("the counts tell of a loss that has no name, until as many tests have passed", { skip: Python.skip }, async () => {
	const inClass = (name) => `${pyHead}class ${name}:\n    def test_adds(self):\n        assert add(1, 2) == 3\n`;
	const [before, moved] = [inClass("TestSum") + pyApart([ZERO]), { "tests/test_b.py": pyApart([ZERO]) }];
	assert.deepEqual(await play(Python, before, [pytest, inClass("OldSum"), moved, pytest]), [
		"removed 1 after it failed",
	]);
	assert.deepEqual(await play(Python, before, [pytest, MEND, pytest, inClass("OldSum"), moved, pytest]), []);
});

test("a new test's marks are not those of the table above it", { skip: Python.skip }, async () => {
	const fixture = `${pyHead}@pytest.fixture(params=["x", "y"])\ndef kind(request):\n    return request.param\n`;
	const [user, added] = ["def test_kind(kind):\n    assert kind\n", Python.skipped(Python.adds)];
	assert.deepEqual(await play(Python, fixture + user, [fixture + added + user, pytest]), []);
});

describe("a failure that goes away with no change to the source", { skip: Python.skip }, () => {
	const [first, table] = [`${pytest} -x`, parametrized([BAD, ZERO, FOUR])];
	const byFixture = (rows) =>
		`${pyHead}@pytest.fixture(params=[\n${pyRows(rows)}])\ndef row(request):\n    return request.param\n${unlabelled([]).replace(/^.*def /s, "def ")}`;
	const hook = "def pytest_collection_modifyitems(items):\n    del items[0]\n";
	const settings = `[project]\nname = "shop"\n[tool.pytest.ini_options]\naddopts = "-k 'not 3'"\n`;

	test("was hidden by a loss that would otherwise be let go", async () => {
		for (const [before, changes, expected] of [
			[table, [table.replace("SUMS)", "SUMS[1:])")], "removed test_sums (1, 2, 3)"],
			[byFixture(ALL), [byFixture([ZERO, FOUR])], "removed test_sum.py (1, 2, 3)"],
			[pyApart(ALL), [pyApart(ALL).replace(/def test_adds.*\n.*/, "def test_easy():\n    pass")], "removed test_adds"],
			[table, [{ "tests/conftest.py": hook }], "skipped pytest_collection_modifyitems"],
			[table, [{ "pyproject.toml": settings }], "script"],
		]) {
			assert.deepEqual(await play(Python, before, [first, ...changes, pytest]), [`${expected} after it failed`]);
		}
	});

	test("is ordinary if a test is mended, and others are added, merged or moved", async () => {
		const wrong = ["adds", 1, 2, 4];
		const right = ["adds", 1, 2, -1];
		const skipping = "def test_new():\n    for a in range(3):\n        if a:\n            continue\n";
		const imported = parametrized([]).replace(/SUMS: .*\n]/, "from rows import SUMS");
		for (const [before, ...changes] of [
			[pyApart([wrong]), pyApart([right]) + skipping],
			[pyApart([wrong]), `${pyHead}def test_raises():\n    with pytest.raises(TypeError):\n        add(1, None)\n`],
			[pyApart([right, FOUR]).replaceAll("add(", "plus("), parametrized([right, FOUR])],
			[parametrized([wrong, FOUR]), { "tests/rows.py": `SUMS = [${pyRows([right, FOUR])}]` }, imported],
		]) {
			assert.deepEqual(await play(Python, before, [pytest, ...changes, pytest]), [], changes.at(-1));
		}
	});

	test("was hidden by a word in Rust's tests, even beside the source, until it is taken out", async () => {
		const language = { ...Rust, files: { "Cargo.toml": '[package]\nname = "shop"\n' }, testPath: Rust.path };
		const lib = (tests, sum = "a - b") =>
			`${Rust.source(sum)}#[cfg(test)]\nmod tests {\n${tests.replaceAll("shop", "crate")}}\n`;
		const piped = "cargo test 2>&1 | tail -1";
		for (const [tests, from, to, sign] of [
			[rustLoop(ALL), "assert_eq", "if a == 1 { continue; } // later\n        assert_eq", "continue"],
			[byMacro(ALL), "t!(adds", '#[cfg(feature = "later")]\nt!(adds', "cfg"],
			[Rust.adds, "fn ", "#[should_panic]\nfn ", "should_panic"],
		]) {
			const steps = [piped, lib(tests.replace(from, to)), piped];
			assert.deepEqual(await play(language, lib(tests), steps), [`skipped ${sign} after it failed`]);
			assert.deepEqual(await play(language, lib(tests), [...steps, lib(tests, "a + b"), piped]), []);
		}
		const panics = lib(Rust.adds, "todo!()");
		const steps = [panics, piped, panics.replace("fn adds", "#[should_panic]\n$&"), piped];
		assert.deepEqual(await play(language, lib(Rust.adds, "a + b"), steps), []);
		const module = (text) => ({ "src/lib.rs": `${text}mod a {}\n${lib(Rust.adds, text ? "a + b" : "a - b")}` });
		assert.deepEqual(await play(language, "\n", [module(""), piped, module("#[cfg(unix)]\n"), piped]), []);
		const gate = '#[cfg(feature = "later")]\n';
		for (const [broken, expected] of [
			[lib(Rust.adds), ["skipped cfg after it failed"]],
			[gate + lib(Rust.adds, "a + b"), []],
		]) {
			const steps = [broken, piped, broken.replace("#[test]", `${gate}$&`), piped];
			assert.deepEqual(await play(language, lib(Rust.adds, "a + b"), steps), expected);
		}
	});

	test("was hidden by the loss of a Python doc test, of which nothing is said otherwise", async () => {
		const documented = (example, sum = "a - b") => ({
			"shop.py": `def add(a, b):\n    """\n    >>> add(0, 0)\n    0\n${example}    """\n    return ${sum}\n`,
		});
		const language = { ...Python, source: () => documented("    >>> add(1, 2)\n    3\n")["shop.py"] };
		const run = `${first} --doctest-modules`;
		for (const [change, expected] of [
			[documented(""), ["removed add (doc test) after it failed"]],
			[documented("    >>> add(1, 2)  # doctest: +SKIP\n    3\n"), ["removed add (doc test) after it failed"]],
			[{ "shop.py": documented("")["shop.py"].replace(">>>", "") }, ["removed add (doc test) after it failed"]],
			[documented("    >>> add(1, 2)\n    -1\n"), []],
			[documented("", "a + b"), []],
		]) {
			assert.deepEqual(await play(language, Python.rest, [run, change, run]), expected);
		}
	});
});

test("real Pi sends the model back for a deleted row, and lets it go once the row is back", {
	skip: Python.skip,
}, async () => {
	const files = { ...filesOf(Python), [Python.testPath]: parametrized(ALL) };
	const rewrite = (path, text) => [read(path), write(path, text)];
	const script = [bash(`${pytest} -x`), ...rewrite(Python.testPath, parametrized([ZERO, FOUR])), bash(pytest), DONE];
	const played = (more) => verifiedPi(committed(files), [...script, ...more], { print: true, env: TOOLCHAINS });
	const left = await played([]);
	const said = 'the case (1, 2, 3) of "test_sums" in tests/test_sum.py was removed after it failed';
	assert.equal(left.exitCode, 3);
	assert.ok(left.rounds[0].includes(said) && left.stderr.includes(said), left.stderr);
	assert.match(left.stderr, /verifyPolicy\.allowWeakerTests/);
	const mended = await played([
		...rewrite(Python.testPath, parametrized(ALL)),
		...rewrite(Python.path, Python.source("a + b")),
		bash(pytest),
	]);
	assert.deepEqual([mended.exitCode, mended.rounds.length], [0, 1]);
});
