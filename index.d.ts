export type {
	ChangeSelection,
	CheckpointOptions,
	Checkpoints,
	PromptLog,
	Restoration,
	RestoreOptions,
} from "./dist/extension/api/checkpoints.js";
export { openCheckpoints } from "./dist/extension/api/checkpoints.js";
export type { GloveChannel, GloveSettings, WalletStatus } from "./dist/extension/api/glove.js";
export { openGloveChannel } from "./dist/extension/api/glove.js";
export type { Category, Policy, PolicyOptions, ToolCall, Verdict } from "./dist/extension/api/policy.js";
export { loadPolicy } from "./dist/extension/api/policy.js";
export type { ReadError, ReadOptions } from "./dist/extension/api/read.js";
export { readBounded } from "./dist/extension/api/read.js";
export type { RunOptions, RunResult } from "./dist/extension/api/run.js";
export { run, supervisionLevel } from "./dist/extension/api/run.js";
