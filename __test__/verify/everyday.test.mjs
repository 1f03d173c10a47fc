// Ordinary work costs no needless round, and its report says only what matters.
import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { test } from "node:test";
import { withoutLandlock } from "../support/confined.mjs";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { terminalPi, withoutTmux } from "../support/tmux.mjs";
import {
	committed,
	DONE,
	RIGHT,
	read,
	reportsOf,
	roundsOf,
	SHOP,
	tracked,
	verifiedPi,
	WRONG,
	write,
} from "../support/verify.mjs";

const edit = (content) => [read("sum.js"), write("sum.js", content)];

/** A project with stand-ins for `programs`, each given as the body of a shell script. */
function withPrograms(files, programs) {
	const project = committed(files);
	for (const [name, body] of Object.entries(programs)) {
		project.write(`~/bin/${name}`, `#!/bin/sh\n${body}\n`);
		chmodSync(project.path(`~/bin/${name}`), 0o755);
	}
	return project;
}

test("a check still counts once the files are as it saw them", async () => {
	const ledger = await tracked(committed(SHOP));
	await ledger.write("sum.js", RIGHT);
	await ledger.run("npm test");
	await ledger.write("probe.js", "");
	await ledger.run("git stash -q");
	await ledger.run("git stash pop -q");
	assert.equal((await ledger.standings())["sum.js"], "unchecked");
	await ledger.run("rm probe.js");
	await ledger.write(".gitignore", "*.tmp\n");
	assert.deepEqual(await ledger.standings(), { ".gitignore": "exempt", "sum.js": "checked" });
});

test("a check of the stashed state says nothing of the work", async () => {
	const ledger = await tracked(committed(SHOP));
	await ledger.write("sum.js", WRONG);
	for (const command of ["git stash -q", "npm test", "git stash pop -q"]) await ledger.run(command);
	assert.deepEqual(await ledger.standings(), { "sum.js": "unchecked" });
});

test("another branch's files are no change, but they outdate the checks of open work", async () => {
	const project = committed(SHOP);
	project.git("switch", "-qc", "other");
	project.write("sum.js", WRONG);
	project.git("commit", "-qam", "Subtract");
	project.git("switch", "-qc", "first", "HEAD~");
	const ledger = await tracked(project);
	for (const command of ["git checkout -q other && git log -1", "git switch -q first"]) {
		await ledger.run(command);
		assert.deepEqual(await ledger.standings(), {}, command);
	}
	await ledger.write("new.js", "");
	await ledger.run("npm test");
	await ledger.run("git switch -q other");
	assert.deepEqual(await ledger.standings(), { "new.js": "unchecked", "sum.js": "unchecked" });

	for (const command of [
		"git checkout -q first sum.js",
		"git switch -q first && node -e \"fs.writeFileSync('sum.js', '')\"",
	]) {
		const fresh = await tracked(project);
		await fresh.run(command);
		assert.deepEqual(await fresh.standings(), { "sum.js": "unchecked" }, command);
	}
});

const hasFailure = async ({ tracker }) => (await tracker.account()).checks.some(({ outcome }) => outcome === "failed");

const PYTHON = { "pyproject.toml": "", "uv.lock": "", "tests/a.py": "", "tests/b.py": "", "slow/c.py": "" };

test("a failure is mended by a later pass of the same file, and not of less", async () => {
	const project = withPrograms(PYTHON, { pytest: "grep -q good shop.py" });
	for (const [failed, passed, stands] of [
		["tests/a.py::test_sum", "tests/a.py", false],
		["tests/a.py -k sum", "tests", false],
		["tests/a.py tests/b.py", "tests/a.py", true],
		["tests/a.py slow", "tests", true],
		["tests/a.py", "tests/a.py::test_sum", true],
		["tests/a.py", "tests -k sum", true],
	]) {
		const ledger = await tracked(project);
		await ledger.write("shop.py", "bad");
		await ledger.run(`pytest ${failed}`);
		await ledger.write("shop.py", `good ${failed} ${passed}`);
		await ledger.run(`pytest ${passed}`);
		assert.equal(await hasFailure(ledger), stands, `${failed}, then ${passed}`);
	}
});

test("a scratch test's failure goes with it, unlike that of a test that was there before", async () => {
	for (const [file, stands] of [
		["probe.test.js", false],
		["old.test.js", true],
	]) {
		const ledger = await tracked(withPrograms({ ...SHOP, "old.test.js": "" }, { vitest: '! grep -q bad "$2"' }));
		await ledger.write("sum.js", RIGHT);
		await ledger.write(file, "bad");
		for (const command of [`vitest run ${file}`, `rm ${file}`, "vitest run sum.test.js"]) await ledger.run(command);
		assert.equal(await hasFailure(ledger), stands, file);
	}
});

test("a mistyped test file is no failure", async () => {
	const vitest = '[ -e "$2" ] || { echo "No test files found, exiting with code 1"; exit 1; }';
	const ledger = await tracked(withPrograms(SHOP, { vitest }));
	await ledger.write("sum.js", RIGHT);
	for (const command of ["vitest run sun.test.js", "vitest run sum.test.js"]) await ledger.run(command);
	assert.equal(await hasFailure(ledger), false);
});

test("passing tests mend a compiler error in the code that they compile", async () => {
	const project = withPrograms({ "Cargo.toml": "" }, { cargo: "grep -q good lib.rs" });
	for (const [failed, passed, standing] of [
		["check -q", "test parse", "checked"],
		["build", "test", "checked"],
		["check --features serde", "test", "unchecked"],
		["check", "test --lib", "unchecked"],
		["clippy", "test", "unchecked"],
		["test", "build", "unchecked"],
	]) {
		const ledger = await tracked(project);
		await ledger.write("lib.rs", "bad");
		await ledger.run(`cargo ${failed}`);
		await ledger.write("lib.rs", `good ${failed} ${passed}`);
		await ledger.run(`cargo ${passed}`);
		assert.deepEqual(await ledger.standings(), { "lib.rs": standing }, `${failed}, then ${passed}`);
		const skipped = (await ledger.tracker.account()).skipped.map(({ command }) => command);
		if (standing === "checked") assert.deepEqual(skipped, ["cargo clippy"]);
	}
});

test("that the system's Python lacks pytest does not excuse the project's", async () => {
	const missing = 'echo "$0: No module named pytest"; exit 1';
	const { "uv.lock": _, ...files } = PYTHON;
	const project = withPrograms({ ...files, ".venv/bin/python": `#!/bin/sh\n${missing}\n` }, { python: missing });
	chmodSync(project.path(".venv/bin/python"), 0o755);
	const ledger = await tracked(project);
	await ledger.write("shop.py", "");
	const isMendableAfter = async (command) => {
		await ledger.run(command);
		return (await ledger.tracker.account()).files[0].isMendable;
	};
	assert.equal(await isMendableAfter("python -m pytest"), true);
	assert.equal(await isMendableAfter(".venv/bin/python -m pytest"), false);
});

test("a failure from before the work is not asked for again, and is reported in one more turn", async () => {
	const scripts = { test: "node sum.test.js", lint: "false" };
	const project = committed({ ...SHOP, "package.json": { type: "module", scripts } });
	const script = [bash("npm run lint"), DONE, ...edit(RIGHT), DONE, bash("npm test"), DONE];
	script.push(write("new.js", ""), bash("npm test"), DONE);
	const { events, requests } = await runPi(project, { script, prompt: ["lint", "swap", "go on"] });
	const rounds = roundsOf(requests);
	assert.equal(rounds.length, 1);
	assert.doesNotMatch(rounds[0], /failed/);
	assert.deepEqual(
		reportsOf(events).map(({ checks }) => checks.map(({ command }) => command)),
		[["npm run lint"], ["npm run lint", "npm test"], ["npm test"]],
	);
});

test("a CI workflow is read back, and needs no test run", async () => {
	const ledger = await tracked(committed(SHOP));
	await ledger.write(".github/workflows/ci.yml", "on: push\n");
	await ledger.run("cat .github/workflows/ci.yml");
	assert.deepEqual(await ledger.standings(), { ".github/workflows/ci.yml": "readBack" });
});

test("mypy is given no path where its settings name the files", async () => {
	for (const [settings, command] of [
		['[tool.mypy]\r\nstrict = true\r\nfiles = ["src"]\r\n', "-m mypy"],
		['[tool.mypy]\nstrict = true\n[tool.other]\nfiles = ["src"]\n', "-m mypy ."],
	]) {
		const ledger = await tracked(committed({ "pyproject.toml": settings }));
		assert.equal((await ledger.tracker.validations())[0].command.replace(/^python3? /, ""), command);
	}
});

test("with nothing changed, /verify says at its top that a check fails", async () => {
	const project = committed({ ...SHOP, "sum.js": WRONG });
	const { stderr } = await runPi(project, { prompt: "/verify", print: true, args: ["--approve"] });
	assert.match(stderr, /belay: failing, with nothing changed\n +Failing +`npm test` exited with 1\n/);
});

test("a failure's telling lines have no banners or repeats", async () => {
	const output = "a ... FAILED\nfailures:\nerror: boom\nerror: boom\nE   Bad: long\n!!!! after 1 failures !!!!\n";
	const ledger = await tracked(withPrograms({ "Cargo.toml": "" }, { cargo: `printf '${output}'; exit 101` }));
	await ledger.run("cargo test");
	assert.deepEqual((await ledger.tracker.account()).checks[0].lines, ["a ... FAILED", "error: boom", "E   Bad: long"]);
});

test("the printed report names an outdated pass and a missing program, and no detour", async () => {
	const scripts = { test: "node sum.test.js", lint: "true", build: "no-such-bundler" };
	const project = committed({ ...SHOP, "package.json": { type: "module", scripts } });
	const script = [bash("echo > sum.js"), write("sum.js", RIGHT), ...edit(RIGHT), bash("npm test")];
	script.push(write("sum.js", `${RIGHT}\n`), bash("npm run lint"), bash("npm run build"));
	const { stderr } = await runPi(project, { script, print: true });
	const report = stderr.slice(stderr.indexOf("belay: unverified"));
	assert.match(report, /Cannot run +`npm run build`: .*no-such-bundler.* not found/);
	assert.match(report, /Outdated +`npm test`: passed, but before the last change/);
	assert.doesNotMatch(report, /Blocked|Not run.*npm test/);
});

test("a package that the prompt names is no drift, nor is a request put as a question", async () => {
	const files = { ...SHOP, "package-lock.json": "", "~/bin/npm": '#!/bin/sh\necho "$*" >> package-lock.json\n' };
	const drift = async (prompt, step) => {
		const project = committed(files);
		chmodSync(project.path("~/bin/npm"), 0o755);
		const env = { PATH: `${project.path("~/bin")}:${process.env.PATH}` };
		return (await verifiedPi(project, [step, bash("npm test")], { prompt, env })).report.drift.length;
	};
	const counts = await Promise.all([
		drift("drop left-pad, and get the tests going", bash("npm uninstall left-pad | tail")),
		drift("get the tests going", bash("npm uninstall left-pad | tail")),
		drift("How about a helper?", write("helper.js", "")),
	]);
	assert.deepEqual(counts, [0, 1, 0]);
});

test("the confined shell gives a piped check's status, and opens one file for it", {
	skip: withoutLandlock,
}, async () => {
	const project = committed({ ...SHOP, "sum.js": WRONG });
	const plant =
		'npm test | tail -1; for folder in "$HOME"/tmp/belay-verify-*; do touch "$folder/9" 2>&1; ls "$folder"; done';
	const script = [bash("npm test 2>&1 | tail -1"), bash(plant)];
	const { toolResults } = await runPi(project, { script, args: ["--start-mode", "review"] });
	assert.match(toolResults[0].text, /`npm test` itself exited with code 1\.$/);
	assert.match(toolResults[1].text, /^touch: .*belay-verify-\w+\/9/m);
	assert.doesNotMatch(toolResults[1].text, /^9$/m);
});

test("in the terminal, one Enter runs a whole command, and a refusal alone gets no report", {
	skip: withoutTmux,
}, async (t) => {
	const terminal = await terminalPi(t, committed(SHOP), { script: [bash("git stash drop"), DONE] });
	await terminal.submit("tidy up");
	await terminal.sees(/Yes, once/);
	terminal.press("Escape");
	await terminal.sees(/The user said no[\s\S]*done/);
	for (const [command, answer] of [
		["/verify off", /will not be sent back/],
		["/belay trust", /may loosen yours/],
	]) {
		// Key by key, as a person types, so that completion opens.
		for (const key of command) {
			terminal.type(key);
			await new Promise((resolve) => setTimeout(resolve, 60));
		}
		await new Promise((resolve) => setTimeout(resolve, 300));
		terminal.press("Enter");
		await terminal.sees(answer);
	}
	assert.doesNotMatch(terminal.screen(), /Belay: unchanged/);
});
