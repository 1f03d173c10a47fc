import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** The oldest Pi that Belay is tested with. */
export const OLDEST_PI = "0.99.1";
export const UPDATE_PI = "Update Pi, or remove pi-belay.";

export const isOlderThanOldest = (version: string): boolean =>
	version.localeCompare(OLDEST_PI, "en", { numeric: true }) < 0;

/** Throws in a Pi that can run no command through Belay. The version cannot tell: a fork or a host may give its own. */
export function requireUsablePi(pi: Partial<ExtensionAPI>, version: string): void {
	if (pi.getSettings) return;
	const message = `Belay needs Pi ${OLDEST_PI} or later, and this is ${version}. ${UPDATE_PI}`;
	throw Object.assign(new Error(message), { code: "BELAY_OLD_PI" });
}
