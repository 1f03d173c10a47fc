// Installs what is missing, then builds the addon, its keeper and the TypeScript.
//   --dist PLATFORM   builds the binaries of that platform's published package
//   --installed       leaves node_modules as it is
import { statSync } from "node:fs";
import { parseArgs } from "node:util";
import { buildForPublishing, buildForThisMachine } from "./build-native.mjs";
import { ROOT } from "./run.mjs";
import { hasBuildTools, installBuildTools, requireCompilers } from "./toolchain.mjs";

const { dist, installed } = parseArgs({ options: { dist: { type: "string" }, installed: { type: "boolean" } } }).values;
process.chdir(ROOT);
requireCompilers();

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isStale = changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json");
if (!installed && (isStale || !hasBuildTools())) installBuildTools(ROOT);

if (dist === undefined) buildForThisMachine();
else buildForPublishing(dist);

await import("./compile.mjs");
