export { loadPolicy } from "./dist/extension/api/policy.js";
export { run, supervisionLevel } from "./dist/extension/api/run.js";
