import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

/** A `bash` call that the gate has passed. */
export interface ShellCall {
	/** The tool call's id, as `tool_result` will give it. */
	id: string;
	/** The command as it was judged. */
	command: string;
	/** If it will run confined: the files that it may write besides. A decorator adds those that its own text needs. */
	writable?: string[] | undefined;
}

/** Gives the text to run in place of `command`, or nothing. The gate never sees it, so it must be Belay's own. */
export type Decorator = (
	command: string,
	call: ShellCall,
	ctx: ExtensionContext,
) => string | undefined | Promise<string | undefined>;

/** What features share about the model's `bash` calls. */
export class Shell {
	/** Applied in order, once the final command is judged. No event and no model sees what they add. */
	readonly decorators: Decorator[] = [];
	readonly #originals = new Map<string, string>();

	constructor(pi: ExtensionAPI) {
		// Registered ahead of every feature, so that they all see the command that was judged.
		pi.on("tool_result", ({ toolCallId, input }) => {
			const original = this.#originals.get(toolCallId);
			// Defined and not assigned, since an assignment would be judged as a rewrite.
			if (original !== undefined) Object.defineProperty(input, "command", { value: original, writable: true });
		});
		pi.on("tool_execution_end", ({ toolCallId }) => void this.#originals.delete(toolCallId));
	}

	/** The text to run for `call`. */
	async decorate(call: ShellCall, ctx: ExtensionContext): Promise<string> {
		let { command } = call;
		for (const decorator of this.decorators) command = (await decorator(command, call, ctx)) ?? command;
		return command;
	}

	/** Changes what a `bash` tool that is not Belay's will run, until its result is in. */
	rewrite(id: string, input: { command: string }, command: string): void {
		this.#originals.set(id, input.command);
		input.command = command;
	}
}
