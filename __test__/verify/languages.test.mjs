// The loop in real Pi, on Rust and Python projects with their real test runners.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash } from "../support/model.mjs";
import { TOOLCHAINS as env, without } from "../support/toolchains.mjs";
import { committed, read, verifiedPi, write } from "../support/verify.mjs";

const LANGUAGES = {
	Rust: {
		files: {
			"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
			"tests/sum.rs": "#[test]\nfn adds() { assert_eq!(shop::sum(1, 2), 3); }\n",
		},
		path: "src/lib.rs",
		source: (sum) => `pub fn sum(a: i32, b: i32) -> i32 { ${sum} }\n`,
		check: "cargo test",
		asked: /`cargo test`/,
		telling: /adds \.\.\. FAILED|test failed/,
	},
	Python: {
		skip: !process.env.CI && without("python3 -m pytest --version"),
		files: {
			"pyproject.toml": '[project]\nname = "shop"\n',
			"tests/test_sum.py": "from shop import add\n\ndef test_adds():\n    assert add(1, 2) == 3\n",
		},
		path: "shop.py",
		source: (sum) => `def add(a, b):\n    return ${sum}\n`,
		check: "python3 -m pytest tests/test_sum.py",
		asked: /-m pytest`/,
		telling: /1 failed/,
	},
};

for (const [name, { skip, files, path, source, check, asked, telling }] of Object.entries(LANGUAGES)) {
	const run = (sum, ...steps) =>
		verifiedPi(committed({ ...files, [path]: source("a + b") }), [read(path), write(path, source(sum)), ...steps], {
			env,
		});

	test(`${name}: done without a check is sent back`, { skip }, async () => {
		const { exitCode, rounds } = await run("b + a");
		assert.equal(exitCode, 3);
		assert.match(rounds[0], asked);
	});

	test(`${name}: a piped passing run verifies, and what it generates is no change`, { skip }, async () => {
		const { exitCode, requests, report } = await run("b + a", bash(`${check} 2>&1 | head -1`));
		assert.deepEqual([exitCode, requests.length, report.changed.map((file) => file.path)], [0, 4, [path]]);
	});

	test(`${name}: a failure behind | tail exits non-zero`, { skip }, async () => {
		const { exitCode, report } = await run("a - b", bash(`${check} | tail -1`));
		assert.deepEqual([exitCode, report.status], [3, "failing"]);
		assert.match(report.checks[0].lines.join("\n"), telling);
	});

	test(`${name}: sed -i after the passing run exits non-zero`, { skip }, async () => {
		const { exitCode, report } = await run("b + a", bash(check), bash(`sed -i.bak 's/+/-/' ${path}; rm ${path}.bak`));
		assert.deepEqual([exitCode, report.status, report.checks[0].outcome], [3, "unverified", "passed"]);
	});
}
