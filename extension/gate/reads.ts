import type { ExtensionContext, ToolResultEvent } from "@earendil-works/pi-coding-agent";
import type { Call } from "#native";
import { toNativeCall } from "../host/call.js";
import type { Session } from "../host/session.js";

/** Tells the policy which files the model has seen. */
export class Reads {
	readonly #session: Session;
	#restored: Promise<void> | undefined;

	constructor(session: Session) {
		this.#session = session;
		session.pi.on("session_tree", async (_, ctx) => {
			(await session.policy(ctx)).forgetReads();
			this.#restored = undefined;
		});
	}

	/** Does so for the conversation's past. It must finish before an edit is judged. */
	restore(ctx: ExtensionContext): Promise<void> {
		this.#restored ??= this.#session.policy(ctx).then((policy) => policy.noteSuccesses(pastSuccesses(ctx)));
		return this.#restored;
	}

	/** A read counts from its result, not from its call: a read beside an edit in one batch has shown the model nothing. */
	async note({ toolName, input, isError }: ToolResultEvent, ctx: ExtensionContext): Promise<undefined> {
		if (!isError) await (await this.#session.policy(ctx)).noteSuccesses([toNativeCall(toolName, input)]);
	}
}

function pastSuccesses(ctx: ExtensionContext): Call[] {
	const calls = new Map<string, Call>();
	const successes: Call[] = [];
	for (const entry of ctx.sessionManager.getBranch()) {
		if (entry.type !== "message") continue;
		const { message } = entry;
		if (message.role === "assistant") {
			for (const part of message.content) {
				if (part.type === "toolCall") calls.set(part.id, toNativeCall(part.name, part.arguments));
			}
		} else if (message.role === "toolResult" && !message.isError) {
			const call = calls.get(message.toolCallId);
			if (call) successes.push(call);
		}
	}
	return successes;
}
