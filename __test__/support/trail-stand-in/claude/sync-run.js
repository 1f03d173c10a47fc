import { rmSync } from "node:fs";
import { build } from "../graph.js";
import { hold, log, patch, stateFile } from "../state.js";

const root = process.argv[2];
process.on("SIGTERM", () => {});
log({ sync: root });
await hold("sync");
build(root);
patch(stateFile(root, "stats.json"), { dirty: false, syncing: false });
rmSync(stateFile(root, ".sync.lock"));
