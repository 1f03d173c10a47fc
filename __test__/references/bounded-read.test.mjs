import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { symlinkSync, truncateSync } from "node:fs";
import { posix } from "node:path";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { readBounded } from "../../index.js";
import { readReference } from "../../native/index.js";
import { scratch } from "../support/scratch.mjs";

/** The text, or the code of the refusal. */
const outcome = (root, path, limits) =>
	readBounded({ root, path, ...limits }).catch((error) => {
		assert.ok(!error.message.includes(root));
		return `[${error.code}]`;
	});

/** Runs `step` over and over on another thread, until the test ends. */
async function meanwhile(t, workerData, step) {
	const source = `const fs = require("node:fs"), { parentPort, workerData } = require("node:worker_threads");
		parentPort.postMessage("started"); for (let turn = 0; ; turn++) (${step})(fs, workerData, turn);`;
	const worker = new Worker(source, { eval: true, workerData });
	t.after(() => worker.terminate());
	await once(worker, "message");
}

test("the limits are exact, and a larger file fails whole", async () => {
	const { cwd, path } = scratch({
		full: "a".repeat(51_200),
		over: "a".repeat(51_201),
		lines: "a\r\n".repeat(2000),
		more: `${"\n".repeat(2000)}a`,
		empty: "",
		sparse: "",
	});
	truncateSync(path("sparse"), 10e9);
	assert.equal((await outcome(cwd, "full")).length, 51_200);
	assert.equal(await outcome(cwd, "lines"), "a\r\n".repeat(2000));
	assert.equal(await outcome(cwd, "empty", { maxBytes: 0, maxLines: 0 }), "");
	for (const name of ["over", "more", "sparse"]) assert.equal(await outcome(cwd, name), "[oversized]", name);
	assert.equal((await outcome(cwd, "over", { maxBytes: 60_000 })).length, 51_201);
	for (const maxBytes of [-1, 0.5, 2 ** 32, Number.NaN])
		await assert.rejects(readBounded({ root: cwd, path: "full", maxBytes }), RangeError);
});

test("only regular text files beneath the root are read", async () => {
	const { cwd, path } = scratch({
		"docs/a": "\ufeffinside",
		"~/outside": "outside",
		binary: Buffer.from([0xc3, 0x28]),
		wide: Buffer.from("\ufeffwide", "utf16le"),
	});
	const links = {
		near: "docs/a",
		up: "../outside",
		nowhere: "../gone",
		absolute: path("~/outside"),
		loop: "loop",
		"~/root": cwd,
	};
	for (const [name, target] of Object.entries(links)) symlinkSync(target, path(name));
	execFileSync("mkfifo", [path("fifo")]);
	const expected = {
		inside: ["docs/a", "./docs//a", "near"],
		wide: ["wide"],
		"[escaping]": ["up", "nowhere", "absolute", "../outside", "docs/../docs/a", path("docs/a")],
		"[missing]": ["gone", "docs", "docs/a/b", "fifo", "loop", ""],
		"[malformed]": ["binary", "docs\\a", "a\0", "C:a", "a/".repeat(600)],
	};
	for (const [result, names] of Object.entries(expected)) {
		for (const name of names) assert.equal(await outcome(path("~/root"), name), result, name);
	}
});

test("while a folder is swapped for an escaping link, 10,000 reads never leave the root", async (t) => {
	const { cwd, path } = scratch({ "real/a": "inside", "~/outside/a": "outside" });
	symlinkSync("../outside", path("link"));
	await meanwhile(t, cwd, (fs, root, turn) => {
		const name = `${root}/${turn % 2 ? "real" : "link"}`;
		fs.renameSync(name, `${root}/docs`);
		fs.statSync(`${root}/docs/a`);
		fs.renameSync(`${root}/docs`, name);
	});
	const seen = new Set();
	// It goes on until it has met both states, which shows that the race was run.
	for (let reads = 0; reads < 10_000 || (seen.size < 3 && reads < 200_000); reads += 10) {
		for (const result of await Promise.all(Array.from({ length: 10 }, () => outcome(cwd, "docs/a")))) seen.add(result);
	}
	assert.deepEqual([...seen].sort(), ["[escaping]", "[missing]", "inside"]);
});

test("a file that is rewritten during the read is refused as changed", async (t) => {
	const { cwd, path } = scratch({ a: "a".repeat(4 << 20) });
	await meanwhile(t, path("a"), (fs, file, turn) => fs.writeFileSync(file, String(turn % 10), { flag: "r+" }));
	let result;
	for (let reads = 0; reads < 2000 && result !== "[changed]"; reads++)
		result = await outcome(cwd, "a", { maxBytes: 4 << 20 });
	assert.equal(result.slice(0, 20), "[changed]");
});

test("any path is refused, or reads the file that POSIX normalisation names (seed 7)", async () => {
	const files = ["a.md", "docs/a.md", "docs/docs/a.md", "docs/a.txt", "docs2/a.md", "docs/...md"];
	const { cwd } = scratch(Object.fromEntries(files.map((name) => [name, name])));
	const mounts = [{ prefix: "docs/", directory: "docs", extensions: [".md"] }];
	const parts = [
		"docs",
		"docs",
		"docs",
		"a.md",
		"a.md",
		"a.txt",
		"docs2",
		".",
		"",
		"..",
		"...md",
		"%2e%2e",
		"docs\\a.md",
	];
	let state = 7;
	const below = (count) => {
		state = (state * 48_271) % 2_147_483_647;
		return state % count;
	};
	let reads = 0;
	for (let round = 0; round < 5000; round++) {
		const chosen = Array.from({ length: 1 + below(4) }, () => parts[below(parts.length)]);
		const path = chosen.join("/");
		const normal = posix.normalize(path).replace(/\/$/, "");
		const isPublic = !chosen.includes("..") && files.includes(normal) && /^docs\/.*\.md$/.test(normal);
		const result = await readReference(cwd, mounts, path);
		if (isPublic) assert.deepEqual(result, { path: normal, mount: "docs/", text: normal }, path);
		else assert.ok(result.code, path);
		reads += isPublic;
	}
	assert.ok(reads > 100, `${reads} paths were public`);
});
