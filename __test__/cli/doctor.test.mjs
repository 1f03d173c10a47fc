import assert from "node:assert/strict";
import { chmodSync, cpSync, readdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { run, supervisionLevel } from "../../index.js";
import { belay, doctor, OWN_PATH } from "../support/cli.mjs";
import { withSage } from "../support/sage.mjs";
import { POLICY, ROOT, scratch } from "../support/scratch.mjs";
import { installStandIn } from "../support/trail.mjs";

const INSTALLED = { "~/.pi/agent/settings.json": { packages: [ROOT] } };
/** With no Pi to ask, the doctor is quick. */
const withoutPi = (project, env, args) => doctor(project, { args, env: { PATH: project.path("~/bin"), ...env } });

function program(project, name, script) {
	project.write(`~/bin/${name}`, `#!/bin/sh\n${script}\n`);
	chmodSync(project.path(`~/bin/${name}`), 0o755);
}

test("a sound set-up has no problem, its levels are the real ones, and the project is left alone", async () => {
	const project = scratch(INSTALLED);
	const report = await doctor(project, { env: { PATH: OWN_PATH } });
	const confines = await run({ program: "true", cwd: project.cwd, confine: true }).then(Boolean, () => false);
	assert.deepEqual([report.status, report.codes("supervision")], [0, [`ok ${supervisionLevel}`]]);
	assert.match(report.codes("confinement")[0], confines ? /^ok (isolated|closed)$/ : /^warning none$/);
	assert.deepEqual(["sage", "trail", "glove"].flatMap(report.codes), Array(3).fill("off absent"));
	assert.equal(project.git("status", "--porcelain"), "");
});

test("each layer is listed, and each fault in a file names its line", async () => {
	const project = scratch({
		"~/.pi/minimax-policy.json": { comandPolicy: {} },
		[POLICY]: { processes: { timeoutSeconds: 5 } },
		".pi/minimax-policy.session.json": '{\n"preset": }',
		"ci.json": { features: { gate: false, trail: false } },
		".pi/agents/bad.md": "---\nname: bad\nmodel: x\n---\n",
		".pi/agents/plan.md": "---\nname: plan\ntools: read, bash\n---\n",
		"~/.pi/agent/research.json": "{",
	});
	const report = await withoutPi(project, { BELAY_POLICY: "ci.json" });
	const listed = ["ok global", "ok project", "ok explicit"];
	const faults = ["problem broken", "warning unknown-key", "warning gate-off"];
	assert.deepEqual(report.codes("policy"), [...listed, ...faults, "ok profiles"]);
	assert.match(report.on("policy")[3].message, /session\.json:2: /);
	assert.deepEqual(report.codes("modes"), ["ok listed", "problem broken", "warning withheld"]);
	assert.match(report.on("modes")[1].message, /bad\.md:3: /);
	assert.deepEqual(["research", "trail"].flatMap(report.codes), ["problem broken", "off switched-off"]);
	assert.match(report.on("consent")[0].message, /cannot set processes\.timeoutSeconds\.$/);
});

test("consent comes from the stored answer or --approve, and a broken store is named", async () => {
	const project = scratch({ [POLICY]: { verifyPolicy: { maxRounds: 0 } } });
	const consent = async (args) => (await withoutPi(project, {}, args)).codes("consent").join();
	assert.deepEqual([await consent(), await consent(["--approve"])], ["warning withheld", "ok trusted"]);
	project.write("~/.pi/agent/belay/consent.json", { version: 1, projects: { [project.cwd]: { trusted: true } } });
	assert.equal(await consent(), "ok trusted");
	project.write("~/.pi/agent/belay/consent.json", "{ nope");
	assert.equal(await consent(), "warning broken");
});

test("Sage is told from its namesake, and a SAGE_BIN that leads nowhere is a problem", async () => {
	const project = withSage();
	const found = await withoutPi(project, {
		PATH: dirname(project.bin),
		SAGE_RLM_FEEDBACK: "0",
		SAGE_SECURITY_HOOKS: "2",
	});
	assert.deepEqual(found.codes("sage"), ["ok found", "warning bad-switch"]);
	assert.match(found.on("sage")[0].message, /scanning on and capture off/);
	assert.deepEqual(project.lines(), ["--version"]);
	program(project, "sage", "echo SageMath version 10.3");
	assert.deepEqual((await withoutPi(project)).codes("sage"), ["off namesake"]);
	assert.deepEqual((await withoutPi(project, { SAGE_BIN: "/no/sage" })).codes("sage"), ["problem not-found"]);
});

test("Trail's version is given, and a shim without Trail is a warning", async () => {
	const project = scratch();
	program(project, "trail", "exit 0");
	assert.deepEqual((await withoutPi(project)).codes("trail"), ["warning unusable"]);
	const PATH = [project.path("~/bin"), installStandIn(project)].join(delimiter);
	assert.match((await withoutPi(project, { PATH })).on("trail")[0].message, /^trail 0\.28\.0, in /);
});

test("Glove's variables are checked", async () => {
	const project = scratch();
	const partial = { GLOVE_GUEST_CHANNEL_ROOT: project.home };
	const [finding] = (await withoutPi(project, partial)).on("glove");
	assert.equal(finding.code, "bad-settings");
	assert.match(finding.message, /GLOVE_GUEST_CHANNEL_ENDPOINT/);
	const rest = { GLOVE_GUEST_CHANNEL_ENDPOINT: project.path("~/s"), GLOVE_GUEST_CHANNEL_OWNER_UID: "54321" };
	assert.deepEqual((await withoutPi(project, { ...partial, ...rest })).codes("glove"), ["ok legacy"]);
});

test("a Pi that is missing or fails is a problem, and never a pass", async () => {
	const project = scratch(INSTALLED);
	const missing = await withoutPi(project);
	assert.deepEqual([missing.status, missing.codes("pi"), missing.codes("loading")], [2, ["problem absent"], []]);
	program(project, "pi", "echo 'file:///cli.js:2\nSyntaxError: too old a Node' >&2; exit 1");
	assert.match((await withoutPi(project)).on("pi")[0].message, /failed: SyntaxError: too old a Node$/);
});

test("without its addon, or without its keeper, the doctor still reports", async () => {
	const project = scratch({ "~/.pi/agent/settings.json": { packages: ["npm:pi-modekit"] } });
	const copy = (name, filter) => cpSync(join(ROOT, name), project.path(`~/copy/${name}`), { recursive: true, filter });
	for (const name of ["package.json", "index.js", "dist", "agents"]) copy(name);
	copy("native", (file) => !/\.node$|belay-keeper/.test(file));
	symlinkSync(join(ROOT, "node_modules"), project.path("~/copy/node_modules"));
	const bin = project.path("~/copy/dist/cli/belay.js");
	const report = await doctor(project, { bin });
	assert.deepEqual([report.status, report.codes("addon")], [2, ["problem cannot-load"]]);
	assert.deepEqual(report.codes("clashes"), ["problem pi-modekit"]);
	for (const name of readdirSync(join(ROOT, "native")).filter((it) => it.endsWith(".node"))) copy(`native/${name}`);
	assert.deepEqual((await doctor(project, { bin })).codes("supervision"), ["problem cannot-run"]);
});

test("the text has each remedy, and a file's control characters do not reach the terminal", async () => {
	const project = scratch({ [POLICY]: { "\x1b[2J": 1 } });
	const { stdout, status } = await belay(project, ["doctor"], { env: { PATH: "" } });
	assert.match(stdout, /^PROBLEM +pi +There is no `pi`.*\n +→ Put Pi on PATH\.$/m);
	assert.match(stdout, /~\/shop\/\.pi\/minimax-policy\.json:2/);
	assert.deepEqual([status, stdout.includes("\x1b")], [2, false]);
	for (const args of [["--nope"], ["extra"], ["--cwd", "missing"]]) {
		assert.equal((await belay(project, ["doctor", ...args])).status, 1);
	}
});
