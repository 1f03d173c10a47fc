import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { printable } from "./text.js";

type Level = "info" | "warning" | "error";

/** Messages for the person: in Pi's interface, or on stderr when there is none. */
export class Notices {
	readonly #said = new Set<string>();
	readonly #isMuted: () => boolean;

	constructor(isMuted: () => boolean) {
		this.#isMuted = isMuted;
	}

	say(ctx: ExtensionContext, message: string, level: Level = "warning"): void {
		if (this.#isMuted()) return;
		const text = printable(message);
		if (hasUI(ctx)) ctx.ui.notify(`Belay: ${text}`, level);
		else process.stderr.write(`belay: ${text.replaceAll("\n", " ")}\n`);
	}

	/** Says `message` unless this session has heard it. */
	once(ctx: ExtensionContext, message: string, level: Level = "warning"): void {
		if (this.#said.has(message)) return;
		this.#said.add(message);
		this.say(ctx, message, level);
	}

	/** Shows the several lines that a command was asked for. A terminal gets each in its colour, if they have any. */
	show(ctx: ExtensionContext, lines: string[], colourOf?: (line: string, index: number) => ThemeColor): void {
		const paint = (line: string, index: number) =>
			colourOf && ctx.mode === "tui" ? ctx.ui.theme.fg(colourOf(line, index), line) : line;
		const text = lines.map(printable).map(paint).join("\n");
		if (hasUI(ctx)) ctx.ui.notify(text, "info");
		else process.stderr.write(`${text}\n`);
	}
}

/** Work in the background may outlast its session, whose context then throws. */
function hasUI(ctx: ExtensionContext): boolean {
	try {
		return ctx.hasUI;
	} catch {
		return false;
	}
}
