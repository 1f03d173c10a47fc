// What the build scripts share. All that they print goes to stderr, since `npm start` and `npm pack` have stdout.
import { spawnSync } from "node:child_process";
import { copyFileSync, renameSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

export function fail(message) {
	console.error(message);
	process.exit(1);
}

/** Runs a shell line in the checkout, and exits if it fails. */
export function run(line, { cwd = ROOT, env } = {}) {
	const { status } = spawnSync(line, { cwd, env: { ...process.env, ...env }, shell: true, stdio: ["ignore", 2, 2] });
	if (status !== 0) process.exit(status ?? 1);
}

/** What a shell line prints, or `undefined` if it fails. */
export function ask(line) {
	const { status, stdout } = spawnSync(line, { cwd: ROOT, shell: true, encoding: "utf8", maxBuffer: Infinity });
	return status === 0 ? stdout.trim() : undefined;
}

/** Copies over a program or library that may be running, and so must be replaced rather than overwritten. */
export function replaceFile(from, to) {
	copyFileSync(from, `${to}.new`);
	renameSync(`${to}.new`, to);
}
