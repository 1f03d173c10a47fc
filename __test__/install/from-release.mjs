// The packages of a release: a main one without binaries, and one for each platform.
// BELAY_TEST_RELEASE names a folder of finished tarballs. Without it, they are packed from this checkout's build.
import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, test } from "node:test";
import { currentPlatform, TARGETS } from "../../native/platform.js";
import {
	assertHasTypes,
	assertPiIsGuarded,
	assertRunsInNode,
	attempt,
	MANIFEST,
	manifestIn,
	newProject,
	piInstall,
	runInstalledPi,
	succeed,
} from "../support/install.mjs";
import { bash } from "../support/model.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";

const PLATFORMS = [...TARGETS.keys()];
const HERE = currentPlatform();

async function pack() {
	const { home } = scratch();
	await succeed(process.execPath, ["scripts/pack-release.mjs", home, "main", HERE], { cwd: ROOT });
	// Stand-ins with the real manifests and no binaries, which npm must pass over.
	const others = PLATFORMS.filter((it) => it !== HERE).map((it) => `./npm/${it}`);
	await succeed("npm", ["pack", "--pack-destination", home, ...others], { cwd: ROOT });
	return home;
}

const shelf = resolve(process.env.BELAY_TEST_RELEASE ?? (await pack()));
const specOf = (name) => `file:${join(shelf, `${name}-${MANIFEST.version}.tgz`)}`;
/** In place of a registry. */
const overrides = Object.fromEntries(PLATFORMS.map((it) => [`@pi-belay/${it}`, specOf(`pi-belay-${it}`)]));

async function npmInstall() {
	const project = newProject({ "package.json": { type: "module", overrides } });
	await succeed("npm", ["install", "--ignore-scripts", specOf("pi-belay")], { cwd: project.cwd });
	return project;
}

async function installInPi() {
	const project = newProject({ "~/.pi/agent/npm/package.json": { private: true, overrides } });
	await piInstall(project, `npm:pi-belay@${specOf("pi-belay")}`);
	return project;
}

const platformsIn = (project) => readdirSync(project.path("node_modules/@pi-belay"));

test("npm picks this platform's package, and it works without scripts", async () => {
	const project = await npmInstall();
	assert.deepEqual(platformsIn(project), [HERE]);
	assert.equal(manifestIn(project.path("node_modules/pi-belay")).scripts, undefined);
	assert.deepEqual(
		readdirSync(project.path("node_modules/pi-belay/native")).filter((it) => it.startsWith("belay")),
		[],
	);
	assert.match(project.read(`node_modules/@pi-belay/${HERE}/THIRD-PARTY-LICENSES`), /tree-sitter-bash v/);
	await assertRunsInNode(project);
	await assertHasTypes(project);
});

test("`pi install` guards Pi", async () => assertPiIsGuarded(await installInPi()));

describe("without a working addon, the API, the CLI and Pi give one message", async () => {
	const project = await installInPi();
	const cwd = project.path("~/.pi/agent/npm");
	const installed = `~/.pi/agent/npm/node_modules/@pi-belay/${HERE}`;

	async function assertAllSay(expected, env) {
		const code = `import("pi-belay").catch(({ code, message }) => console.log(JSON.stringify({ code, message })))`;
		const error = JSON.parse((await succeed(process.execPath, ["-e", code], { cwd, env })).stdout);
		assert.equal(error.code, "BELAY_NO_ADDON");
		assert.match(error.message, expected);

		const cli = await attempt(process.execPath, [`node_modules/pi-belay/${MANIFEST.bin.belay}`, "check", "ls"], {
			cwd,
			env,
		});
		assert.deepEqual(cli, { code: 1, stdout: "", stderr: `belay: ${error.message}\n` });

		const belay = [`node_modules/pi-belay/${MANIFEST.bin.belay}`, "doctor", "--json"];
		const report = await attempt(process.execPath, belay, { cwd, env: { ...env, PI_CODING_AGENT_DIR: project.home } });
		const { remedy } = JSON.parse(report.stdout).findings.find(({ topic }) => topic === "addon");
		assert.equal(remedy, error.message);

		const { toolResults } = await runInstalledPi(project, [bash("ls")], env);
		assert.equal(toolResults[0].text, `Belay could not load, so it blocks every tool call. ${error.message}`);
	}

	test("on an unsupported platform", () => {
		project.write("~/mips.cjs", `Object.defineProperty(process, "arch", { value: "mips" });`);
		const env = { NODE_OPTIONS: `--require ${JSON.stringify(project.path("~/mips.cjs"))}` };
		return assertAllSay(/^Belay does not run on \w+-mips, only on Linux/, env);
	});

	test("when the addon is damaged", () => {
		project.write(`${installed}/belay.${HERE}.node`, "not a library");
		return assertAllSay(/^Belay's addon does not load \(.+\)\. Install pi-belay again/);
	});

	test("when the platform's package is of another version", () => {
		project.write(`${installed}/package.json`, { name: `@pi-belay/${HERE}`, version: "0.0.1" });
		return assertAllSay(new RegExp(`^Belay needs @pi-belay/${HERE} ${MANIFEST.version}, but 0.0.1 is installed`));
	});

	test("when the platform's package is missing", () => {
		rmSync(project.path(installed), { recursive: true });
		return assertAllSay(new RegExp(`^Belay needs the package @pi-belay/${HERE}, which is not installed`));
	});

	test("when the copy was packed on another platform", () => {
		project.write("~/.pi/agent/npm/node_modules/pi-belay/package.json", MANIFEST);
		return assertAllSay(new RegExp(`^This copy of Belay was not built for ${HERE}. Install a released`));
	});
});
