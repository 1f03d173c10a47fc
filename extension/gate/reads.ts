import type { ExtensionContext, ToolResultEvent } from "@earendil-works/pi-coding-agent";
import type { Finished } from "#native";
import { toNativeCall } from "../host/call.js";
import type { GatedCall } from "../host/record.js";
import type { Session } from "../host/session.js";

type Result = Pick<ToolResultEvent, "toolName" | "content" | "isError"> & { details?: unknown };

/** Tells the policy which files the model has seen, and when its calls may have made some. */
export class Reads {
	readonly #session: Session;
	readonly #starts = new WeakMap<GatedCall, number>();
	#restored: Promise<void> | undefined;

	constructor(session: Session) {
		this.#session = session;
		session.pi.on("session_tree", async (_, ctx) => {
			(await session.policy(ctx)).forgetReads();
			this.#restored = undefined;
		});
	}

	/** Does so for the conversation's past. It must finish before a change to a file is judged. */
	restore(ctx: ExtensionContext): Promise<void> {
		this.#restored ??= this.#session.policy(ctx).then(async (policy) => {
			const past = pastCalls(ctx);
			if (past.length > 0) await policy.noteFinished(past);
		});
		return this.#restored;
	}

	begin(call: GatedCall): void {
		this.#starts.set(call, Date.now());
	}

	/** A read counts from its result, not from its call: a read beside an edit in one batch has shown the model nothing. */
	async note(call: GatedCall, result: ToolResultEvent, ctx: ExtensionContext): Promise<undefined> {
		const now = Date.now();
		const noted = finished(result.input, result, this.#starts.get(call) ?? now, now);
		await (await this.#session.policy(ctx)).noteFinished([noted]);
	}
}

function finished(input: Record<string, unknown>, result: Result, began: number, ended: number): Finished {
	const { toolName, isError, details } = result;
	const firstLine = typeof input.offset === "number" ? Math.max(1, Math.ceil(input.offset)) : 1;
	const { truncation } = (details ?? {}) as { truncation?: { truncated?: boolean } };
	// Only its last words tell that `read` stopped at the limit which it was given.
	const offset = /Use offset=(\d+) to continue\.\]$/.exec(textOf(result).slice(-80))?.[1];
	const nextLine = toolName === "read" && offset ? Number(offset) : truncation?.truncated ? firstLine : undefined;
	return { call: toNativeCall(toolName, input), began, ended, succeeded: !isError, firstLine, nextLine };
}

const textOf = ({ content: [first] }: Result): string => (first?.type === "text" ? first.text : "");

function pastCalls(ctx: ExtensionContext): Finished[] {
	const calls = new Map<string, { input: Record<string, unknown>; began: number }>();
	const past: Finished[] = [];
	for (const entry of ctx.sessionManager.getBranch()) {
		if (entry.type !== "message") continue;
		const [{ message }, time] = [entry, Date.parse(entry.timestamp) || 0];
		if (message.role === "assistant") {
			for (const part of message.content) {
				if (part.type === "toolCall") calls.set(part.id, { input: part.arguments ?? {}, began: time });
			}
		} else if (message.role === "toolResult" && !(message.isError && textOf(message).startsWith("Blocked by Belay"))) {
			const call = calls.get(message.toolCallId);
			if (call) past.push(finished(call.input, message, call.began, time));
		}
	}
	return past;
}
