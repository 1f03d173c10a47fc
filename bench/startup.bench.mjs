// What loading Belay costs the real Pi, beside bare Pi and an extension of one line. It reads /proc, so it needs Linux.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { launch } from "../__test__/support/pi.mjs";
import { eventually, ROOT, scratch } from "../__test__/support/scratch.mjs";
import { percentile, table } from "./support.mjs";

const ROUNDS = Number(process.env.ROUNDS ?? 60);
const IDLE_SECONDS = 15;
/** V8 shrinks its heap once, at a time of its choosing, with or without Belay. So the quietest spell counts. */
const IDLE_SPELLS = 4;

const FILES = {
	"package.json": { scripts: { test: "node --test" } },
	"src/app.js": "export const answer = 42;\n",
	"~/one-line.ts": "export default (pi: any) => pi.on('tool_call', () => undefined);\n",
};
const setups = Object.entries({
	"Bare Pi": () => [],
	"A one-line extension": (project) => [project.path("~/one-line.ts")],
	Belay: () => [ROOT],
}).map(([name, extensionsOf]) => {
	const project = scratch(FILES);
	project.git("add", ".");
	project.git("commit", "-qm", "Start");
	return { name, project, extensions: extensionsOf(project) };
});

const field = (file, name) => Number(readFileSync(file, "utf8").match(new RegExp(`^${name}:\\s*(\\d+)`, "m"))[1]);
const megabytes = (pid) => (field(`/proc/${pid}/status`, "VmRSS") * 1024) / 1e6;

/** The processor time of all threads, and how often one was put on a core. */
function activity(pid) {
	const threads = readdirSync(`/proc/${pid}/task`).map((id) =>
		readFileSync(`/proc/${pid}/task/${id}/schedstat`, "utf8").split(" ").map(Number),
	);
	const sum = (index) => threads.reduce((total, thread) => total + thread[index], 0);
	return { cpuMs: sum(0) / 1e6, wakeUps: sum(2) };
}

async function toFirstRequest({ project, extensions }) {
	let sample;
	const note = () => {
		sample = { ms: performance.now() - start, megabytes: megabytes(child.pid), ...activity(child.pid) };
		return { text: "done" };
	};
	const { child, exited, output } = await launch(project, ["-p"], {
		extensions,
		sharesCaches: false,
		script: [note],
		args: ["go"],
	});
	const start = performance.now();
	await exited;
	if (!sample || output.stderr) throw new Error(`Pi did not start cleanly: ${output.stderr}`);
	return sample;
}

/** The setups take turns, so that all see the same load. */
async function compare(title, rounds, before = () => {}) {
	const samples = setups.map(() => []);
	for (let round = -2; round < rounds; round++) {
		for (const [index, setup] of setups.entries()) {
			before(setup.project);
			const sample = await toFirstRequest(setup);
			if (round >= 0) samples[index].push(sample);
		}
	}
	const median = (index, key) =>
		percentile(
			samples[index].map((sample) => sample[key]),
			0.5,
		);
	const row = ({ name }, index) => [
		name,
		median(index, "ms"),
		(median(index, "ms") / median(0, "ms")).toFixed(2),
		median(index, "cpuMs"),
		median(index, "megabytes"),
	];
	table(title, [["", "Median ms", "Ratio", "CPU ms", "RSS MB"], ...setups.map(row)]);
}

async function idle({ name, project, extensions }) {
	const script = [{ tool: "bash", args: { command: "ls" } }];
	const { child, output, exited } = await launch(project, ["--mode", "rpc"], { extensions, script }, "pipe");
	child.stdin.write(`${JSON.stringify({ type: "prompt", message: "go" })}\n`);
	await eventually(() => output.stdout.includes("agent_settled"));
	const spells = [];
	while (spells.length < IDLE_SPELLS) {
		const before = activity(child.pid);
		await setTimeout(IDLE_SECONDS * 1000);
		const after = activity(child.pid);
		spells.push({ cpuMs: after.cpuMs - before.cpuMs, wakeUps: after.wakeUps - before.wakeUps });
	}
	// The first spell holds the turn's aftermath, in which threads end and so leave the sums.
	const [quietest] = spells.slice(1).sort((one, other) => one.wakeUps - other.wakeUps);
	const row = [name, quietest.cpuMs, `${quietest.wakeUps}`, megabytes(child.pid)];
	child.stdin.end();
	await exited;
	return row;
}

await compare("From spawn to the first model request, warm", ROUNDS);
await compare("With the caches in TMPDIR emptied", Math.ceil(ROUNDS / 3), (project) =>
	rmSync(project.path("~/tmp"), { recursive: true, force: true }),
);
table(`Idle for ${IDLE_SECONDS} s, after a turn with one command`, [
	["", "CPU ms", "Wake-ups", "RSS MB"],
	...(await Promise.all(setups.map(idle))),
]);
