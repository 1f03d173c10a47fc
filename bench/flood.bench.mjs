// A command that floods the real Pi with output, with Belay and without. It reads /proc, so it needs Linux.
import { readFileSync, rmSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { bash } from "../__test__/support/model.mjs";
import { launch } from "../__test__/support/pi.mjs";
import { ROOT, scratch } from "../__test__/support/scratch.mjs";
import { microseconds, percentile, table } from "./support.mjs";

const ROUNDS = Number(process.env.ROUNDS ?? 7);
const FLOOD_MS = 1000;
const MEGABYTES = 500;
const LINE = "compiling one more file of this project, and saying so at some length";
const setups = [
	{ name: "Stock Pi", extensions: [] },
	{ name: "Belay", extensions: [ROOT] },
].map((setup) => ({ ...setup, project: scratch(), aborts: [], times: [], peaks: [] }));

/** Has Pi run `command`, and gives what `measure` finds from the call's start. */
async function during({ project, extensions }, command, measure) {
	const { child, exited, output } = await launch(
		project,
		["--mode", "rpc"],
		{ extensions, script: [bash(command)] },
		"pipe",
	);
	const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
	const next = (type) =>
		new Promise((resolve, reject) => {
			let tail = "";
			child.stdout.on("data", (text) => {
				if ((tail + text).includes(`"type":"${type}"`)) resolve();
				tail = text.slice(-50);
			});
			exited.then(() => reject(new Error(`Pi ended before ${type}: ${output.stderr}`)), reject);
		});
	const [started, ended] = [next("tool_execution_update"), next("tool_execution_end")];
	send({ type: "prompt", message: "go" });
	await started;
	await measure({ send, ended, pid: child.pid });
	child.stdin.end();
	await exited;
	// Pi keeps the whole output there.
	rmSync(project.path("~/tmp"), { recursive: true });
	return output.stdout;
}

// The setups take turns, so that both see the same load.
for (let round = 0; round < ROUNDS; round++) {
	for (const setup of setups) {
		const aborted = await during(setup, "yes", async ({ send, ended }) => {
			await setTimeout(FLOOD_MS);
			send({ type: "abort" });
			setup.aborts.push((await microseconds(() => ended)) / 1000);
		});
		const poured = await during(setup, `yes ${LINE} | head -c ${MEGABYTES}000000`, async ({ ended, pid }) => {
			setup.times.push((await microseconds(() => ended)) / 1000);
			setup.peaks.push((/^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] * 1024) / 1e6);
		});
		if (!aborted.includes("Command aborted") || !poured.includes(`"totalBytes":${MEGABYTES}000000`)) {
			throw new Error(`${setup.name} did not take the flood.`);
		}
	}
}

const median = (samples) => percentile(samples, 0.5);
table(`Medians of ${ROUNDS} rounds`, [
	["", "Abort during `yes`, ms", `${MEGABYTES} MB of output, ms`, "Peak memory meanwhile, MB", "Times stock"],
	...setups.map(({ name, aborts, times, peaks }) => [
		name,
		...[aborts, times, peaks].map(median),
		(median(peaks) / median(setups[0].peaks)).toFixed(2),
	]),
]);
