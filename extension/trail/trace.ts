import { createHash } from "node:crypto";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { textOf } from "../host/text.js";

/** The entry that proves that a person typed a message: `{ v: 1, sha256 }`. */
export const RECEIPT = "belay-trail-input";
const MAX_TEXT = 4000;

/** The events of Trail's src/trace/claude.ts. */
export type TraceEvent = { at: string; uuid?: string } & (
	| { kind: "typed" | "injected" | "assistant"; text: string }
	| { kind: "tool_call"; id: string; name: string; input: Record<string, unknown>; cwd: string }
	| { kind: "tool_result"; id: string; ok: boolean; isError: boolean; text: string }
	| { kind: "compaction" }
);

/** Trail knows tools by Claude Code's names, and is silent about any other. */
const TOOL_NAMES = new Map(
	Object.entries({ bash: "Bash", read: "Read", edit: "Edit", write: "Write", grep: "Grep", find: "Glob", ls: "LS" }),
);

export function toolNameOf(tool: string): string {
	return TOOL_NAMES.get(tool) ?? tool;
}

export function receiptFor(text: string): { v: 1; sha256: string } {
	return { v: 1, sha256: createHash("sha256").update(text).digest("hex") };
}

/** Pi's active branch as Trail's events. `locate` gives the absolute path of a file that a tool named. */
export function normalise(branch: SessionEntry[], cwd: string, locate: (path: string) => string): TraceEvent[] {
	const events: TraceEvent[] = [];
	const receipts: unknown[] = [];
	const seen = new Set<string>();
	/** The calls that await their result, by the provider's id. */
	const open = new Map<string, string>();
	for (const entry of branch) {
		const at = entry.timestamp;
		if (entry.type === "compaction") events.push({ kind: "compaction", at, uuid: entry.id });
		if (entry.type === "custom" && entry.customType === RECEIPT) receipts.push(Object(entry.data).sha256);
		if (entry.type === "custom_message") events.push({ kind: "injected", at, text: clip(textOf(entry.content)) });
		if (entry.type !== "message") continue;
		const { message } = entry;
		if (message.role === "user") {
			const text = textOf(message.content);
			// A receipt proves one message, so an extension that repeats the person's words is not the person.
			const receipt = receipts.length > 0 ? receipts.indexOf(receiptFor(text).sha256) : -1;
			if (receipt >= 0) receipts.splice(receipt, 1);
			events.push({ kind: receipt >= 0 ? "typed" : "injected", at, uuid: entry.id, text: clip(text) });
		} else if (message.role === "assistant") {
			for (const part of message.content) {
				if (part.type === "text") events.push({ kind: "assistant", at, text: clip(part.text) });
				if (part.type !== "toolCall") continue;
				// Some providers number each message's calls from zero. Only the same call in the same message is a replay.
				const id = `${message.timestamp}-${part.id}`;
				if (seen.has(id)) continue;
				seen.add(id);
				open.set(part.id, id);
				const { command, path } = part.arguments;
				const input = { command, file_path: typeof path === "string" ? locate(path) : undefined };
				events.push({ kind: "tool_call", at, id, name: toolNameOf(part.name), input, cwd });
			}
		} else if (message.role === "toolResult") {
			const id = open.get(message.toolCallId);
			open.delete(message.toolCallId);
			const { isError, content } = message;
			if (id) events.push({ kind: "tool_result", at, id, ok: !isError, isError, text: clip(textOf(content)) });
		}
	}
	return events;
}

/** Counted here, since Trail's own counts leave out failed reads and edits, and forget all but 20 runs. */
export function tally(branch: SessionEntry[]): { calls: number; failures: number } {
	const results = normalise(branch, "", String).filter((event) => event.kind === "tool_result");
	return { calls: results.length, failures: results.filter((event) => event.isError).length };
}

/** Keeps both ends: an error is usually at the end. */
export function clip(text: string): string {
	return text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT / 2)}\n…\n${text.slice(-MAX_TEXT / 2)}` : text;
}
