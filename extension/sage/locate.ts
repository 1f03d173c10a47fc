import { access, constants, stat } from "node:fs/promises";
import { basename, delimiter, isAbsolute, join, resolve } from "node:path";

/** Where the program `name` is, found without starting it. A relative entry of `PATH` would let a project supply it. */
export async function locate(name: string): Promise<string | undefined> {
	const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
	const files = basename(name) === name ? folders.map((folder) => join(folder, name)) : [resolve(name)];
	const endings = process.platform === "win32" ? [".exe", ""] : [""];
	const candidates = files.flatMap((file) => endings.map((ending) => file + ending));
	const found = await Promise.all(candidates.map((file) => isProgram(file).catch(() => false)));
	return candidates[found.indexOf(true)];
}

async function isProgram(file: string): Promise<boolean> {
	await access(file, constants.X_OK);
	return (await stat(file)).isFile();
}
