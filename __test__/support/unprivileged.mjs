// Runs things as an ordinary user, even when the tests run as root.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { PI, prepare } from "./pi.mjs";
import { ROOT } from "./scratch.mjs";

const NOBODY = 65534;
export const USER = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};

/** Makes the project's home that user's. */
export function handOver(project) {
	if (USER.uid) execFileSync("chown", ["-R", `${USER.uid}:${USER.gid}`, project.home]);
}

let reachable;

/** This checkout, or a copy of it if it lies where that user may not go, such as root's home. */
export function reachableRoot() {
	if (reachable) return reachable;
	try {
		execFileSync("test", ["-x", PI], USER);
		reachable = ROOT;
	} catch {
		const folder = mkdtempSync(join(tmpdir(), "belay-checkout-"));
		process.on("exit", () => rmSync(folder, { recursive: true }));
		chmodSync(folder, 0o755);
		const filter = (path) => ![join(ROOT, "target"), join(ROOT, ".git")].includes(path);
		reachable = join(folder, basename(ROOT));
		cpSync(ROOT, reachable, { recursive: true, verbatimSymlinks: true, filter });
		chmodSync(reachable, 0o755);
	}
	return reachable;
}

/** The folder of a cargo and a rustc that that user can reach. Root's own are in its home. */
export function reachableRust() {
	const sysroot = execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim();
	if (!USER.uid) return join(sysroot, "bin");
	const copy = mkdtempSync(join(tmpdir(), "belay-rust-"));
	process.on("exit", () => rmSync(copy, { recursive: true }));
	chmodSync(copy, 0o755);
	execFileSync("sh", [
		"-c",
		'cp -rl "$0/bin" "$0/lib" "$1" 2>/dev/null || cp -r "$0/bin" "$0/lib" "$1"',
		sysroot,
		copy,
	]);
	return join(copy, "bin");
}

/** Starts Pi over RPC as that user, for the test `t`. Takes the options of `prepare`. */
export async function unprivilegedPi(t, project, options) {
	const root = reachableRoot();
	const { model, args, env } = await prepare(project, { extensions: [root], ...options });
	handOver(project);
	const bin = join(root, "node_modules/.bin");
	const child = spawn(PI.replace(ROOT, join(root, "/")), ["--mode", "rpc", ...args], {
		...USER,
		cwd: project.cwd,
		env: { ...env, PATH: `${bin}:${env.PATH}` },
	});
	const output = [];
	for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => output.push(text));
	child.stdin.on("error", () => {});
	const exited = once(child, "exit");
	t.after(() => {
		child.kill("SIGKILL");
		model.close();
	});
	return {
		child,
		model,
		exited,
		output: () => output.join(""),
		send: (it) => child.stdin.write(`${JSON.stringify(it)}\n`),
	};
}
