import { type Call, MAX_COMMAND_BYTES } from "#native";

/** Picks out the two arguments that a policy looks at, so that a file's content never crosses into Rust. */
export function toNativeCall(tool: string, input: unknown): Call {
	if (typeof tool !== "string") throw new TypeError("A tool call needs `tool`, the tool's name.");
	const { command, path } = (input ?? {}) as Record<string, unknown>;
	const call: Call = { tool };
	if (typeof path === "string") call.path = path;
	if (typeof command === "string") {
		// A command that will be refused for its length is not worth copying.
		call.isTooLong = command.length > MAX_COMMAND_BYTES;
		call.command = call.isTooLong ? command.slice(0, 1000) : command;
	}
	return call;
}
