export type { Category, Policy, PolicyOptions, ToolCall, Verdict } from "./dist/extension/api/policy.js";
export { loadPolicy } from "./dist/extension/api/policy.js";
