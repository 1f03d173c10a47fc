// Runs the Node tests. `node --test` would take the files in the order of their names, and leave a core idle.
import { globSync } from "node:fs";
import { availableParallelism } from "node:os";
import { run } from "node:test";
import { spec } from "node:test/reporters";

/** These start first, so that none is left running alone at the end. */
const SLOWEST = [
	"cli/doctor-loading",
	"sandbox/in-pi",
	"sdk/sdk",
	"sage/skills",
	"trail/hooks",
	"checkpoints/property",
	"confinement/review",
	"processes/survivors",
	"verify/verify",
	"verify/evidence",
	"verify/telling",
	"workspace/workspace",
];

const first = SLOWEST.map((name) => `__test__/${name}.test.mjs`);
const files = [...new Set([...first, ...globSync("__test__/**/*.test.mjs").sort()])];

// More than the cores, since these tests spend some of their time waiting.
run({ files, concurrency: availableParallelism() + 2 })
	.on("test:summary", ({ success }) => {
		if (!success) process.exitCode = 1;
	})
	.compose(spec)
	.pipe(process.stdout);
