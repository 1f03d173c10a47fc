// What confinement adds to one command, beside a bare walk of the same project.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { confinementAbility } from "../dist/extension/host/confinement.js";
import { run } from "../index.js";
import { microseconds, percentile, table } from "./support.mjs";

const FILES_PER_FOLDER = 20;

/** A Node project in git, with output that is already built, and three secrets at different depths. */
function project(files) {
	const cwd = mkdtempSync(join(tmpdir(), "belay-bench-"));
	for (let folder = 0; folder < files / FILES_PER_FOLDER; folder++) {
		const path = join(cwd, "src", `area-${folder % 10}`, `part-${folder % 100}`, `module-${folder}`);
		mkdirSync(path, { recursive: true });
		for (let file = 0; file < FILES_PER_FOLDER; file++) writeFileSync(join(path, `file-${file}.js`), "");
	}
	writeFileSync(join(cwd, "package.json"), "{}");
	execFileSync("sh", ["-c", "git init -q && git add . && mkdir dist node_modules"], { cwd });
	for (const folder of [".", "src/area-1", "src/area-2/part-2/module-2"]) writeFileSync(join(cwd, folder, ".env"), "");
	return cwd;
}

function walk(top) {
	for (const pending = [top]; pending.length > 0; ) {
		const folder = pending.pop();
		for (const entry of readdirSync(folder, { withFileTypes: true })) {
			if (entry.isDirectory()) pending.push(`${folder}/${entry.name}`);
		}
	}
}

async function measure(files) {
	const cwd = project(files);
	const ways = [
		() => run({ program: "/bin/true", cwd }),
		() => run({ program: "/bin/true", cwd, confine: true }),
		() => walk(cwd),
		() => run({ program: "find", args: [".", "-false"], cwd }),
	].map((work) => ({ work, times: [] }));
	for (let round = 0; round < 21; round++) for (const { work, times } of ways) times.push(await microseconds(work));
	rmSync(cwd, { recursive: true });
	const [plain, confined, node, find] = ways.map(({ times }) => percentile(times, 0.5) / 1000);
	return [`${files}`, confined - plain, node, find - plain, 5 + 1.5 * Math.min(node, find - plain)];
}

const ability = await confinementAbility();
if (ability.level === "none") console.log(`Skipped: ${ability.reason}.`);
else {
	table(`Median ms, at the level "${ability.level}"`, [
		["Files", "Confinement adds", "Walk in Node", "Walk by find", "5 + 1.5 × the faster walk"],
		await measure(10_000),
		await measure(100_000),
	]);
}
