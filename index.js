export { openCheckpoints } from "./dist/extension/api/checkpoints.js";
export { openGloveChannel } from "./dist/extension/api/glove.js";
export { loadPolicy } from "./dist/extension/api/policy.js";
export { readBounded } from "./dist/extension/api/read.js";
export { run, supervisionLevel } from "./dist/extension/api/run.js";
