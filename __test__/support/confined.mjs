// Runs confined commands as an ordinary user, in a Node process of their own.
import { execFile, execFileSync, spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { handOver, reachableRoot, USER } from "./unprivileged.mjs";

const keeper = join(reachableRoot(), "native/belay-keeper");
const level = spawnSync(keeper, ["--probe"], { ...USER, encoding: "utf8" }).stdout?.trim();
/** Tests' `skip` options. */
export const withoutLandlock = !level && "this system cannot confine";
export const withoutNamespaces = level !== "isolated" && "this system gives no namespaces";

/** A `skip` option. CI installs the program, so there a missing one fails. */
export const without = (program) =>
	!process.env.CI &&
	spawnSync("sh", ["-c", `command -v ${program}`], USER).status !== 0 &&
	`${program} is not installed`;

/** The words that put a command under one of the filters in seccomp.c. */
export function underFilter(project, filter) {
	const launcher = project.path("~/seccomp");
	execFileSync("cc", ["-o", launcher, join(import.meta.dirname, "seccomp.c")]);
	return [launcher, filter];
}

/**
 * Runs bash text in the project through the public `run`. Gives its result with `output`, or `{ error }`.
 *
 * @param {object} [options.confine]  as for `run`
 * @param {object} [options.env]      more variables, for Node and the command
 * @param {string[]} [options.under]  from `underFilter`
 * @param {object} [options.user]     by default, an ordinary one
 */
export async function confined(project, command, { confine = true, env, under = [], user = USER } = {}) {
	const root = reachableRoot();
	const bin = join(root, "node_modules/.bin");
	mkdirSync(project.path("~/tmp"), { recursive: true });
	if (user.uid) handOver(project);
	const options = JSON.stringify({ program: "bash", args: ["-c", command], confine, timeoutMs: 100_000 });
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
