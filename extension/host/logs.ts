// The logs in which keepers hold the end of what background programs print.
import { closeSync, constants, fstatSync, openSync, readdirSync, readSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const NAME = /^belay-(\d+)-[0-9a-f]{8}\.log$/;
const END_BYTES = 16 * 1024;

export const newLogPath = (): string => join(tmpdir(), `belay-${process.pid}-${crypto.randomUUID().slice(0, 8)}.log`);

/** The text at the end of a log, which is empty if the log has gone. */
export function readEnd(log: string): string {
	let file: number | undefined;
	try {
		// A command may have put a link or a FIFO in its place.
		file = openSync(log, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
		const end = Buffer.alloc(END_BYTES);
		return end.toString("utf8", 0, readSync(file, end, 0, END_BYTES, Math.max(fstatSync(file).size - END_BYTES, 0)));
	} catch {
		return "";
	} finally {
		if (file !== undefined) closeSync(file);
	}
}

export function removeLog(log: string | undefined): void {
	try {
		if (log) rmSync(log);
	} catch {
		// It was never made, has gone already, or is another user's.
	}
}

/** A keeper removes its log when Pi is killed, but the log of a program that had ended has no keeper. */
export function removeOrphanedLogs(): void {
	for (const name of namesIn(tmpdir())) {
		const owner = NAME.exec(name)?.[1];
		if (owner && !isAlive(Number(owner))) removeLog(join(tmpdir(), name));
	}
}

function namesIn(folder: string): string[] {
	try {
		return readdirSync(folder);
	} catch {
		return [];
	}
}

function isAlive(pid: number): boolean {
	try {
		return process.kill(pid, 0);
	} catch (error) {
		return (error as NodeJS.ErrnoException).code !== "ESRCH";
	}
}
