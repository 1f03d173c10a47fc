import { mkdirSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { scratch } from "../__test__/support/scratch.mjs";

const FILES_IN_A_FOLDER = 20;

/** A clean, packed repository of `count` files of 2 KB, 20 to a folder. */
export async function repositoryOf(count, under) {
	const project = scratch({ ".gitignore": "node_modules/\n*.tmp\n" }, under);
	for (let folder = 0; folder < count / FILES_IN_A_FOLDER; folder++) {
		const path = project.path(`p${folder % 50}/m${Math.floor(folder / 50)}`);
		mkdirSync(path, { recursive: true });
		for (let file = 0; file < FILES_IN_A_FOLDER; file++) {
			writeFileSync(`${path}/f${file}.ts`, `export const value = "${folder} ${file}";\n`.repeat(64).slice(0, 2048));
		}
	}
	// Otherwise git would doubt its index, and read the files again.
	await sleep(1100);
	for (const setting of ["user.name test", "user.email test@example.com", "gc.auto 0"])
		project.git("config", ...setting.split(" "));
	// Straight into a pack.
	project.git("-c", "core.bigFileThreshold=1", "add", "-A");
	project.git("commit", "-qm", "Start");
	project.git("repack", "-adq");
	return project;
}
