import { dirname, join } from "node:path";
import { ADDON_FILE } from "#native";

/** The program that owns and confines each tree. It comes with the addon, whose protocol it speaks. Windows has none. */
export const KEEPER = join(dirname(ADDON_FILE), "belay-keeper");
