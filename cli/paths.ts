import { statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

/** The value of `--cwd`, as an absolute path. */
export function folderFrom(given: string): string {
	if (!statSync(given, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`${given} is not a folder`);
	return resolve(given);
}

/** `path` as Pi reads it in a setting or a variable: from `base`, or from the home after `~`. */
export function expand(path: string, base: string): string {
	if (path.startsWith("file://")) return fileURLToPath(path);
	return resolve(base, path.replace(/^~(?=$|[\\/])/, homedir));
}

/** `text` with `~` for the home at the start of each path. */
export function abbreviate(text: string): string {
	const home = homedir() + sep;
	const abbreviated = (match: string, at: number) => (/^$|[\s"(]/.test(text.charAt(at - 1)) ? `~${sep}` : match);
	return text.replaceAll(home, abbreviated);
}
