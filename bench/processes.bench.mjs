// The supervisor beside Node's own child_process.spawn.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Processes } from "../dist/extension/host/processes.js";
import { run } from "../index.js";
import { microseconds, percentile, table } from "./support.mjs";

const [WARM_UP, ROUNDS] = [30, 300];
const CONTROL_MICROSECONDS = 250;
const GIGABYTE = { program: "head", args: ["-c", "1000000000", "/dev/zero"] };
const megabytes = () => process.memoryUsage.rss() / 1e6;
const sized = (name) => `${name}, ${megabytes().toFixed(0)} MB`;
setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

const STARTERS = {
	"child_process.spawn": () => {
		const child = spawn("/bin/true", { stdio: ["ignore", "pipe", "pipe"] });
		return once(child, "close");
	},
	run: () => run({ program: "/bin/true" }),
};

/** Takes turns, so that both see the same load. */
async function spawnToExit() {
	const samples = Object.entries(STARTERS).map(([name, start]) => ({ name, start, times: [] }));
	for (let round = -WARM_UP; round < ROUNDS; round++) {
		for (const { start, times } of samples) {
			const time = await microseconds(start);
			if (round >= 0) times.push(time);
		}
	}
	return samples.map(({ name, times }) => [
		sized(name),
		percentile(times, 0.5),
		percentile(times, 0.99),
		(percentile(times, 0.5) / percentile(samples[0].times, 0.5)).toFixed(2),
	]);
}

/** Holds the event loop for a known time, twice. What is measured beyond that is the machine's doing. */
async function control() {
	const spin = () => {
		const until = performance.now() + CONTROL_MICROSECONDS / 1000;
		while (performance.now() < until);
	};
	spin();
	await setTimeout(2);
	spin();
}

/** The event loop is held by the call, and then by the turns that take its events. Those count as one hold. */
async function longestHold(start) {
	const calledAt = performance.now();
	const ended = start();
	const callMs = performance.now() - calledAt;
	const loop = performance.eventLoopUtilization();
	await ended;
	return Math.max(callMs, performance.eventLoopUtilization(loop).active) * 1000;
}

/** These do not take turns: after Node's fork, the next code to run pays a page fault for every page that it writes. */
async function holds() {
	const rows = [];
	for (const [name, start] of Object.entries({ ...STARTERS, [`A spin of ${CONTROL_MICROSECONDS} µs`]: control })) {
		const longest = [];
		for (let round = -WARM_UP; round < ROUNDS; round++) {
			const time = await longestHold(start);
			if (round >= 0) longest.push(time);
		}
		const tooLong = longest.filter((time) => time >= 1000).length;
		rows.push([sized(name), ...[0.5, 0.99, 1].map((fraction) => percentile(longest, fraction)), `${tooLong}`]);
	}
	return rows;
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
	for (let round = 0; round < 9; round++) for (const { work, results } of ways) results.push(await pour(work));
	const column = (results, index) => results.map((result) => result[index]);
	return ways.map(({ name, results }) => [name, percentile(column(results, 0), 0.5), Math.max(...column(results, 1))]);
}

/** What brings Node to 400 MB. The cost of its fork depends on which it is. */
const BALLASTS = {
	"a Buffer": () => Buffer.alloc((400 - megabytes()) * 1e6, 1),
	"JavaScript objects": () => {
		const batches = [];
		while (megabytes() < 400) batches.push(Array.from({ length: 10_000 }, (_, index) => ({ index })));
		return batches;
	},
};

// Freed memory is slow to leave a process, so each ballast gets a new one.
const kind = process.argv[2];
if (kind) globalThis.ballast = BALLASTS[kind]();
const filled = kind ? `, in a Node filled with ${kind}` : "";
table(`Spawn to exit of /bin/true${filled}, in µs`, [["", "p50", "p99", "p50 ratio"], ...(await spawnToExit())]);
table(`The longest hold of the event loop in each of ${ROUNDS} runs${filled}, in µs`, [
	["", "p50", "p99", "max", "Runs over 1 ms"],
	...(await holds()),
]);
if (!kind) {
	table("1 GB of output", [["", "MB/s", "RSS rise, MB"], ...(await throughput())]);
	for (const name of Object.keys(BALLASTS))
		execFileSync(process.execPath, [import.meta.filename, name], { stdio: "inherit" });
}
