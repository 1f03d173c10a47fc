// A process that is killed half way: `call HOME SEED` in a call of random changes, or `undo HOME` and `redo HOME`,
// which print a line as they start.
import { join } from "node:path";
import { sessionIn } from "./checkpoints.mjs";
import { changeMany, randomFrom } from "./random-tree.mjs";

const [what, home, seed] = process.argv.slice(2);
const cwd = join(home, "shop");
const { store, begin } = await sessionIn({ home, cwd });
if (what === "call") {
	const random = randomFrom(Number(seed));
	await begin();
	changeMany(cwd, random, 1 + random(12));
	process.kill(process.pid, "SIGKILL");
}
const plan = await (what === "undo" ? store.planUndo({ paths: [] }, false) : store.planRedo(false));
console.log("starting");
await store.restore(plan);
