import { basename } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Session } from "../host/session.js";
import { duration, textOf } from "../host/text.js";
import { notification } from "./sequence.js";

const LONG_RUN_MS = 30_000;
/** Someone who pressed a key this lately is taken to be looking. */
const PRESENCE_MS = 6000;
/** A run that ends in a dialog is one piece of news. */
const GATHER_MS = 200;

/** Tells the person of a dialog or of a long run's end, unless a key shows that they have seen it. */
export function notifyWhenAway({ pi, values: { tui } }: Session, ctx: ExtensionContext): void {
	const title = `Pi in ${basename(ctx.cwd)}`;
	let pressedAt = Number.NEGATIVE_INFINITY;
	let pending: NodeJS.Timeout | undefined;
	const cancel = () => clearTimeout(pending);
	const announce = (body: string) => {
		cancel();
		const send = () => process.stdout.write(notification(title, body, process.env));
		pending = setTimeout(send, Math.max(pressedAt + PRESENCE_MS - Date.now(), GATHER_MS)).unref();
	};
	ctx.ui.onTerminalInput((data) => {
		// The terminal also reports its focus, its colours and the mouse.
		if (tui.isKeyRelease(data) || (data.startsWith("\x1b") && tui.parseKey(data) === undefined)) return undefined;
		pressedAt = Date.now();
		return void cancel();
	});
	pi.on("session_shutdown", cancel);

	let isAsking = false;
	pi.on("ui_prompt_start", (event) => {
		isAsking = true;
		announce(stripVTControlCharacters(event.title ?? "Waiting for your answer"));
	});
	pi.on("ui_prompt_end", () => {
		isAsking = false;
		cancel();
	});

	let startedAt: number | undefined;
	let last = { verb: "Finished", words: "" };
	pi.on("agent_start", () => {
		startedAt ??= Date.now();
	});
	pi.on("message_end", ({ message }) => {
		if (message.role !== "assistant") return;
		const hasFailed = message.stopReason === "error";
		last = { verb: hasFailed ? "Failed" : "Finished", words: message.errorMessage ?? textOf(message.content) };
	});
	pi.on("agent_settled", ({ aborted }) => {
		const took = Date.now() - (startedAt ?? Date.now());
		startedAt = undefined;
		if (took >= LONG_RUN_MS && !aborted && !isAsking) announce(`${last.verb} after ${duration(took)}. ${last.words}`);
	});
}
