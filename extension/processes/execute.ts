import { existsSync } from "node:fs";
import { constants } from "node:os";
import type { BashOperations } from "@earendil-works/pi-coding-agent";
import { newLogPath } from "../host/logs.js";
import { invoke, type ShellConfig } from "../host/shell-program.js";
import { Tree, type TreeOptions } from "../host/tree.js";

const MAX_TIMEOUT_SECONDS = 2_147_483.647;

type Options = Omit<Parameters<BashOperations["exec"]>[2], "onData"> &
	Pick<TreeOptions, "graceMs" | "keep" | "confinement"> & {
		cwd: string;
		onData(data: Buffer, isStderr: boolean): void;
	};

/** Does what Pi's local shell operations do, supervised. The errors are those that Pi's tool expects or gives. */
export async function execute(
	shell: ShellConfig,
	command: string,
	{ onData, timeout, env, ...options }: Options,
	own: (tree: Tree) => void,
): Promise<{ exitCode: number }> {
	if (timeout !== undefined && !(Number.isFinite(timeout) && timeout > 0)) {
		throw new Error("Invalid timeout: must be a finite number of seconds");
	}
	if ((timeout ?? 0) > MAX_TIMEOUT_SECONDS)
		throw new Error(`Invalid timeout: maximum is ${MAX_TIMEOUT_SECONDS} seconds`);
	if (options.signal?.aborted) throw new Error("aborted");
	if (!existsSync(options.cwd)) {
		throw new Error(`Working directory does not exist: ${options.cwd}\nCannot execute bash commands.`);
	}
	let deliver: typeof onData | undefined = onData;
	const { stdin, ...invocation } = invoke(shell, command, env);
	const tree = new Tree({
		...options,
		...invocation,
		log: newLogPath(),
		hasStdin: stdin !== undefined,
		timeoutMs: timeout && Math.max(1, timeout * 1000),
		onOutput(data, isStderr) {
			deliver?.(data, isStderr);
			return true;
		},
	});
	own(tree);
	if (stdin !== undefined) {
		void tree.write(Buffer.from(stdin));
		tree.closeStdin();
	}
	const { exitCode, signal, timedOut } = await tree.exited;
	// An adopted tree would otherwise hold on to all that Pi collected.
	deliver = undefined;
	if (options.signal?.aborted) throw new Error("aborted");
	if (timedOut) throw new Error(`timeout:${timeout}`);
	return { exitCode: exitCode ?? 128 + (constants.signals[signal as NodeJS.Signals] ?? 0) };
}
