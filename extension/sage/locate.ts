import { basename, join, resolve } from "node:path";
import { isProgram, searchPath } from "../host/programs.js";

/** Where the program `name` is, found without starting it. */
export function locate(name: string): string | undefined {
	const folders = searchPath(process.env);
	const files = basename(name) === name ? folders.map((folder) => join(folder, name)) : [resolve(name)];
	const endings = process.platform === "win32" ? [".exe", ""] : [""];
	return files.flatMap((file) => endings.map((ending) => file + ending)).find(isProgram);
}
