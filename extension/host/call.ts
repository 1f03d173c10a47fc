import { setImmediate } from "node:timers/promises";
import type { ToolResultEvent } from "@earendil-works/pi-coding-agent";
import { type Call, MAX_COMMAND_BYTES, MAX_INLINE_BYTES, type Policy, type Ruling } from "#native";
import type { GatedCall } from "./record.js";

/** How much text is copied in one turn of the event loop. */
const PIECE_LENGTH = 1 << 16;

export const isShell = (tool: string): boolean => tool === "bash" || tool === "powershell";

/** A call's tool with its command, path or URL. */
export function describeCall({ tool, input }: GatedCall): string {
	const subject = [input.command, input.path, input.url].find((value) => typeof value === "string");
	return subject === undefined ? tool : `${tool} ${subject}`;
}

/** Picks out the arguments that a policy looks at, so that a file's content never crosses into Rust. */
export function toNativeCall(tool: string, input: unknown): Call {
	if (typeof tool !== "string") throw new TypeError("A tool call needs `tool`, the tool's name.");
	const { command, path, glob } = (input ?? {}) as Record<string, unknown>;
	const call: Call = { tool };
	if (typeof path === "string") call.path = path;
	if (typeof glob === "string") call.glob = glob;
	if (typeof command === "string") {
		// A command that will be refused for its length is not worth copying.
		call.isTooLong = command.length > MAX_COMMAND_BYTES;
		call.command = call.isTooLong ? command.slice(0, 1000) : command;
	}
	return call;
}

const isShort = ({ command = "" }: Call) => command.length <= MAX_INLINE_BYTES;

/** True of most calls. If it is false, only `ruleOn` can tell. */
export function isPlainlyAllowed(policy: Policy, { tool, input }: GatedCall): boolean {
	const call = toNativeCall(tool, input);
	return isShort(call) && policy.allowsQuickly(call);
}

/** The policy's ruling. Most take less time than a hop to a worker would, and are made on the event loop. */
export async function ruleOn(
	policy: Policy,
	{ tool, input }: { tool: string; input: unknown },
	isHeld = false,
): Promise<Ruling> {
	const call = toNativeCall(tool, input);
	if (isHeld) call.isHeld = true;
	return (isShort(call) && policy.ruleQuickly(call)) || policy.rule(await inPieces(call));
}

/** The same call, with a long command encoded piece by piece, so that copying it does not hold the event loop. */
export async function inPieces({ command, ...call }: Call): Promise<Call> {
	if (command === undefined || command.length <= PIECE_LENGTH) return { ...call, command };
	const commandPieces: Buffer[] = [];
	for (let start = 0; start < command.length; ) {
		const splitsPair = (command.codePointAt(start + PIECE_LENGTH - 1) ?? 0) > 0xffff;
		const end = start + PIECE_LENGTH + Number(splitsPair);
		await setImmediate();
		commandPieces.push(Buffer.from(command.slice(start, end)));
		start = end;
	}
	return { ...call, commandPieces };
}

/** The change to a result that adds `text`, if there is any, to what the model reads. */
export function withNote({ content, structuredContent }: ToolResultEvent, text: string | undefined) {
	// Pi drops the structured form, with a command's exit code, unless it comes back beside new content.
	return text ? { content: [...content, { type: "text" as const, text }], structuredContent } : undefined;
}
