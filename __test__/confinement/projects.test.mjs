// Real test runners under confinement, as an ordinary user, with dependencies installed and nothing built.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { describe, test } from "node:test";
import { confined, without, withoutLandlock } from "../support/confined.mjs";
import { scratch } from "../support/scratch.mjs";
import { reachableRust } from "../support/unprivileged.mjs";

function committed(files) {
	const project = scratch({ ".gitignore": ".env\ntarget\nnode_modules\ncoverage\n", ".env": "A=1", ...files });
	project.git("add", ".");
	project.git("commit", "-qm", "first");
	return project;
}

async function passes(project, command, expected, env) {
	const { exitCode, output } = await confined(project, `${command} && git status --short`, { env });
	assert.equal(exitCode, 0, output);
	assert.match(output, expected);
	assert.doesNotMatch(output, /warn|denied|read-only|^(\?\?| M) /im);
}

describe("under confinement", { skip: withoutLandlock }, () => {
	test("git status, log and diff work", async () => {
		const project = committed({ "a.txt": "one\n" });
		project.write("a.txt", "two\n");
		const { stdout, stderr } = await confined(project, "git status --short && git log --format=%s && git diff");
		assert.match(stdout, /^ M a.txt\nfirst\n.*-one\n\+two\n$/s);
		assert.equal(stderr, "");
	});

	test("npm test passes", async () => {
		const project = committed({
			"package.json": { scripts: { test: "NODE_V8_COVERAGE=coverage node --test" } },
			"node_modules/add/index.js": "module.exports = (a, b) => a + b;",
			"sum.test.js": 'require("node:test")("adds", () => require("node:assert").equal(require("add")(1, 2), 3));',
			"~/.npmrc": "//registry.example.com/:_authToken=secret",
		});
		await passes(project, "npm test", /pass 1/);
		assert.ok(project.exists("coverage"));
	});

	test("pytest passes", { skip: without("pytest") }, async () => {
		const project = committed({
			"pyproject.toml": "",
			"shop.py": "def total(): return 3\n",
			"test_shop.py":
				"import shop\ndef test_total(tmp_path):\n  (tmp_path / 'a').write_text('a')\n  assert shop.total() == 3\n",
		});
		await passes(project, "pytest", /1 passed/);
	});

	test("cargo test passes", async () => {
		const manifest = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;
		const project = committed({
			"Cargo.toml": `${manifest("shop")}[dependencies]\nadd = { path = "add" }\n`,
			"add/Cargo.toml": manifest("add"),
			"add/src/lib.rs": "pub fn add(a: u8, b: u8) -> u8 { a + b }",
			"src/lib.rs": "#[test] fn adds() { assert_eq!(add::add(1, 2), 3) }",
			"~/.cargo/credentials.toml": '[registry]\ntoken = "secret"',
		});
		execFileSync("cargo", ["generate-lockfile", "--offline", "-q"], { cwd: project.cwd });
		project.git("add", "Cargo.lock");
		project.git("commit", "-qm", "lock");
		await passes(project, "cargo test", /1 passed/, { PATH: `${reachableRust()}:${process.env.PATH}` });
	});
});
