import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { KEEPER } from "../host/keeper.js";
import type { CallRecord } from "../host/record.js";
import type { Session } from "../host/session.js";
import { shellOf } from "../host/shell-program.js";
import { vetRewrites } from "./late-rewrites.js";
import { processSettings } from "./settings.js";

/** The wrapped text holds the command twice, and Linux takes 128 KiB in one argument. */
const MAX_WRAPPED_BYTES = 120 * 1024;

const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** Supervises a call of a `bash` tool that is not Belay's, by having its shell start the keeper. */
export async function wrapCall(session: Session, call: CallRecord, ctx: ExtensionContext): Promise<void> {
	const input = call.liveInput;
	if (typeof input.command !== "string") return;
	let command = await session.pipeline.commandOf(call, ctx);
	if (await session.isOn("processes", ctx)) {
		const { timeoutSeconds, graceMs, keep } = await processSettings(session, ctx);
		if (timeoutSeconds) input.timeout ??= timeoutSeconds;
		const options = ["--owner", process.pid, "--grace", graceMs, ...keep.flatMap((name) => ["--keep", name])];
		const inner = [session.pi.getSettings().shellCommandPrefix, command].filter(Boolean).join("\n");
		const line = [KEEPER, ...options, "--", shellOf(session).shell, "-c", inner].map((word) => quote(`${word}`));
		// A tool that runs commands on another host or in a container finds no keeper, and goes on to the command.
		const wrapped = `[ -x ${quote(KEEPER)} ] && exec ${line.join(" ")}\n${command}`;
		const isOff = (why: string) => session.notices.once(ctx, `another extension owns bash, so ${why}.`);
		if (process.platform === "win32") isOff("its commands are not supervised, and may outlive Pi");
		else if (Buffer.byteLength(wrapped) > MAX_WRAPPED_BYTES) isOff("a command this long is not supervised");
		else command = wrapped;
	}
	input.command = command;
	call.isRewritten = true;
	await vetRewrites(session, input as { command: string }, ctx);
}
