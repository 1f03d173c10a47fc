// Runs the `belay` command in a scratch project.
import { execFile } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { ROOT } from "./scratch.mjs";

export const BELAY = join(ROOT, "dist/cli/belay.js");
/** Node and Pi, and no Sage or Trail of this machine's. */
export const OWN_PATH = [join(ROOT, "node_modules/.bin"), dirname(process.execPath)].join(delimiter);
export const PATH = [OWN_PATH, process.env.PATH].join(delimiter);

/** Runs `program` to its end, whatever its exit status. */
export function execute(project, program, args, { env, cwd = project.cwd, input = "" } = {}) {
	const options = { cwd, env: { PATH, HOME: project.home, ...env }, timeout: 120_000 };
	return new Promise((resolve) => {
		const child = execFile(program, args, options, (_, stdout, stderr) =>
			resolve({ status: child.exitCode, stdout, stderr }),
		);
		child.stdin.on("error", () => {}).end(input);
	});
}

export const belay = (project, args, { bin = BELAY, ...options } = {}) =>
	execute(project, process.execPath, [bin, ...args], options);

/** The doctor's exit status, with each topic's findings and, under `codes`, each as `status code`. */
export async function doctor(project, { args = [], ...options } = {}) {
	const { status, stdout, stderr } = await belay(project, ["doctor", "--json", ...args], options);
	if (stderr) throw new Error(stderr);
	const { findings } = JSON.parse(stdout);
	const on = (topic) => findings.filter((finding) => finding.topic === topic);
	return { status, on, codes: (topic) => on(topic).map(({ status, code }) => `${status} ${code}`) };
}
