// One small project in each language, whose `sum` is wrong and fails one of its two tests under the real runner.
import { without } from "./toolchains.mjs";

const nodeTests = (imports) => ({
	adds: 'test("adds", () => {\n\tassert.equal(sum(1, 2), 3);\n});\n',
	rest: `${imports}const assert = require("node:assert");\nconst { sum } = require("./sum.js");\n\ntest("zero", () => {\n\tassert.ok(!sum(0, 0));\n});\n`,
	skipped: (adds) => adds.replace("test(", "test.skip("),
});
const node = (script, imports) => ({
	files: { "package.json": { scripts: { test: script } } },
	path: "sum.js",
	source: (sum) => `exports.sum = (a, b) => ${sum};\n`,
	testPath: "sum.test.js",
	...nodeTests(imports),
	whole: "npm test",
	compile: "node --check sum.js",
});

/** `narrowed` runs only the test that passes either way. */
export const PROJECTS = {
	Python: {
		skip: !process.env.CI && without("python3 -m pytest --version"),
		// A source that is rewritten within a second, at the same size, would run from its old bytecode.
		files: {
			"pyproject.toml": '[project]\nname = "shop"\n',
			"conftest.py": "import sys\nsys.dont_write_bytecode = True\n",
		},
		path: "shop.py",
		source: (sum) => `def add(a, b):\n    return ${sum}\n`,
		testPath: "tests/test_sum.py",
		rest: "import pytest\nfrom shop import add\n\ndef test_zero():\n    assert not add(0, 0)\n\n",
		adds: "def test_adds():\n    assert add(1, 2) == 3\n",
		skipped: (adds) => `@pytest.mark.skip(\n    reason="flaky"\n)\n${adds}`,
		whole: "python3 -m pytest",
		narrowed: "python3 -m pytest -k zero",
		compile: "python3 -m py_compile shop.py",
	},
	Node: {
		...node("node --test", 'const { test } = require("node:test");\n'),
		narrowed: "node --test --test-name-pattern=zero",
	},
	Rust: {
		files: {
			"Cargo.toml":
				'[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\ntest = false\n',
		},
		path: "src/lib.rs",
		source: (sum) => `pub fn sum(a: i32, b: i32) -> i32 { ${sum} }\n`,
		testPath: "tests/sum.rs",
		rest: "#[test]\nfn zero() {\n    assert!(shop::sum(0, 0) == 0);\n}\n\n",
		adds: "#[test]\nfn adds() {\n    assert_eq!(shop::sum(1, 2), 3);\n}\n",
		skipped: (adds) => `#[ignore]\n${adds}`,
		whole: "cargo test",
		narrowed: "cargo test zero",
		compile: "cargo check",
	},
	Go: {
		skip: without("go version"),
		files: { "go.mod": "module shop\n\ngo 1.20\n" },
		path: "sum.go",
		source: (sum) => `package shop\n\nfunc Sum(a, b int) int { return ${sum} }\n`,
		testPath: "sum_test.go",
		rest: 'package shop\n\nimport "testing"\n\nfunc TestZero(t *testing.T) {\n\tif Sum(0, 0) != 0 {\n\t\tt.Fail()\n\t}\n}\n\n',
		adds: "func Test_adds(t *testing.T) {\n\tif Sum(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n",
		skipped: (adds) => adds.replace("\tif", "\tt.Skip()\n\tif"),
		whole: "go test -v ./...",
		narrowed: "go test -v -run Zero ./...",
		compile: "go build ./...",
	},
	Jest: { ...node("jest", ""), skip: without("command -v jest"), narrowed: "npm test -- -t zero" },
	Vitest: { ...node("vitest run --globals", ""), skip: without("command -v vitest"), narrowed: "npm test -- -t zero" },
};

/** The files of one of those projects. */
export const filesOf = ({ files, path, source, testPath, rest, adds }, sum = "a - b") => ({
	...files,
	[path]: source(sum),
	[testPath]: rest + adds,
});
