import type { Session } from "./session.js";
import type { ProcessOptions } from "./tree.js";

/** Where Pi's runner for Git Bash looks for the command. */
const COMMAND_VARIABLE = "PI_BASH_COMMAND";

export type ShellConfig = ReturnType<Session["values"]["agent"]["getShellConfig"]>;

/** The shell that Pi's own tool would start. */
export function shellOf({ pi, values: { agent } }: Session): ShellConfig {
	const { shellPath } = pi.getSettings();
	return agent.getShellConfig(shellPath && agent.SettingsManager.inMemory({ shellPath }).getShellPath());
}

/** How `command` reaches the shell. Git Bash takes it in a variable, and WSL's launcher as input. */
export function invoke(
	{ shell, args, commandTransport = "argv" }: ShellConfig,
	command: string,
	env: ProcessOptions["env"] = process.env,
): ProcessOptions & { stdin?: string } {
	if (commandTransport === "env") return { program: shell, args, env: { ...env, [COMMAND_VARIABLE]: command } };
	if (commandTransport === "stdin") return { program: shell, args, env, stdin: command };
	return { program: shell, args: [...args, command], env };
}
