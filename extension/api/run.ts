import { resolve } from "node:path";
import { supervisionLevel as levelHere, loadPolicy, type Policy } from "#native";
import { type Allowances, planConfinement } from "../host/confinement.js";
import { type RunOptions as PlainOptions, type RunResult as PlainResult, runToEnd } from "../host/run.js";
import { type Known, warnOfUnknown } from "./options.js";

export interface RunResult extends PlainResult {
	/** With `sandbox`, the hooks, settings and policy files that changed all the same, if any did. */
	protectedChanges?: string[];
}

export interface RunOptions extends PlainOptions {
	/**
	 * Confines the tree as a restricted mode's shell is, by the policy of `cwd` and with any more that this allows.
	 * The tree then ends with its first command. Where the system cannot confine, the call rejects and nothing runs.
	 */
	confine?: boolean | Allowances;
	/**
	 * Runs the tree in the sandbox, by the policy of `cwd` and with any more that this allows. Where the system has none,
	 * the call rejects and nothing runs. `confine` is stricter, and comes first.
	 */
	sandbox?: boolean | Omit<Allowances, "ports">;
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
	sandbox: true,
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
	const { confine, sandbox, ...options } = given;
	const allowed = confine || sandbox;
	if (!allowed) return runToEnd(options);
	if (typeof confine === "object") warnOfUnknown("run's confine", confine, ALLOWANCES);
	const cwd = resolve(options.cwd ?? ".");
	const { HOME, TMPDIR, BELAY_POLICY, PI_CODING_AGENT_DIR } = process.env;
	const key = JSON.stringify([cwd, HOME, TMPDIR, BELAY_POLICY, PI_CODING_AGENT_DIR]);
	if (latest?.key !== key) latest = { key, policy: loadPolicy({ cwd }) };
	const profile = confine ? "review" : "work";
	const plan = await planConfinement(await latest.policy, profile, options.env, allowed === true ? {} : allowed);
	const result = await runToEnd({ ...options, confinement: plan.encoded });
	const protectedChanges = confine ? [] : await plan.changes();
	return protectedChanges.length > 0 ? { ...result, protectedChanges } : result;
}
