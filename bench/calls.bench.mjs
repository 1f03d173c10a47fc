// What a whole call costs in real Pi, beside stock Pi: from the model's answer to its next request.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { bash } from "../__test__/support/model.mjs";
import { runPi } from "../__test__/support/pi.mjs";
import { POLICY } from "../__test__/support/scratch.mjs";
import { write } from "../__test__/support/verify.mjs";
import { repositoryOf } from "./repository.mjs";
import { microseconds, percentile, table } from "./support.mjs";

const [ROUNDS, SAMPLES] = [3, 7];
const CALLS = {
	write: (at) => write(`new/${at}.ts`, "one\n"),
	edit: (at) => ({ tool: "edit", args: { path: `new/${at}.ts`, edits: [{ oldText: "one", newText: "two" }] } }),
	"20 writes": (at) => Array.from({ length: 20 }, (_, index) => write(`new/${at}-${index}.ts`, "one\n")),
	"A script that writes": (at) => bash(`sh ../script.sh ${at}`),
};

/** Adds each kind's milliseconds to `times`. The first of a kind warms it up. */
async function session(project, extensions, times) {
	const steps = Object.entries(CALLS).flatMap(([kind, make]) =>
		Array.from({ length: SAMPLES + 1 }, (_, at) => [kind, at, make]),
	);
	const moments = [];
	const timed = (step) => () => moments.push(performance.now()) && step;
	const script = [...steps.map(([, at, make]) => make(at)), { text: "done" }].map(timed);
	const { toolResults, stderr } = await runPi(project, { script, extensions });
	if (toolResults.some(({ isError }) => isError) || stderr) throw new Error(`A call failed. ${stderr}`);
	for (const [index, [kind, at]] of steps.entries()) if (at > 0) times[kind].push(moments[index + 1] - moments[index]);
	rmSync(project.path("new"), { recursive: true });
}

async function measure(count) {
	const project = await repositoryOf(count);
	project.write("~/script.sh", 'echo "$1" > new/script.ts');
	project.write(`~/${POLICY}`, { verifyPolicy: { maxRounds: 0 } });
	const [stock, belay] = [0, 1].map(() => Object.fromEntries(Object.keys(CALLS).map((kind) => [kind, []])));
	const statuses = [];
	for (let round = 0; round < ROUNDS; round++) {
		await session(project, [], stock);
		await session(project, undefined, belay);
		for (let sample = 0; sample < SAMPLES; sample++) {
			statuses.push(await microseconds(() => execFileSync("git", ["status", "--porcelain"], { cwd: project.cwd })));
		}
	}
	const status = percentile(statuses, 0.5) / 1000;
	const rows = Object.keys(CALLS).map((kind) => {
		const [theirs, ours] = [stock, belay].map((times) => percentile(times[kind], 0.5));
		return [kind, theirs, ours, (ours / theirs).toFixed(2), ((ours - theirs) / status).toFixed(2)];
	});
	const title = `${count.toLocaleString("en")} files, median milliseconds of ${ROUNDS * SAMPLES}. git status takes ${status.toFixed(0)}`;
	table(title, [["", "Stock Pi", "Belay", "Times stock", "Added, in git statuses"], ...rows]);
}

for (const count of [1000, 100_000]) await measure(count);
