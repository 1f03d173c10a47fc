import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";

export const readJson = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined);
export const script = () => readJson(join(homedir(), "stand-in.json")) ?? {};
export const log = (entry) =>
	appendFileSync(join(homedir(), "stand-in.jsonl"), `${JSON.stringify({ ...entry, pid: process.pid })}\n`);

export function writeJson(file, value) {
	mkdirSync(dirname(file), { recursive: true });
	writeFileSync(`${file}.${process.pid}`, JSON.stringify(value));
	renameSync(`${file}.${process.pid}`, file);
}

export const mapFolder = (root) => join(root, existsSync(join(root, ".trail")) ? ".trail/cache" : "graft");
export const wiringFile = (root) => join(mapFolder(root), ".graph/wiring.json");
export const stateFile = (root, name) => join(mapFolder(root), ".cache", name);
export const patch = (file, change) => writeJson(file, { ...readJson(file), ...change });

/** Waits for as long as the test keeps `~/hold-<name>`. */
export async function hold(name) {
	while (existsSync(join(homedir(), `hold-${name}`))) await setTimeout(20);
}
