import { readdir, readFile, readlink } from "node:fs/promises";
import type { Processes } from "../host/processes.js";

const LISTENING = "0A";
const LSOF_LIMIT_MS = 3000;

/** The TCP ports on which these processes listen, in order. Where that cannot be found out, there are none. */
export async function listeningPorts(pids: number[], processes: Processes): Promise<number[]> {
	if (pids.length === 0 || process.platform === "win32") return [];
	const ports = process.platform === "linux" ? await fromProc(pids) : await fromLsof(pids, processes);
	return [...new Set(ports)].sort((one, other) => one - other);
}

async function fromProc(pids: number[]): Promise<number[]> {
	const sockets = new Set<string>();
	for (const pid of pids) {
		const names = await readdir(`/proc/${pid}/fd`).catch(() => []);
		const targets = await Promise.all(names.map((name) => readlink(`/proc/${pid}/fd/${name}`).catch(() => "")));
		for (const target of targets) sockets.add(target);
	}
	// Pi's own tables, since a port in a network of the tree's own is of no use to the person.
	const tables = await Promise.all(["tcp", "tcp6"].map((it) => readFile(`/proc/net/${it}`, "utf8").catch(() => "")));
	return tables
		.flatMap((table) => table.split("\n"))
		.map((line) => line.trim().split(/\s+/))
		.filter((cells) => cells[3] === LISTENING && sockets.has(`socket:[${cells[9]}]`))
		.map(([, address = ""]) => Number.parseInt(address.slice(-4), 16));
}

export async function fromLsof(pids: number[], processes: Processes): Promise<number[]> {
	const program = process.platform === "darwin" ? "/usr/sbin/lsof" : "lsof";
	const args = ["-nP", "-a", "-p", pids.join(), "-iTCP", "-sTCP:LISTEN", "-Fn"];
	const result = await processes.run({ program, args, cwd: "/", timeoutMs: LSOF_LIMIT_MS }).catch(() => undefined);
	return [...(result?.stdout ?? "").matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => Number(port));
}
