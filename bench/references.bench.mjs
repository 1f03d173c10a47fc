// The bounded read, beside the same checks written with fs/promises.
import { constants, truncateSync } from "node:fs";
import { open, realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scratch } from "../__test__/support/scratch.mjs";
import { readBounded } from "../index.js";
import { microseconds, percentile, table } from "./support.mjs";

const ROUNDS = 3000;
const [MAX_BYTES, MAX_LINES] = [51_200, 2000];

async function readWithNode({ root, path }) {
	const [realRoot, real] = await Promise.all([realpath(root), realpath(join(root, path))]);
	if (!real.startsWith(realRoot + sep)) throw new Error("escaping");
	const file = await open(real, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
	try {
		const [before, named] = await Promise.all([file.stat(), stat(real)]);
		if (!before.isFile() || before.ino !== named.ino) throw new Error("missing");
		if (before.size > MAX_BYTES) throw new Error("oversized");
		const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(before.size), 0, before.size, 0);
		const after = await file.stat();
		if (bytesRead !== after.size || after.ctimeMs !== before.ctimeMs) throw new Error("changed");
		const text = new TextDecoder("utf-8", { fatal: true }).decode(buffer);
		let lines = 0;
		for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
		if (lines > MAX_LINES) throw new Error("oversized");
		return text;
	} finally {
		await file.close();
	}
}

const text = `${"a".repeat(63)}\n`.repeat(800);
const project = scratch({ "docs/full.md": text, "docs/over.md": `${text}a`, "docs/sparse.md": "" });
truncateSync(project.path("docs/sparse.md"), 10e9);
// A file that has only just been written is read twice.
await sleep(50);

const cases = [
	["Read 50 KiB", "docs/full.md", text],
	["Refuse 50 KiB and a byte", "docs/over.md", "oversized"],
	["Refuse a 10 GB sparse file", "docs/sparse.md", "oversized"],
];
const trials = cases.map((row) => [readBounded, readWithNode].map((read) => ({ row, read, samples: [] })));
// In turns, so that a slow moment of the machine falls on all alike.
for (let round = 0; round < ROUNDS; round++) {
	for (const { row, read, samples } of trials.flat()) {
		const [name, path, expected] = row;
		let result;
		const attempt = async () => {
			result = await read({ root: project.cwd, path }).catch((error) => error.code ?? error.message);
		};
		samples.push(await microseconds(attempt));
		if (result !== expected) throw new Error(`${name}: ${read.name} gave another result`);
	}
}
const figures = ({ samples }) => [percentile(samples, 0.5), percentile(samples, 0.99)];
table(`Microseconds a call, over ${ROUNDS} calls`, [
	["", "readBounded, median", "p99", "fs/promises, median", "p99"],
	...trials.map((pair) => [pair[0].row[0], ...pair.flatMap(figures)]),
]);
