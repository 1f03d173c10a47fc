import { constants } from "node:buffer";
import { type Exit, type ProcessOptions, Tree, type TreeOptions } from "./tree.js";

const DEFAULT_MAX_OUTPUT_BYTES = 16 * 1024 * 1024;

export interface RunOptions extends ProcessOptions {
	/** Its whole input. By default, none. */
	stdin?: string | Uint8Array;
	/** How much of each output is kept, from its start. The command runs on past it. By default, 16 MiB. */
	maxOutputBytes?: number;
}

/** What Belay's own work may ask for besides. */
export interface OwnRunOptions extends RunOptions {
	/** Takes each piece of output as it comes. The result then holds none. */
	onData?(data: Buffer, isStderr: boolean): void;
	/** Ends what the command leaves running. */
	leavesNothing?: boolean;
}

export interface RunResult extends Exit {
	stdout: string;
	stderr: string;
}

/** Runs a command and collects its output. `own` is handed its tree. */
export async function runToEnd(
	options: OwnRunOptions & Pick<TreeOptions, "confinement">,
	own?: (tree: Tree) => void,
): Promise<RunResult> {
	const { stdin, onData, maxOutputBytes = DEFAULT_MAX_OUTPUT_BYTES } = options;
	const input = typeof stdin === "string" ? Buffer.from(stdin) : stdin;
	if (input !== undefined && !(input instanceof Uint8Array)) throw new TypeError("`stdin` must be text or bytes.");
	const stdout: Buffer[] = [];
	const stderr: Buffer[] = [];
	const tree = new Tree({
		...options,
		hasStdin: input !== undefined,
		maxOutputBytes: onData ? undefined : Math.min(maxOutputBytes, constants.MAX_STRING_LENGTH),
		onOutput(data, isStderr) {
			if (onData) onData(data, isStderr);
			else (isStderr ? stderr : stdout).push(data);
			return true;
		},
	});
	own?.(tree);
	if (input) {
		void tree.write(input);
		tree.closeStdin();
	}
	const exit = await tree.exited;
	if (options.leavesNothing || options.signal?.aborted) await tree.end();
	options.signal?.throwIfAborted();
	const text = (pieces: Buffer[]) => {
		// Emptied, since an adopted tree holds on to its listener.
		const bytes = Buffer.concat(pieces.splice(0));
		// As a stream, it leaves out a character that the cap has cut in two.
		return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes, { stream: exit.truncated });
	};
	return { ...exit, stdout: text(stdout), stderr: text(stderr) };
}
