import { existsSync } from "node:fs";
import { constants } from "node:os";
import type { BashOperations } from "@earendil-works/pi-coding-agent";
import type { Session } from "../host/session.js";
import { Tree, type TreeOptions } from "../host/tree.js";

const MAX_TIMEOUT_SECONDS = 2_147_483.647;
/** Where Pi's runner for Git Bash looks for the command. */
const COMMAND_VARIABLE = "PI_BASH_COMMAND";

type ShellConfig = ReturnType<Session["values"]["agent"]["getShellConfig"]>;
type Options = Parameters<BashOperations["exec"]>[2] &
	Pick<TreeOptions, "graceMs" | "keep" | "confinement"> & { cwd: string };

/** The shell that Pi's own tool would start. */
export function shellOf({ pi, values: { agent } }: Session): ShellConfig {
	const { shellPath } = pi.getSettings();
	return agent.getShellConfig(shellPath && agent.SettingsManager.inMemory({ shellPath }).getShellPath());
}

/** Does what Pi's local shell operations do, supervised. The errors are those that Pi's tool expects or gives. */
export async function execute(
	{ shell, args, commandTransport = "argv" }: ShellConfig,
	command: string,
	{ onData, timeout, env = process.env, ...options }: Options,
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
	const tree = new Tree({
		...options,
		program: shell,
		args: commandTransport === "argv" ? [...args, command] : args,
		env: commandTransport === "env" ? { ...env, [COMMAND_VARIABLE]: command } : env,
		hasStdin: commandTransport === "stdin",
		timeoutMs: timeout && Math.max(1, timeout * 1000),
		onOutput(data) {
			deliver?.(data);
			return true;
		},
	});
	own(tree);
	if (commandTransport === "stdin") {
		void tree.write(Buffer.from(command));
		tree.closeStdin();
	}
	const { exitCode, signal, timedOut } = await tree.exited;
	// An adopted tree would otherwise hold on to all that Pi collected.
	deliver = undefined;
	if (options.signal?.aborted) throw new Error("aborted");
	if (timedOut) throw new Error(`timeout:${timeout}`);
	return { exitCode: exitCode ?? 128 + (constants.signals[signal as NodeJS.Signals] ?? 0) };
}
