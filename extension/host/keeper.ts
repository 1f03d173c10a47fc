import { fileURLToPath } from "node:url";

/** The program that owns and confines each tree. Windows has none. */
export const KEEPER = fileURLToPath(new URL("../../../native/belay-keeper", import.meta.url));
