export { loadPolicy } from "./dist/extension/api/policy.js";
