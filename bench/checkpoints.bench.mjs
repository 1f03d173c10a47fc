// Checkpoints beside checkpoint-pi. Each is called as its own extension calls it.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { stripTypeScriptTypes } from "node:module";
import { SCRIPT, sessionIn, storesOf } from "../__test__/support/checkpoints.mjs";
import { repositoryOf } from "./repository.mjs";
import { microseconds, percentile, table } from "./support.mjs";

const SAMPLES = 7;
const FILE = "p0/m0/f0.ts";
const source = readFileSync(new URL(import.meta.resolve("checkpoint-pi/checkpoint-core.ts")), "utf8");
const peer = await import(`data:text/javascript,${encodeURIComponent(stripTypeScriptTypes(source))}`);

/** `du` counts a file with several names once, under the first folder that has it. */
const newMegabytes = (project) =>
	Number(
		execFileSync("du", ["-sk", project.path(".git"), storesOf(project)], { encoding: "utf8" }).match(/\n(\d+)/)[1],
	) / 1024;

async function measure(count) {
	const project = await repositoryOf(count);
	const original = project.read(FILE);
	const times = Object.fromEntries(
		["The first checkpoint", "A checkpoint", "Restoring one file"].map((it) => [it, [[], []]]),
	);
	const [first, later, restoring] = Object.values(times);
	const timed = async (samples, work) => {
		let result;
		const time = await microseconds(async () => {
			result = await work();
		});
		samples.push(time / 1000);
		return result;
	};
	const mustBeBack = () => {
		if (project.read(FILE) !== original) throw new Error("The file was not restored.");
	};
	let disk;
	for (let sample = 0; sample < SAMPLES; sample++) {
		rmSync(storesOf(project), { recursive: true, force: true });
		// A new stamp, so that no cached index helps.
		execFileSync("touch", [project.path(".git/index")]);
		const { store, begin } = await sessionIn(project);
		const end = await timed(first[0], () => begin(SCRIPT));
		disk = newMegabytes(project);
		project.write(FILE, `// ${sample}\n`);
		await timed(later[0], end);
		await timed(restoring[0], async () => store.restore(await store.planUndo({ paths: [] }, false)));
		mustBeBack();
		await store.close();

		project.git("status");
		const take = (name) => peer.createCheckpoint(project.cwd, `${name}-${sample}`, 0, "bench");
		const start = await timed(first[1], () => take("start"));
		project.write(FILE, `// ${sample}\n`);
		await timed(later[1], () => take("changed"));
		await timed(restoring[1], () => take("safety").then(() => peer.restoreCheckpoint(project.cwd, start)));
		mustBeBack();
		project.git("status");
	}
	const rows = Object.entries(times).map(([name, both]) => {
		const [ours, theirs] = both.map((samples) => percentile(samples, 0.5));
		return [name, ours, theirs, theirs / ours];
	});
	const title = `${count.toLocaleString("en")} files, median milliseconds of ${SAMPLES}. Belay's first checkpoint takes ${disk.toFixed(1)} MB`;
	table(title, [["", "Belay", "checkpoint-pi", "Times faster"], ...rows]);
}

for (const count of [10_000, 100_000]) await measure(count);
