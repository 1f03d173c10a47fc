// Runs confined commands as an ordinary user, in a Node process of their own.
import { execFile, execFileSync, spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { scratch } from "./scratch.mjs";
import { handOver, reachableRoot, USER } from "./unprivileged.mjs";

/** Compiles a C file of this folder into the project's home. */
export function compile(project, name) {
	const program = project.path(`~/${name}`);
	execFileSync("cc", ["-o", program, join(import.meta.dirname, `${name}.c`)]);
	return program;
}

function askKernel() {
	const project = scratch();
	const program = compile(project, "abilities");
	handOver(project);
	return execFileSync(program, { ...USER, encoding: "utf8" });
}

/** What an ordinary user can get here. If Belay's own probe decided, a broken one would skip its own tests. */
export const systemLevel = process.platform === "linux" ? askKernel() : "none";
/** Tests' `skip` options. */
export const withoutLandlock = systemLevel === "none" && "this system cannot confine";
export const withoutNamespaces = systemLevel !== "full" && "this system gives no namespaces";
/** Each value of BELAY_SANDBOX_LEVEL to test, with its `skip` option: today's kernels, Debian 12's and Ubuntu 24.04's. */
export const LEVELS = [
	["full", withoutNamespaces],
	["basic", withoutLandlock],
	["full:2", withoutNamespaces],
	["basic:2", withoutLandlock],
	["basic:4", withoutLandlock],
];
/** Where a scratch home is as a user's: in nothing that the sandbox opens. */
export const OUTSIDE_TEMP = "/var/tmp";

/** A `skip` option. CI installs the program, so there a missing one fails. */
export const without = (program) =>
	!process.env.CI &&
	spawnSync("sh", ["-c", `command -v ${program}`], USER).status !== 0 &&
	`${program} is not installed`;

/** The words that put a command under one of the filters in seccomp.c. */
export const underFilter = (project, filter) => [compile(project, "seccomp"), filter];

/**
 * Runs bash text in the project through the public `run`. Gives its result with `output`, or `{ error }`.
 *
 * @param {object} [options.confine]  as for `run`
 * @param {object} [options.sandbox]  as for `run`
 * @param {object} [options.env]      more variables, for Node and the command
 * @param {string[]} [options.under]  from `underFilter`
 * @param {object} [options.user]     by default, an ordinary one
 */
export async function confined(project, command, { confine = true, sandbox, env, under = [], user = USER } = {}) {
	const root = reachableRoot();
	const bin = join(root, "node_modules/.bin");
	mkdirSync(project.path("~/tmp"), { recursive: true });
	if (user.uid) handOver(project);
	const options = JSON.stringify({ program: "bash", args: ["-c", command], confine, sandbox, timeoutMs: 200_000 });
	const script = `const { run } = await import(${JSON.stringify(join(root, "index.js"))});
		const result = await run(${options}).catch((error) => ({ error: error.message }));
		(await import("node:fs")).writeSync(1, JSON.stringify(result));`;
	const [program, ...args] = [...under, join(bin, "node"), "--input-type=module", "-e", script];
	const { stdout } = await promisify(execFile)(program, args, {
		...user,
		cwd: project.cwd,
		env: { PATH: `${bin}:${process.env.PATH}`, HOME: project.home, TMPDIR: project.path("~/tmp"), ...env },
	});
	const result = JSON.parse(stdout);
	return { ...result, output: result.error ?? result.stdout + result.stderr };
}
