// The tarball that `npm pack` makes, which carries this machine's addon and keeper.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { describe, test } from "node:test";
import { currentPlatform } from "../../native/platform.js";
import {
	assertHasTypes,
	assertPiIsGuarded,
	assertRunsInNode,
	findNode,
	newProject,
	pathWith,
	piCommand,
	piInstall,
	runInstalledPi,
	succeed,
} from "../support/install.mjs";
import { bash } from "../support/model.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";

const shelf = scratch();
// Other tests are using the build.
const packing = { cwd: ROOT, env: { BELAY_SKIP_BUILD: "1" } };
const [packed] = JSON.parse(
	(await succeed("npm", ["pack", "--json", "--pack-destination", shelf.home], packing)).stdout,
);
const tarball = shelf.path(`~/${packed.filename}`);
const node20 = await findNode(20);

test("it holds the binaries, and no sources or tests", () => {
	const modes = new Map(packed.files.map(({ path, mode }) => [path, mode]));
	assert.ok(modes.has(`native/belay.${currentPlatform()}.node`));
	assert.equal(modes.get("native/belay-keeper") & 0o111, 0o111);
	assert.deepEqual(
		[...modes.keys()].filter((path) => /^(src|target|__test__|npm)\//.test(path)),
		[],
	);
});

describe("outside the checkout", { concurrency: 2 }, () => {
	test("npm installs it without scripts, and it works in plain Node, with types", async () => {
		const project = newProject();
		await succeed("npm", ["install", "--ignore-scripts", tarball], { cwd: project.cwd });
		await assertRunsInNode(project);
		await assertHasTypes(project);
	});

	test("Node 20 meets every package's `engines`, and runs it", { skip: !node20 && "no Node 20 on PATH" }, async () => {
		const project = newProject();
		const env = { PATH: pathWith(dirname(node20)) };
		await succeed("npm", ["install", "--engine-strict", tarball], { cwd: project.cwd, env });
		await assertRunsInNode(project, node20);
	});

	test("`pi install npm:pi-belay@file:` guards Pi until `pi remove`", async () => {
		const project = newProject();
		await piInstall(project, `npm:pi-belay@file:${tarball}`);
		await assertPiIsGuarded(project);

		assert.equal((await piCommand(project, ["remove", "npm:pi-belay"])).code, 0);
		assert.equal(project.exists("~/.pi/agent/npm/node_modules/pi-belay"), false);
		await runInstalledPi(project, [bash("rm -r src")]);
		assert.equal(project.exists("src"), false);
	});

	test("`pi install` of a built checkout guards Pi", async () => {
		const project = newProject();
		await piInstall(project, ROOT);
		await assertPiIsGuarded(project);
	});

	test("unpacked, it takes `npm install` without building, and then `pi install`", async () => {
		const project = newProject();
		await succeed("tar", ["-xzf", tarball], { cwd: project.home });
		await succeed("npm", ["install", "--omit=dev", "--legacy-peer-deps"], { cwd: project.path("~/package") });
		await piInstall(project, project.path("~/package"));
		await assertPiIsGuarded(project);
	});
});
