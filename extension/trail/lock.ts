import { randomUUID } from "node:crypto";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readObject } from "./find.js";

/**
 * Clears the lock and the `syncing` flag that a killed process of ours has left. Until that lock is five minutes old,
 * every query would wait and then answer from old data (Graft's src/util/state.ts:22 and 151).
 *
 * A sync's lock names the hook that started it, which may have exited (Graft's src/claude/hooks.ts:210), so only `pids`
 * can tell ours from another agent's. A query's lock names the query itself, and sets no flag.
 */
export function clearAbandonedLock(stateFolder: string, pids: number[]): void {
	const lockFile = join(stateFolder, ".sync.lock");
	const { pid } = readObject(lockFile);
	if (typeof pid !== "number") return;
	const statsFile = join(stateFolder, "stats.json");
	const stats = readObject(statsFile);
	if (!pids.includes(pid) && (stats.syncing || isAlive(pid))) return;
	if (stats.syncing) {
		// A repository may have left a link at any name that can be foreseen.
		const draft = `${statsFile}.${randomUUID()}.tmp`;
		writeFileSync(draft, JSON.stringify({ ...stats, syncing: false }, null, 2), { flag: "wx" });
		renameSync(draft, statsFile);
	}
	rmSync(lockFile, { force: true });
}

function isAlive(pid: number): boolean {
	try {
		return process.kill(pid, 0);
	} catch (error) {
		return (error as NodeJS.ErrnoException).code !== "ESRCH";
	}
}
