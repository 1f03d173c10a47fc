import { oneLine, printable } from "../../extension/host/text.js";
import type { Started } from "../../extension/run/protocol.js";
import { clock, painterFor } from "./terminal.js";

const REDRAW_MS = 1000;
/** CI services end a job that stays silent. */
const SIGN_OF_LIFE_MS = 60_000;
const MAX_LINE_CHARS = 400;
const ERASE = "\r\x1b[K";
/** A line that wrapped could not be erased. Wide characters would wrap it, and so would the echo of Ctrl-C at its end. */
const unwrapped = (text: string) => `\x1b[?7l${text}\x1b[?7h\r`;

/** On stderr: a line for each step and, on a terminal, a last one that keeps time. */
export class Progress {
	readonly #began = performance.now();
	readonly #isLive = process.stderr.isTTY && process.env.TERM !== "dumb";
	readonly #paint = painterFor(process.stderr);
	readonly #timer = setInterval(() => this.#tick(), REDRAW_MS).unref();
	#current = { text: "starting Pi", since: 0 };
	#lastLine = 0;

	get elapsedMs(): number {
		return performance.now() - this.#began;
	}

	start({ model, isSandboxed }: Started): void {
		this.note(`Pi works with ${model ?? "its model"}, ${isSandboxed ? "in the sandbox" : "with no sandbox"}`);
	}

	step(text: string): void {
		this.#current = { text, since: this.elapsedMs };
		this.note(text);
	}

	wait(): void {
		this.#current = { text: "waiting for the model", since: this.elapsedMs };
		this.#tick();
	}

	note(text: string): void {
		this.#lastLine = this.elapsedMs;
		const line = this.#paint("dim", this.#line(text));
		process.stderr.write(this.#isLive ? `${ERASE}${line}\n` : `${line}\n`);
		this.#tick();
	}

	end(): void {
		clearInterval(this.#timer);
		if (this.#isLive) process.stderr.write(ERASE);
	}

	#tick(): void {
		const text = `(${clock(this.elapsedMs - this.#current.since)}) ${this.#current.text}`;
		if (this.#isLive) process.stderr.write(ERASE + unwrapped(this.#paint("cyan", this.#line(text))));
		else if (this.elapsedMs - this.#lastLine > SIGN_OF_LIFE_MS) this.note(`still at it ${text}`);
	}

	#line(text: string): string {
		const width = (this.#isLive && process.stderr.columns) || MAX_LINE_CHARS;
		return `${clock(this.elapsedMs).padStart(6)}  ${printable(oneLine(text, Math.max(width - 10, 20)))}`;
	}
}
