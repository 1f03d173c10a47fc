// Finding Trail, and what happens without it.
import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { test } from "node:test";
import { findTrail } from "../../dist/extension/trail/find.js";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { POLICY, scratch } from "../support/scratch.mjs";
import { footers, installStandIn, SHOP, withStandIn } from "../support/trail.mjs";

const find = (project, folders, more, trusted) =>
	findTrail({ HOME: project.home, PATH: folders.join(delimiter), ...more }, trusted);

function shim(project) {
	project.write("~/shims/trail", `#!/bin/sh\ntouch ${project.path("~/shim-ran")}\n`);
	chmodSync(project.path("~/shims/trail"), 0o755);
	return project.path("~/shims");
}

test("the highest version on PATH supplies the formatter, and a shim supplies none", () => {
	const project = scratch();
	const versions = ["0.9.0", "junk", "0.28.0-beta.1", "0.28.0", "0.10.0"];
	const folders = versions.map((version, index) => installStandIn(project, { prefix: `~/${index}`, version }));
	const found = find(project, [shim(project), ...folders]);
	assert.equal(found.version, "0.28.0-beta.1");
	assert.deepEqual(found.command, [project.path("~/shims/trail")]);
	assert.equal(find(project, [project.path("~/shims")]), undefined);
});

test("the earlier name is found, and another program called trail is not run for it", () => {
	const project = scratch();
	const bin = installStandIn(project, { name: "graft", version: "0.12.0" });
	assert.deepEqual(find(project, [shim(project), bin]).command, [`${bin}/graft`]);
});

test("an .npmrc that cannot be read is no error, and hides no install", () => {
	// Docker leaves a folder where it was asked to mount a file that is missing.
	const project = scratch({ "~/.npmrc/empty": "" });
	assert.equal(find(project, []), undefined);
	assert.equal(find(project, [installStandIn(project)]).version, "0.28.0");
});

test("off PATH: npm's prefix, Trail's own note, and the project only once it is trusted", () => {
	const project = scratch();
	installStandIn(project);
	const root = project.path("~/npm/lib/node_modules/@trailhq/trail-code");
	assert.equal(find(project, []), undefined);
	const { command } = find(project, [], { npm_config_prefix: project.path("~/npm") });
	assert.deepEqual(command, [process.execPath, `${root}/dist/bin/cli.js`]);
	assert.equal(find(project, [], {}, project.path("~/npm/lib/src")).root, root);

	project.write("~/.trail/install.json", { claudeDist: `${root}/dist/claude` });
	chmodSync(project.path("~/.trail/install.json"), 0o644);
	assert.equal(find(project, []).root, root);
	chmodSync(project.path("~/.trail/install.json"), 0o666);
	assert.equal(find(project, []), undefined);
	project.write("~/.npmrc", '\ufeffprefix = "~/npm"\r\nfund=false\r\n');
	assert.equal(find(project, []).root, root);
});

function assertAbsent({ requests, stderr }) {
	assert.doesNotMatch(JSON.stringify(requests[0]), /"name":"trail"|trail tool|skills\/trail/);
	assert.equal(stderr, "");
}

test("without Trail there is no tool, skill, process or warning", async () => {
	const project = scratch(SHOP);
	assertAbsent(await runPi(project, { env: { PATH: [shim(project), dirname(process.execPath)].join(delimiter) } }));
	assert.equal(project.exists("~/shim-ran"), false);
});

test("features.trail turns it off", async () => {
	const project = withStandIn({ files: { ...SHOP, [POLICY]: { features: { trail: false } } } });
	assertAbsent(await runPi(project, { env: project.env, args: ["--approve"] }));
	assert.deepEqual(project.log(), []);
});

for (const [binaryVersion, shown] of [
	["0.22.1", true],
	["0.28.0", false],
	["no idea", false],
]) {
	test(`beside formatter 0.28.0, binary "${binaryVersion}" is ${shown ? "" : "not "}shown`, async (t) => {
		const project = withStandIn({ script: { binaryVersion } });
		const pi = await rpcPi(t, project, { env: project.env, script: [{ tool: "read", args: { path: "missing" } }] });
		const versionCalls = () => project.log().filter(({ argv }) => argv?.[0] === "--version");
		await pi.until(() => versionCalls().length > 0);
		await pi.prompt();
		await pi.settled();
		const expected = `◤ stand-in · 9 nodes · synced · 1 call, 1 failed${shown ? " · formatter 0.28.0 / binary 0.22.1" : ""}`;
		await pi.until(() => footers(pi).at(-1).endsWith(expected));
		assert.equal(versionCalls().length, 1);
	});
}
