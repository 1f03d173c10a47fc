import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Call } from "#native";
import { toNativeCall } from "../host/call.js";
import type { Session } from "../host/session.js";

/**
 * Tells the policy which files the model has seen. Gives a function that first does so for the conversation's past.
 *
 * A read counts from its result, not from its call: a read beside an edit in one batch has shown the model nothing.
 */
export function trackReads(session: Session): (ctx: ExtensionContext) => Promise<void> {
	let restored: Promise<void> | undefined;
	session.pi.on("tool_result", async (event, ctx) => {
		if (event.isError) return;
		await (await session.policy(ctx)).noteSuccesses([toNativeCall(event.toolName, event.input)]);
	});
	session.pi.on("session_tree", async (_, ctx) => {
		(await session.policy(ctx)).forgetReads();
		restored = undefined;
	});
	return (ctx) => {
		restored ??= session.policy(ctx).then((policy) => policy.noteSuccesses(pastSuccesses(ctx)));
		return restored;
	};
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
