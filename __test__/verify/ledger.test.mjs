// The ledger against real bash and git: what counts as a change, and what as a check.
import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { POLICY, ROOT } from "../support/scratch.mjs";
import { committed, RIGHT, SHOP, tracked, WRONG } from "../support/verify.mjs";

const SED = "sed -i.bak 's/a + b/b + a/' sum.js && rm sum.js.bak";
const COMMIT = "git -c user.name=t -c user.email=t@example.com commit -qam Change";

/** A project whose `make` is a stand-in that prints much, writes a file and exits with its second argument. */
function withChecker(files = {}) {
	const checker = '#!/bin/sh\necho "$$" > report.xml\nseq 50000 || exit 141\necho oops >&2\nexit "$2"\n';
	const project = committed({ ...SHOP, "~/bin/make": checker, ...files });
	chmodSync(project.path("~/bin/make"), 0o755);
	return project;
}

const CHANGES = {
	"an in-place edit": [SED, ["sum.js"]],
	"a generator": [
		"node -e \"fs.mkdirSync('a/b', {recursive: true}); fs.writeFileSync('a/b/é c.js', '')\"",
		["a/b/é c.js"],
	],
	"git apply": ["git apply ../add.patch", ["new.js"]],
	"a change that is committed at once": [`${SED} && ${COMMIT}`, ["sum.js"]],
	"a second edit of a dirty file, at the same size and time": [
		"cp -p dirty.js was; echo 2 > dirty.js; touch -r was dirty.js; rm was",
		["dirty.js"],
	],
	"a moved folder": ["mv lib src", ["lib/a.js", "src/a.js"]],
	"a tracked file in an ignored folder": ["echo 2 > made/kept.js; echo > made/new.js", ["made/kept.js"]],
	"a file outside the project": ["echo 2 > ../outside.js", ["../outside.js"]],
	"an edit of .gitignore alone": ["echo lib > .gitignore", [".gitignore"]],
	"ignored files and build output": ["mkdir dist node_modules; touch dist/a.js node_modules/a.js made/b.js", []],
	"a rewrite with the same content": ["cp sum.js x; mv x sum.js; touch dirty.js", []],
};
for (const [name, [command, expected]] of Object.entries(CHANGES)) {
	test(`changes: ${name}`, async () => {
		const patch = "--- /dev/null\n+++ b/new.js\n@@ -0,0 +1 @@\n+1\n";
		const project = committed({ ...SHOP, "lib/a.js": "", "made/kept.js": "1", "dirty.js": "", "~/add.patch": patch });
		for (const [file, text] of [
			[".gitignore", "made/\r\n"],
			["dirty.js", "1\n"],
			["made/old.js", ""],
		])
			project.write(file, text);
		await new Promise((resolve) => setTimeout(resolve, 50));
		const ledger = await tracked(project);
		await ledger.run(command);
		assert.deepEqual(
			Object.keys(await ledger.standings()).map((path) => path.replace(project.home, "..")),
			expected,
		);
	});
}

test("changes are found outside git, and one that is undone is none", async () => {
	const project = committed(SHOP);
	rmSync(project.path(".git"), { recursive: true });
	const ledger = await tracked(project);
	await ledger.run(SED);
	assert.deepEqual(await ledger.standings(), { "sum.js": "unchecked" });
	await ledger.write("sum.js", SHOP["sum.js"]);
	assert.deepEqual(await ledger.standings(), {});
});

test("what the user does between turns is not the next turn's, and reads need no look", async () => {
	const project = committed(SHOP);
	const ledger = await tracked(project);
	for (const command of ["ls", "cat sum.js | grep a", "git status", "git diff | head"]) await ledger.run(command);
	await ledger.tracker.catchUp();
	assert.equal(await ledger.workspace.walks(), 0);
	await ledger.run("node -e 0");
	await ledger.tracker.settle();
	project.write("mine.js", "");
	await ledger.write("its.js", "");
	assert.deepEqual(await ledger.standings(), { "its.js": "unchecked" });
});

const HIDING = [
	"CHECK | tail -1",
	"CHECK 2>&1 | head -2",
	"CHECK |& grep -m1 5 | wc -l",
	"CHECK >/dev/null || true",
	"CHECK | tail -1; echo ${PIPESTATUS[1]} $?",
	"CHECK >/dev/null; echo done $?",
	"set -e; CHECK >/dev/null; echo after",
	"set -euo pipefail\nCHECK | tail -1\necho after",
	"if CHECK >/dev/null; then echo yes; else echo no; fi",
	"! CHECK >/dev/null",
	'out=$(CHECK); echo "é ${#out}"',
	"(cd . && CI=1 env CHECK) | tail -1 # it's piped",
	"(cd . && CHECK) 2>&1 | head -1",
	"for i in 1 2; do CHECK | tail -1; done",
	"echo é && CHECK \\\n  | tail -n 1",
];
test("a hidden status is recovered, and the command prints and exits as it would have", async () => {
	for (const status of [0, 7]) {
		const ledger = await tracked(withChecker());
		for (const [index, form] of HIDING.entries()) {
			const command = form.replace("CHECK", `make test ${status}`);
			await ledger.write("sum.js", `// ${index}`);
			const [instrumented, { checks }] = [await ledger.run(command), await ledger.tracker.account()];
			const plain = ledger.shell(command);
			await ledger.tracker.catchUp();
			assert.deepEqual([instrumented.status, instrumented.stdout], [plain.status, plain.stdout], command);
			assert.deepEqual([checks.length, checks[0].exitCode, checks[0].isStale], [1, status, false], command);
		}
	}
});

const NO_EVIDENCE = [
	"bash -c 'make test 7 | tail -1'",
	"make test 7 >/dev/null 2>&1 &",
	"true || make test 0",
	"exit 0; make test 0",
	"echo make test 0",
	"make test 0 --help",
	"make() { :; }; make test 0",
	"git stash -q; make test 0; git stash pop -q",
	`make test 0 && ${SED}`,
];
test("a run that proves nothing does not verify", async () => {
	for (const command of NO_EVIDENCE) {
		const ledger = await tracked(withChecker());
		await ledger.write("sum.js", `${SHOP["sum.js"]}\n`);
		await ledger.run(command);
		assert.notEqual((await ledger.standings())["sum.js"], "checked", command);
	}
});

test("a change before a check in one command is verified, and the check's own files are no change", async () => {
	const ledger = await tracked(withChecker());
	await ledger.run(`${SED} && make test 0 | tail -1 && git add -A`);
	assert.deepEqual(await ledger.standings(), { "sum.js": "checked" });
});

test("a check that ran beside an edit does not count", async () => {
	const ledger = await tracked(committed(SHOP));
	const check = await ledger.begin({ tool: "bash", command: "npm test" });
	await ledger.write("sum.js", WRONG);
	await check.finish();
	assert.deepEqual(await ledger.standings(), { "sum.js": "unchecked" });
});

test("a failure stays until that check passes, whatever else does", async () => {
	const ledger = await tracked(committed(SHOP));
	await ledger.write("sum.js", WRONG);
	await ledger.run("npm test");
	await ledger.write("sum.js", RIGHT);
	await ledger.run("node --check sum.js");
	assert.deepEqual(await ledger.standings(), { "sum.js": "unchecked" });
	await ledger.run("npm t");
	await ledger.write("README.md", "Prose does not undo a check.");
	assert.deepEqual(await ledger.standings(), { "README.md": "exempt", "sum.js": "checked" });
});

test("a test that failed before the fix must run after it", async () => {
	const scripts = { test: "node sum.test.js", lint: "true" };
	const ledger = await tracked(committed({ ...SHOP, "sum.js": WRONG, "package.json": { type: "module", scripts } }));
	await ledger.run("npm test");
	await ledger.write("sum.js", RIGHT);
	await ledger.run("node --check sum.js");
	assert.deepEqual(await ledger.standings(), { "sum.js": "unchecked" });
	await ledger.run("npm test");
	assert.deepEqual(await ledger.standings(), { "sum.js": "checked" });
	assert.deepEqual(
		(await ledger.tracker.account()).skipped.map(({ command }) => command),
		["npm run lint"],
	);
});

test("what a linter's --fix rewrites is a change, after the test before it", async () => {
	const ledger = await tracked(withChecker({ "~/bin/make": '#!/bin/sh\n[ "$1" = test ] || echo "//" >> sum.js\n' }));
	await ledger.write("other.js", "");
	await ledger.run("make test; make lint --fix");
	const { files, checks } = await ledger.tracker.account();
	assert.deepEqual([files.length, checks.map(({ isStale }) => isStale)], [2, [true, false]]);
});

test("composer validate says nothing of PHP sources", async () => {
	const ledger = await tracked(committed({ "composer.json": {}, "phpunit.xml": "" }));
	await ledger.write("a.php", "");
	await ledger.write("composer.json", "{}\n");
	await ledger.pretend("composer validate");
	assert.deepEqual(
		(await ledger.tracker.account()).files.map(({ evidence }) => evidence),
		[null, "otherChecks"],
	);
});

const MONOREPO = {
	"package.json": { scripts: { test: "vitest run" } },
	"pnpm-lock.yaml": "",
	"web/package.json": { name: "web", scripts: { test: "vitest run", start: "tsc && node ." } },
	"api/package.json": { name: "api", scripts: { test: "jest" } },
	"Cargo.toml": "[workspace]\n",
	"core/Cargo.toml": '[package]\nname = "shop-core"\n',
	"cli/Cargo.toml": '[package]\nname = "shop-cli"\n',
	"tools/pyproject.toml": "",
	"tools/tests/a.py": "",
};
const SOURCES = ["api/a.ts", "cli/a.rs", "core/a.rs", "tools/a.py", "web/a.ts", "web/b.ts"];
const COVERAGE = {
	"cd web && pnpm test": ["web/a.ts", "web/b.ts"],
	"pnpm --filter api test": ["api/a.ts"],
	"npm test -w api": ["api/a.ts"],
	"npm --prefix api run test": ["api/a.ts"],
	"npx tsc --noEmit -p web": ["web/a.ts", "web/b.ts"],
	"npx eslint web/a.ts": ["web/a.ts"],
	"pnpm test": ["api/a.ts", "web/a.ts", "web/b.ts"],
	"timeout 60 cargo +stable test --workspace": ["cli/a.rs", "core/a.rs"],
	"cargo test -p shop-core": ["core/a.rs"],
	"cargo check --manifest-path cli/Cargo.toml": ["cli/a.rs"],
	"uv run pytest tools/tests/a.py::test_one": ["tools/a.py"],
	"cd web && pnpm start": [],
	"pnpm install": [],
	"cargo test --no-run": [],
	"npx tsc --version": [],
};
test("a check covers its own project and language", async () => {
	const project = committed(MONOREPO);
	for (const [index, [command, expected]] of Object.entries(COVERAGE).entries()) {
		const ledger = await tracked(project);
		for (const path of SOURCES) await ledger.write(path, String(index));
		await ledger.pretend(command);
		const { files } = await ledger.tracker.account();
		assert.deepEqual(
			SOURCES.filter((path) => files.find((file) => file.path === project.path(path)).evidence),
			expected,
			command,
		);
	}
});

test("a monorepo's changes want the nearest project's commands", async () => {
	const project = committed(MONOREPO);
	const ledger = await tracked(project);
	await ledger.write("web/src/a.ts", "");
	const { wanted } = await ledger.tracker.account();
	assert.deepEqual(
		wanted.map(({ command, folder }) => [command, folder]),
		[["pnpm test", project.path("web")]],
	);
});

test("every command that the policy names must pass", async () => {
	const policy = { validationCommands: ["npm test", "cd lib && sh ./smoke.sh"] };
	const ledger = await tracked(committed({ ...SHOP, "lib/smoke.sh": "", [POLICY]: policy }));
	await ledger.write("sum.js", RIGHT);
	await ledger.run("npm test");
	assert.deepEqual(
		(await ledger.tracker.account()).wanted.map((it) => it.command),
		[policy.validationCommands[1]],
	);
	await ledger.run("cd lib; sh ./smoke.sh | cat");
	assert.deepEqual(await ledger.standings(), { "sum.js": "checked" });
});

test("artifact checks follow a build that passed", async () => {
	const outputs = ["dist/gone.js", "dist/empty", "old.bin", "*.xml"];
	const copies = [
		{ from: "dist/a.js", to: "old.bin" },
		{ from: "dist/a.js", to: "same.js" },
	];
	const policy = { artifactPolicy: { outputs, copies, verifyOutputTimestamp: true } };
	const files = { "dist/a.js": "1", "same.js": "1", "dist/empty/none": "", "old.bin": "2", [POLICY]: policy };
	const ledger = await tracked(withChecker(files));
	await new Promise((resolve) => setTimeout(resolve, 50));
	await ledger.write("sum.js", RIGHT);
	await ledger.run("make build 0");
	const faults = [
		"dist/gone.js does not exist.",
		"dist/empty is empty.",
		"old.bin is older than this build.",
		"old.bin differs from dist/a.js.",
	];
	assert.deepEqual((await ledger.tracker.account()).checks[0].lines, faults);
	assert.deepEqual(await ledger.standings(), { "sum.js": "failing" });
});

const scripts = { build: "tsc", test: "jest", lint: "eslint ." };
const PROFILES = [
	["generic", { Makefile: "test:\n\ttrue\n" }, ["make test"]],
	["node", { "package.json": { scripts }, "yarn.lock": "" }, ["yarn run build", "yarn test", "yarn run lint"]],
	[
		"node",
		{ "package.json": `\ufeff${JSON.stringify({ scripts: { test: "jest" } })}\r\n`, "bun.lock": "" },
		["bun run test"],
	],
	["node", { "package.json": { scripts: { test: 'echo "Error: no test specified" && exit 1' } } }, []],
	["go", { "go.mod": "" }, ["go build ./...", "go test ./...", "go vet ./..."]],
	["wails", { "go.mod": "", "wails.json": "" }, ["go test ./...", "go vet ./...", "wails build -clean"]],
	["tauri", { "src-tauri/tauri.conf.json": "" }, ["cargo check --manifest-path src-tauri/Cargo.toml"]],
	["rust", { "Cargo.toml": "" }, ["cargo build", "cargo test", "cargo clippy"]],
	[
		"python",
		{ "pyproject.toml": "[tool.ruff]\n", ".venv/bin/python": "", "test_a.py": "" },
		[".venv/bin/python -m pytest", ".venv/bin/python -m ruff check"],
	],
	["php", { "composer.json": {}, "phpunit.xml": "" }, ["vendor/bin/phpunit"]],
	["postgres", { "migrations/1.sql": "" }, []],
	["docker", { Dockerfile: "" }, []],
];
for (const [profile, files, commands] of PROFILES) {
	test(`the ${profile} profile is detected from ${Object.keys(files)}, with its commands`, async () => {
		const { tracker, policy } = await tracked(committed(files));
		const others = profile === "wails" ? ["go"] : [];
		assert.deepEqual(new Set((await policy.describe()).profiles), new Set(["generic", ...others, profile]));
		assert.deepEqual(
			(await tracker.validations()).map(({ command }) => command),
			commands,
		);
	});
}

const CORPUS = join(ROOT, "../shared/commands/real-agent.jsonl");
test("every piped check of a real agent is instrumented as valid bash", {
	skip: !existsSync(CORPUS) && "no corpus",
}, async () => {
	const project = committed({ "package.json": { scripts: { build: "tsc", check: "tsc", test: "jest" } } });
	const { begin, shell } = await tracked(project);
	const all = readFileSync(CORPUS, "utf8")
		.trim()
		.split("\n")
		.map((line) => JSON.parse(line).command);
	const piped = all.filter((command) =>
		/^cd \S+ && (npm run (build|check)|npm test|npx tsc|npx tsgo)[^\n]* \| /.test(command),
	);
	assert.ok(piped.length > 30);
	for (const command of piped) {
		const { command: text } = await begin({ tool: "bash", command: command.replace(/^cd \S+/, "cd .") });
		assert.ok(text, command);
		project.write("~/parsed.sh", text);
		assert.equal(shell("bash -n ../parsed.sh").status, 0, text);
	}
});
