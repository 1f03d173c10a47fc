import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { printable } from "./text.js";

/** The one place that writes to Pi's footer. Each feature has a part of Belay's entry. */
export class Status {
	readonly #parts = new Map<string, string>();

	/** Shows `text` as the part of `feature`, or removes that part. */
	set(ctx: ExtensionContext, feature: string, text: string | undefined): void {
		if (this.#parts.get(feature) === text) return;
		if (text === undefined) this.#parts.delete(feature);
		else this.#parts.set(feature, text);
		this.show(ctx);
	}

	/** In a terminal the entry is always there, to show that Belay is on. */
	show(ctx: ExtensionContext): void {
		// By name, so that no part moves about, and a narrow terminal cuts Trail's long one first.
		const parts = [...this.#parts.keys()].sort().map((name) => printable(this.#parts.get(name) ?? ""));
		const text = ctx.mode === "tui" ? ctx.ui.theme.fg("dim", ["belay", ...parts].join(" · ")) : parts.join(" · ");
		ctx.ui.setStatus("belay", text || undefined);
	}
}
