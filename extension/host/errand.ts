import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

/** Names the socket of the `belay run` that started this Pi. Once a session has taken that, it holds `TAKEN`. */
export const RUN_VARIABLE = "BELAY_RUN";
export const TAKEN = "taken";

/** How the id of a call starts, if it is a check that Belay runs itself. */
export const OWN_CHECK = "verify-";

/** What `belay run` asks of the session that it started. */
export interface Errand {
	/** Whether the checks are the project's own, were named with `--check`, or are not wanted. */
	checks: "found" | "named" | "none";
	/** Whether commands really run in the sandbox. It is known by the time that the conditions are tried. */
	isSandboxed: boolean;
	/** Fires on a timeout or Ctrl-C. */
	signal: AbortSignal;
	/** Adds a condition for starting. It gives what stands in the way, if anything. */
	require(obstacle: (ctx: ExtensionContext) => Promise<string | undefined>): void;
	/** Tells the person what happens now. */
	step(text: string): void;
	/** Hands over what verification found. */
	conclude(verdict: object): void;
}
