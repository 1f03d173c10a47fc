import { accessSync, constants, statSync } from "node:fs";
import { basename, delimiter, isAbsolute, join, resolve } from "node:path";

/** Where the program `name` is, found without starting it. A relative entry of `PATH` would let a project supply it. */
export function locate(name: string): string | undefined {
	const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
	const files = basename(name) === name ? folders.map((folder) => join(folder, name)) : [resolve(name)];
	const endings = process.platform === "win32" ? [".exe", ""] : [""];
	return files.flatMap((file) => endings.map((ending) => file + ending)).find(isProgram);
}

/** Every start of Pi waits for this, and a rejected promise for each folder would cost more than the look. */
function isProgram(file: string): boolean {
	try {
		if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
		accessSync(file, constants.X_OK);
		return true;
	} catch {
		return false;
	}
}
