// What many runs leave behind, beside Node's own child_process. It reads /proc, so it needs Linux.
import { execFile, execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { run } from "../index.js";
import { table } from "./support.mjs";

const [BATCH, BATCHES, AT_A_TIME] = [2000, 5, 50];
const STARTERS = {
	run: (limit) => run({ program: "sleep", args: ["0.01"], ...limit }),
	"child_process.execFile": ({ timeoutMs, signal }) =>
		promisify(execFile)("sleep", ["0.01"], { timeout: timeoutMs, signal }),
};

async function batch(start) {
	let left = BATCH;
	const work = async () => {
		while (left-- > 0) {
			const limit = [{}, { timeoutMs: 1 + (left % 23) }, { signal: AbortSignal.timeout(left % 29) }][left % 3];
			await start(limit).catch(() => {});
		}
	};
	await Promise.all(Array.from({ length: AT_A_TIME }, work));
}

async function row(runs) {
	// V8 keeps a young generation that has grown, until it is idle or pressed. Finalisers run between the two.
	for (let pass = 0; pass < 2; pass++) {
		globalThis.gc({ type: "major", execution: "sync", flavor: "last-resort" });
		await setTimeout(200);
	}
	const { heapUsed, rss } = process.memoryUsage();
	const anonymous = readFileSync("/proc/self/status", "utf8").match(/RssAnon:\s*(\d+)/)[1] * 1024;
	return [`${runs}`, `${readdirSync("/dev/fd").length}`, heapUsed / 1e6, anonymous / 1e6, rss / 1e6];
}

const [, script, name] = process.argv;
if (name === undefined) {
	for (const name of Object.keys(STARTERS)) {
		execFileSync(process.execPath, ["--expose-gc", script, name], { stdio: "inherit" });
	}
} else {
	await STARTERS[name]({});
	const rows = [await row(0)];
	for (let done = 1; done <= BATCHES; done++) {
		await batch(STARTERS[name]);
		rows.push(await row(done * BATCH));
	}
	table(`${name}, ${AT_A_TIME} at a time, with cancels and timeouts`, [
		["After", "Descriptors", "Heap MB", "Anonymous MB", "RSS MB"],
		...rows,
	]);
}
