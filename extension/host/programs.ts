import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute } from "node:path";

/** The folders of `PATH`. A relative one is left out, since it would let a project supply a program. */
export function searchPath(env: NodeJS.ProcessEnv): string[] {
	return (env.PATH ?? "").split(delimiter).filter(isAbsolute);
}

/** Every start of Pi waits for this, and a rejected promise for each folder would cost more than the look. */
export function isProgram(file: string): boolean {
	try {
		if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
		accessSync(file, constants.X_OK);
		return true;
	} catch {
		return false;
	}
}
