// The supervisor beside Node's own child_process.spawn.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Processes } from "../dist/extension/host/processes.js";
import { run } from "../index.js";
import { microseconds, percentile, table } from "./support.mjs";

const ROUNDS = 300;
const GIGABYTE = { program: "head", args: ["-c", "1000000000", "/dev/zero"] };
const megabytes = () => process.memoryUsage.rss() / 1e6;
setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

const STARTERS = {
	"child_process.spawn": () => {
		const child = spawn("/bin/true", { stdio: ["ignore", "pipe", "pipe"] });
		return once(child, "close");
	},
	run: () => run({ program: "/bin/true" }),
};

/** Takes turns, so that both see the same load. "Call" is the longest hold of the event loop, and "busy" all of them. */
async function spawnToExit() {
	const samples = Object.entries(STARTERS).map(([name, start]) => ({ name, start, times: [], busy: [], calls: [] }));
	for (let round = -30; round < ROUNDS; round++) {
		for (const { start, times, busy, calls } of samples) {
			const before = performance.eventLoopUtilization();
			let call;
			const time = await microseconds(() => {
				const begun = performance.now();
				const running = start();
				call = (performance.now() - begun) * 1000;
				return running;
			});
			if (round < 0) continue;
			busy.push(performance.eventLoopUtilization(before).active * 1000);
			times.push(time);
			calls.push(call);
		}
	}
	const row = ({ name, times, busy, calls }) => [
		`${name}, ${megabytes().toFixed(0)} MB`,
		...[
			percentile(times, 0.5),
			percentile(times, 0.99),
			percentile(times, 0.5) / percentile(samples[0].times, 0.5),
		].map((value, index) => value.toFixed(index === 2 ? 2 : 0)),
		...[0.5, 0.99, 1].map((fraction) => percentile(calls, fraction)),
		...[0.5, 0.99].map((fraction) => percentile(busy, fraction)),
	];
	return samples.map(row);
}

/** Gives MB/s, and how far resident memory rose. */
async function pour(work) {
	collectGarbage();
	const before = megabytes();
	let peak = before;
	const watch = setInterval(() => {
		peak = Math.max(peak, megabytes());
	}, 10);
	const time = await microseconds(work);
	clearInterval(watch);
	return [1e9 / time, peak - before];
}

async function consume({ stdout }) {
	let total = 0;
	stdout.on("data", (piece) => {
		total += piece.length;
	});
	await once(stdout, "end");
	if (total !== 1e9) throw new Error(`Only ${total} bytes arrived.`);
}

async function throughput() {
	const ways = Object.entries({
		"child_process.spawn": () => consume(spawn(GIGABYTE.program, GIGABYTE.args)),
		"processes.spawn": async () => consume(await new Processes().spawn(GIGABYTE)),
		"run, capped at 1 MB": () => run({ ...GIGABYTE, maxOutputBytes: 1e6 }),
	}).map(([name, work]) => ({ name, work, results: [] }));
	for (let round = 0; round < 3; round++) for (const { work, results } of ways) results.push(await pour(work));
	const column = (results, index) => results.map((result) => result[index]);
	return ways.map(({ name, results }) => [name, percentile(column(results, 0), 0.5), Math.max(...column(results, 1))]);
}

async function churn() {
	const rows = [];
	for (let batch = 1; batch <= 4; batch++) {
		let left = 2000;
		const work = async () => {
			while (left-- > 0) {
				const limit = [{}, { timeoutMs: 1 + (left % 23) }, { signal: AbortSignal.timeout(left % 29) }][left % 3];
				await run({ program: "sleep", args: ["0.01"], ...limit }).catch(() => {});
			}
		};
		await Promise.all(Array.from({ length: 50 }, work));
		collectGarbage();
		rows.push([
			`${batch * 2000}`,
			`${readdirSync("/dev/fd").length}`,
			process.memoryUsage().heapUsed / 1e6,
			megabytes(),
		]);
	}
	return rows;
}

const small = await spawnToExit();
collectGarbage();
const start = ["0", `${readdirSync("/dev/fd").length}`, process.memoryUsage().heapUsed / 1e6, megabytes()];
table("Runs, 50 at a time, with cancels and timeouts", [
	["After", "Descriptors", "Heap MB", "RSS MB"],
	start,
	...(await churn()),
]);
table("1 GB of output", [["", "MB/s", "RSS rise, MB"], ...(await throughput())]);
globalThis.ballast = Buffer.alloc(Math.max(0, 400 - megabytes()) * 1e6, 1);
table("Spawn to exit of /bin/true, in µs", [
	["", "p50", "p99", "p50 ratio", "Call p50", "p99", "max", "Loop busy p50", "p99"],
	...small,
	...(await spawnToExit()),
]);
