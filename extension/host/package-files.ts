import { fileURLToPath } from "node:url";

/** The path of a file that ships with Belay. Compiled or bundled, this module lies three folders down. */
export const packageFile = (path: string): string => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
