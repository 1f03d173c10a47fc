import { resolve } from "node:path";
import { supervisionLevel as levelHere, loadPolicy, type Policy } from "#native";
import { type Allowances, planConfinement } from "../host/confinement.js";
import { type RunOptions as PlainOptions, type RunResult, runToEnd } from "../host/run.js";
import { type Known, warnOfUnknown } from "./options.js";

export type { RunResult };

export interface RunOptions extends PlainOptions {
	/**
	 * Confines the tree as a restricted mode's shell is, by the policy of `cwd` and with any more that this allows.
	 * The tree then ends with its first command. Where the system cannot confine, the call rejects and nothing runs.
	 */
	confine?: boolean | Allowances;
}

const OPTIONS: Known<RunOptions> = {
	program: true,
	args: true,
	cwd: true,
	env: true,
	stdin: true,
	timeoutMs: true,
	graceMs: true,
	maxOutputBytes: true,
	signal: true,
	confine: true,
};
const ALLOWANCES: Known<Allowances> = { writable: true, readable: true, variables: true, ports: true };

/** A policy follows its files, so one serves every run in the same place. */
let latest: { key: string; policy: Promise<Policy> } | undefined;

/**
 * How this system holds a command's tree together.
 * - `subreaper` (Linux) and `job` (Windows): no descendant can leave.
 * - `group` (macOS, and Linux under an emulator): the command's session, and the descendants that were seen before they left it.
 */
export const supervisionLevel = levelHere() as "subreaper" | "group" | "job";

/**
 * Runs a program, and owns all that it starts. What it leaves running ends when this process does.
 *
 * Any exit code resolves, and so does a timeout. It rejects if the program cannot start, and with the signal's reason
 * once a cancelled tree has ended.
 */
export async function run(given: RunOptions): Promise<RunResult> {
	warnOfUnknown("run", given, OPTIONS);
	const { confine, ...options } = given;
	if (!confine) return runToEnd(options);
	if (typeof confine === "object") warnOfUnknown("run's confine", confine, ALLOWANCES);
	const cwd = resolve(options.cwd ?? ".");
	const { HOME, TMPDIR, BELAY_POLICY, PI_CODING_AGENT_DIR } = process.env;
	const key = JSON.stringify([cwd, HOME, TMPDIR, BELAY_POLICY, PI_CODING_AGENT_DIR]);
	if (latest?.key !== key) latest = { key, policy: loadPolicy({ cwd }) };
	const plan = await planConfinement(await latest.policy, options.env, confine === true ? {} : confine);
	return runToEnd({ ...options, confinement: plan.encoded });
}
