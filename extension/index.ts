// The only file that Pi transpiles, and the only one that imports Pi's values. It must never throw: after a failed
// reload, or under the SDK, Pi would carry on without a gate.
import { createRequire } from "node:module";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import * as agent from "@earendil-works/pi-coding-agent";
import * as tui from "@earendil-works/pi-tui";
import type * as Features from "./features.js";

const COMPILED_FEATURES = "../dist/extension/bundle/features.js";
const WITH_OWN_REMEDY: unknown[] = ["BELAY_NO_ADDON", "BELAY_OLD_PI"];
const FIND_COPIES = "belay:find-copies";

export default async function belay(pi: ExtensionAPI): Promise<void> {
	try {
		if (process.env.BELAY_RUN && isSecondCopy(pi)) return;
		// An `import()` would go through Pi's loader, which takes longer.
		const features: typeof Features = createRequire(import.meta.url)(COMPILED_FEATURES);
		await features.install(pi, { agent, tui });
	} catch (error) {
		blockEverything(pi, error);
	}
}

/** `belay run` loads its own Belay first, whether Pi has one or not. Two would clash, so a later one stands aside. */
function isSecondCopy(pi: ExtensionAPI): boolean {
	pi.events.on(FIND_COPIES, (copies) => void (copies as string[]).push(import.meta.url));
	const copies: string[] = [];
	pi.events.emit(FIND_COPIES, copies);
	return copies.length > 1 && copies[0] !== import.meta.url;
}

function blockEverything(pi: ExtensionAPI, error: unknown): void {
	const cause = String(error instanceof Error ? error.message : error).split(/\n|\. /)[0];
	const hasOwnRemedy = error instanceof Error && "code" in error && WITH_OWN_REMEDY.includes(error.code);
	const reason = hasOwnRemedy
		? `Belay could not load, so it blocks every tool call. ${error.message}`
		: `Belay could not load, so it blocks every tool call (${cause}). ` +
			"To mend it, reinstall pi-belay, or run `npm run build` in its checkout, and restart Pi.";
	pi.on("session_start", (_, ctx) => ctx.ui.notify(reason, "error"));
	pi.on("tool_call", (_, ctx) => {
		if (!ctx.hasUI) process.stderr.write(`${reason}\n`);
		return { block: true, reason };
	});
}
