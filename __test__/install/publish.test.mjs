// How a release is built and published. A stand-in for npm only writes down what it is asked to publish.
import assert from "node:assert/strict";
import { chmodSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { TARGETS } from "../../native/platform.js";
import { attempt, MANIFEST, pathWith } from "../support/install.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";

const { version } = MANIFEST;
const PLATFORM_PACKAGES = [...TARGETS.keys()].map((platform) => `@pi-belay/${platform}`).sort();
const tarballOf = (name) => `${name.replace("@pi-belay/", "pi-belay-")}-${version}.tgz`;

async function publish({ tag = `v${version}`, existing = "none", missing, isByHand }) {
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
	const env = {
		PATH: pathWith(folder.path("~/bin")),
		LOG: folder.path("~/log"),
		GITHUB_ACTIONS: isByHand ? "" : "true",
	};
	const result = await attempt(join(ROOT, ".ci/publish"), [folder.cwd, tag], { env });
	const lines = folder
		.read("~/log")
		.matchAll(new RegExp(`^publish (.+) --provenance=${!isByHand} --access public --tag \\w+$`, "gm"));
	return { ...result, published: Array.from(lines, ([, path]) => basename(path)) };
}

test("the main package goes last, and a second run passes over what is there", async () => {
	const [existing, ...rest] = PLATFORM_PACKAGES;
	const { code, published } = await publish({ existing });
	assert.equal(code, 0);
	assert.deepEqual(published, [...rest, "pi-belay"].map(tarballOf));
});

test("by hand, it asks for no provenance, which only a workflow can give", async () => {
	assert.deepEqual((await publish({ isByHand: true })).published, [...PLATFORM_PACKAGES, "pi-belay"].map(tarballOf));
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

test("the workflows all build with one pinned Rust", () => {
	const folder = join(ROOT, ".github/workflows");
	const pinOf = (name) => /RUSTUP_TOOLCHAIN: (.*)/.exec(readFileSync(join(folder, name), "utf8"))?.[1];
	assert.match([...new Set(readdirSync(folder).map(pinOf))].join(), /^\d+\.\d+\.\d+$/);
});

test("Cargo is told not to strip on macOS, and only there", async () => {
	const stripOn = async (platform) => {
		const code = `Object.defineProperty(process, "platform", { value: "${platform}" });
			import("./scripts/build-native.mjs").then(() => console.log(process.env.CARGO_PROFILE_RELEASE_STRIP));`;
		return (await attempt(process.execPath, ["-e", code], { cwd: ROOT })).stdout.trim();
	};
	assert.deepEqual([await stripOn("darwin"), await stripOn("linux")], ["none", "undefined"]);
});
