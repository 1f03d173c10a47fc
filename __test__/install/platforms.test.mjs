// The platforms that a release has packages for.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { mapsGlibc, TARGETS } from "../../native/platform.js";
import { MANIFEST, manifestIn } from "../support/install.mjs";
import { ROOT } from "../support/scratch.mjs";

const PLATFORMS = [...TARGETS.keys()];

test("npm/, napi and the loader agree on the platforms and the version", () => {
	assert.deepEqual(MANIFEST.napi.targets, [...TARGETS.values()]);
	assert.deepEqual(
		readdirSync(join(ROOT, "npm"))
			.filter((it) => it !== "README.md")
			.sort(),
		PLATFORMS.toSorted(),
	);
	for (const platform of PLATFORMS) {
		const { name, version, os, cpu, libc, files } = manifestIn(join(ROOT, "npm", platform));
		const [system, processor, abi] = platform.split("-");
		assert.deepEqual([name, version, os, cpu], [`@pi-belay/${platform}`, MANIFEST.version, [system], [processor]]);
		assert.deepEqual(libc, { gnu: ["glibc"], musl: ["musl"] }[abi]);
		assert.ok(files.includes(`belay.${platform}.node`));
		assert.equal(files.includes("belay-keeper"), system !== "win32");
	}
});

test("the loader tells glibc from musl by the libc that is mapped", () => {
	const isGlibc = (path) => mapsGlibc(`7f00-7f01 r-xp 00000000 fe:00 12 ${path}\n`);
	const glibc = ["/usr/lib/x86_64-linux-gnu/libc.so.6", "/usr/lib64/libc-2.28.so", "/usr/lib/libc.so.6 (deleted)"];
	const musl = ["/lib/ld-musl-x86_64.so.1", "/usr/lib/x86_64-linux-musl/libc.so", "/usr/lib/libc.so"];
	assert.deepEqual([...glibc, ...musl].filter(isGlibc), glibc);
});
