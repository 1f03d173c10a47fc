// The release workflow's last step, with a stand-in for npm that only writes down what it is asked to publish.
import assert from "node:assert/strict";
import { chmodSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { TARGETS } from "../../native/platform.js";
import { attempt, MANIFEST, pathWith } from "../support/install.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";

const { version } = MANIFEST;
const PLATFORM_PACKAGES = [...TARGETS.keys()].map((platform) => `pi-belay-${platform}`).sort();
const tarballOf = (name) => `${name}-${version}.tgz`;

async function publish({ tag = `v${version}`, existing = "none", missing }) {
	const npm = `#!/bin/sh
case "$1 $2" in
"view ${existing}@${version}") echo ${version} ;;
publish*) echo "$@" >> "$LOG" ;;
*) exit 1 ;;
esac`;
	const tarballs = [...PLATFORM_PACKAGES, "pi-belay"].map((name) => [tarballOf(name), ""]);
	const folder = scratch({ ...Object.fromEntries(tarballs), "~/bin/npm": npm, "~/log": "" });
	chmodSync(folder.path("~/bin/npm"), 0o755);
	if (missing) rmSync(folder.path(tarballOf(missing)));
	const env = { PATH: pathWith(folder.path("~/bin")), LOG: folder.path("~/log"), NPM_TOKEN: "" };
	const result = await attempt(join(ROOT, ".ci/publish"), [folder.cwd, tag], { env });
	const lines = folder.read("~/log").matchAll(/^publish (.+) --provenance --access public --tag \w+$/gm);
	return { ...result, published: Array.from(lines, ([, path]) => basename(path)) };
}

test("the main package goes last, and a second run passes over what is there", async () => {
	const [existing, ...rest] = PLATFORM_PACKAGES;
	const { code, published } = await publish({ existing });
	assert.equal(code, 0);
	assert.deepEqual(published, [...rest, "pi-belay"].map(tarballOf));
});

for (const [fault, options, expected] of [
	["a tag of another version", { tag: "v0.0.0" }, /The tag is v0\.0\.0/],
	["a missing tarball", { missing: PLATFORM_PACKAGES.at(-1) }, /win32-x64-msvc.* is not in/],
]) {
	test(`${fault} publishes nothing`, async () => {
		const { code, stderr, published } = await publish(options);
		assert.deepEqual({ code, published }, { code: 1, published: [] });
		assert.match(stderr, expected);
	});
}
