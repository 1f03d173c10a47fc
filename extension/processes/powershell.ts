import { basename } from "node:path";

/** Otherwise output comes in the console's code page. */
const IN_UTF8 = "try { [Console]::OutputEncoding = [Text.Encoding]::UTF8 } catch {}";
/** Version 5.1 takes a program's redirected stderr for a failure, whatever the program's exit code. */
const ONLY_STDERR = `$LASTEXITCODE -eq 0 -and "$($Error[0].FullyQualifiedErrorId)".StartsWith('NativeCommandError')`;

/** `command` with what Pi's own `powershell` tool puts around it. */
export function forPowerShell(shell: string, command: string): string {
	// A closing backtick, or a closing pipe without the semicolon, would run on into the next line.
	const needsStatus = basename(shell).toLowerCase() === "powershell.exe" && !command.endsWith("`");
	return [IN_UTF8, command, ...(needsStatus ? [";", `exit [int]!($? -or (${ONLY_STDERR}))`] : [])].join("\n");
}
