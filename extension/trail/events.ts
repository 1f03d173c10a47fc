import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Install } from "./find.js";
import { HOOKS, type HookEvent } from "./protocol.js";

const ALL = Object.keys(HOOKS) as HookEvent[];
/** Every release has these. Code that does not name them keeps its hooks elsewhere. */
const OLDEST: HookEvent[] = ["session-start", "post-edit"];

/**
 * The hooks that `install` may have: those that its hook code names. Trail answers any other with silence, but only
 * after it has loaded. In doubt it is all of them, since some are guards.
 */
export async function hooksOf({ root }: Install): Promise<HookEvent[]> {
	const folder = join(root, "dist/claude");
	try {
		const scripts = (await readdir(folder, { recursive: true })).filter((name) => /\.[cm]?js$/.test(name));
		const texts = [...scripts, ...(await Promise.all(scripts.map((name) => readFile(join(folder, name), "utf8"))))];
		const named = ALL.filter((event) => texts.some((text) => text.includes(event)));
		return OLDEST.every((event) => named.includes(event)) ? named : ALL;
	} catch {
		return ALL;
	}
}
