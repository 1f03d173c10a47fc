import { SUPERVISION_LEVEL } from "#native";
import { type RunOptions, type RunResult, runToEnd } from "../host/run.js";

export type { RunOptions, RunResult };

/**
 * How this system holds a command's tree together.
 * - `subreaper` (Linux) and `job` (Windows): no descendant can leave.
 * - `group` (macOS): the command's session, and the descendants that were seen before they left it.
 */
export const supervisionLevel = SUPERVISION_LEVEL as "subreaper" | "group" | "job";

/**
 * Runs a program, and owns all that it starts. What it leaves running ends when this process does.
 *
 * Any exit code resolves, and so does a timeout. It rejects if the program cannot start, and with the signal's reason
 * once a cancelled tree has ended.
 */
export function run(options: RunOptions): Promise<RunResult> {
	return runToEnd(options);
}
