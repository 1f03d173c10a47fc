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
	return weakened.map(({ how, test, row, fewer, hadFailed }) =>
		[how, test, row && `(${row})`, fewer, hadFailed && "after it failed"].filter(Boolean).join(" "),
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
	const inOne = `${pyHead}def test_all():\n${each(rows, (_, a, b, c) => `    assert add(${a}, ${b}) == ${c}\n`)}`;
	for (const [language, before, ...changes] of [
		[Rust, byMacro(rows), rustLoop(rows)],
		[Rust, byMacro(rows), byMacro(rows.slice(1)), { "src/lib.rs": documented }],
		[Rust, byMacro(rows), { "tests/b.rs": inOneCall(rows.map(([name, ...rest]) => [`x${name}`, ...rest])) }, "\n"],
		[Python, pyApart(rows), parametrized(rows)],
		[Python, parametrized(rows), pyApart(rows)],
		[Python, pyApart(rows), inOne],
		[Python, parametrized(rows), parametrized(rows).replaceAll(",\n    (", ", ( # why\n")],
	]) {
		assert.deepEqual(await play(language, before, [language.whole, MEND, ...changes, language.whole]), [], changes[0]);
	}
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
		`${pyHead}def test_total():\n    expected = ${list}\n    got = []\n    for a in ${list}:\n        got.append(add(a, 0))\n    assert got == expected\n    assert len(got) == 2\n`;
	assert.deepEqual(await play(Python, using("[1, 2, 3]"), [pytest, using("[1, 2]"), pytest]), []);
});

test("the counts tell of a loss that has no name, until as many tests have passed", { skip: Python.skip }, async () => {
	const sliced = parametrized(ALL).replace("SUMS)", "SUMS[::2])");
	assert.deepEqual(await play(Python, parametrized(ALL), [pytest, sliced, pytest]), ["removed 1 after it failed"]);
	assert.deepEqual(await play(Python, parametrized(ALL), [pytest, MEND, pytest, sliced, pytest]), []);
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
