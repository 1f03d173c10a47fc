import type { Readable } from "node:stream";
import { clearAbandonedLock } from "./lock.js";
import type { Trail } from "./trail.js";

/** How much of each output is kept. */
const MAX_OUTPUT = 1 << 20;

interface Options {
	timeoutMs: number;
	signal?: AbortSignal;
	onStderr?: (text: string) => void;
}

/** Runs Trail's command line at the graph's root. Any exit code resolves; a timeout or a cancellation throws. */
export function runTrail(trail: Trail, args: string[], options: Options) {
	return trail.own(run(trail, args, options));
}

async function run({ session, install, repository, closing }: Trail, args: string[], options: Options) {
	const [program, ...first] = install.command;
	const signal = AbortSignal.any([closing, ...(options.signal ? [options.signal] : [])]);
	const child = await session.processes.spawn({
		program,
		args: [...first, ...args],
		cwd: repository.root,
		env: { ...process.env, TRAIL_INVOKED_AS: install.name, NO_COLOR: "1" },
		timeoutMs: options.timeoutMs,
		signal,
	});
	child.stdin.end();
	const [stdout, stderr, { exitCode, timedOut }] = await Promise.all([
		collect(child.stdout),
		collect(child.stderr, options.onStderr),
		child.exited,
	]);
	if (!timedOut && !signal.aborted) return { exitCode, stdout, stderr };
	await child.end();
	// A query that was refreshing held the sync's lock (Graft's src/graph/refresh.ts:110).
	if (!args.includes("--no-refresh")) clearAbandonedLock(repository.stateFolder, [child.pid]);
	throw new Error(timedOut ? `Trail gave no answer in ${options.timeoutMs / 1000} s.` : "Cancelled.");
}

async function collect(stream: Readable, onText?: (text: string) => void): Promise<string> {
	let kept = "";
	for await (const text of stream.setEncoding("utf8")) {
		onText?.(text);
		if (kept.length < MAX_OUTPUT) kept += text;
	}
	return kept;
}
