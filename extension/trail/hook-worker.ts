// Runs one of Trail's hooks. Usage: node hook-worker.js <hooks.js> <state folder>
//
// Stdin is the event's name on a line, then the hook's JSON. Stdout is the hook's own, with this worker's reports
// between NULs, which JSON never holds.
import childProcess from "node:child_process";
import { readSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { pathToFileURL } from "node:url";
import { clearAbandonedLock } from "./lock.js";

const [hooksFile = "", stateFolder = ""] = process.argv.slice(2);
const report = (what: string) => process.stdout.write(`\0${what}\0`);

/**
 * Trail detaches its sync and exits (Graft's src/claude/hooks.ts:212). Here such a child stays in the worker's tree, and
 * the worker lives as long as it does, so whatever ends the one ends the other.
 */
function adoptDetachedChildren(): void {
	const spawn = childProcess.spawn as (...args: unknown[]) => childProcess.ChildProcess;
	const adopting = (...args: unknown[]) => {
		const options = args.at(-1) as childProcess.SpawnOptions;
		if (!options?.detached) return spawn(...args);
		const child = spawn(...args.slice(0, -1), { ...options, detached: false });
		if (child.pid === undefined) return child;
		const pids = [process.pid, child.pid];
		child.unref = () => {};
		report(`adopted ${child.pid}`);
		if (args.flat().some((word) => /sync-run\.js$/.test(String(word)))) {
			// If Pi is killed, nobody else is left to clear the lock.
			process.on("SIGTERM", () => child.kill("SIGKILL"));
			child.once("exit", () => clearAbandonedLock(stateFolder, pids));
		}
		return child;
	};
	Object.assign(childProcess, { spawn: adopting });
	syncBuiltinESMExports();
}

/** A byte at a time, since the hook reads the rest of stdin itself (Graft's src/claude/hooks.ts:24). */
function readEventName(): string {
	const byte = Buffer.alloc(1);
	let name = "";
	while (readSync(0, byte) === 1 && byte.toString() !== "\n") name += byte.toString();
	return name;
}

adoptDetachedChildren();
const hooks: { main(event: string): unknown } = await import(pathToFileURL(hooksFile).href);
report("ready");
const event = readEventName();
if (event !== "") await hooks.main(event);
report("done");
