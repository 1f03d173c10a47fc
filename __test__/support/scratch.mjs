// A throwaway home with a git repository in it.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const POLICY = ".pi/minimax-policy.json";

/** A test's `skip` option. */
export const underWine = process.platform === "win32" && "WINEPREFIX" in process.env && "Wine has no Git for Windows";

const homes = [];
process.on("exit", () => {
	for (const home of homes) rmSync(home, { recursive: true, force: true, maxRetries: 3 });
});

/** Makes the project with `files`: paths from the project or from `~/`, each with its text or a value for JSON. */
export function scratch(files = {}, under = tmpdir()) {
	const home = realpathSync.native(mkdtempSync(join(under, "belay-test-")));
	homes.push(home);
	const cwd = join(home, "shop");
	const path = (name) => (name.startsWith("~/") ? join(home, name.slice(2)) : join(cwd, name));
	const write = (name, content, options) => {
		mkdirSync(dirname(path(name)), { recursive: true });
		const isRaw = typeof content === "string" || Buffer.isBuffer(content);
		writeFileSync(path(name), isRaw ? content : JSON.stringify(content, null, 2), options);
	};
	const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
	const env = { PATH: process.env.PATH, HOME: home };
	const git = (...args) => execFileSync("git", [...identity, ...args], { cwd, env, encoding: "utf8", stdio: "pipe" });
	mkdirSync(cwd);
	if (underWine) for (const name of ["HEAD", "config"]) write(`.git/${name}`, "");
	else git("init", "-q", "-b", "main");
	for (const [name, content] of Object.entries(files)) write(name, content);
	const read = (name) => readFileSync(path(name), "utf8");
	return { home, cwd, path, write, read, git, exists: (name) => existsSync(path(name)) };
}

/** Polls `probe` until it gives something truthy. The limit only keeps a failing test from hanging. */
export async function eventually(probe, describe = () => String(probe), limitMs = 60_000) {
	for (const deadline = Date.now() + limitMs; Date.now() < deadline; ) {
		const value = await probe();
		if (value) return value;
		await new Promise((resolve) => setTimeout(resolve, 25));
	}
	throw new Error(`Gave up waiting for: ${describe()}`);
}
