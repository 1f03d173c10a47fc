import { Readable, Writable } from "node:stream";
import { type Exit, type ProcessOptions, Tree } from "./tree.js";

/** A running command, on real pipes. */
export interface Spawned {
	pid: number;
	/** A write that the command can no longer read fails with EPIPE, which needs no listener. */
	stdin: Writable;
	/** Read or `resume()` both outputs: a full pipe makes the command wait. */
	stdout: Readable;
	stderr: Readable;
	/** Once the first command is over and both outputs hold all that they will. Cancelling resolves it too. */
	exited: Promise<Exit>;
	/** Ends the whole tree, and resolves once it is reaped. */
	end(): Promise<void>;
	/** Lets Node exit while the command runs. The tree ends when it does. */
	unref(): void;
}

/** Starts a command with streams. `own` is handed its tree. Rejects if it cannot start. */
export async function spawnStreaming(options: ProcessOptions, own?: (tree: Tree) => void): Promise<Spawned> {
	const output = (isStderr: boolean) => {
		let owed = 0;
		const repay = () => {
			for (; owed > 0; owed--) tree.resume(isStderr);
		};
		const stream = new Readable({ read: repay }).once("close", repay);
		const take = (data: Buffer) => {
			const wantsMore = stream.destroyed || stream.push(data);
			if (!wantsMore) owed++;
			return wantsMore;
		};
		return { stream, take };
	};
	const [stdout, stderr] = [output(false), output(true)];
	const tree = new Tree({
		...options,
		hasStdin: true,
		onOutput: (data, isStderr) => (isStderr ? stderr : stdout).take(data),
	});
	own?.(tree);
	const stdin = new Writable({
		write(data: Buffer, _, done) {
			const brokenPipe = () => Object.assign(new Error(`${options.program} has closed its input.`), { code: "EPIPE" });
			void tree.write(data).then((wentIn) => done(wentIn ? null : brokenPipe()));
		},
		destroy(error, done) {
			tree.closeStdin();
			done(error);
		},
	}).on("error", () => {});
	const finish = () => {
		for (const { stream } of [stdout, stderr]) stream.push(null);
	};
	tree.exited.then(finish, finish);
	return {
		pid: await tree.started,
		stdin,
		stdout: stdout.stream,
		stderr: stderr.stream,
		exited: tree.exited,
		end: () => tree.end(),
		unref: () => tree.unref(),
	};
}
