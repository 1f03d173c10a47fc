import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { ExtensionContext, ToolResultEvent } from "@earendil-works/pi-coding-agent";
import type { Answer, GatedCall } from "../host/record.js";
import { textOf } from "../host/text.js";
import type { Hooks } from "./hooks.js";
import { Lane } from "./lane.js";
import { type HookEvent, withoutOwnBlocks } from "./protocol.js";
import { clip, toolNameOf } from "./trace.js";
import type { Trail } from "./trail.js";

/** How long a result waits for its dependents. They take longer only while a changed graph is parsed. */
const DEPENDENTS_WAIT_MS = 25;
const MAX_PATHS = 32;
const MAX_REPORTS = 4;
const READ_FIRST = "Read Trail's notes on this file, then make the call again, changed if need be.";

const isEdit = (tool: string) => tool === "edit" || tool === "write";

/** Trail's part in each tool call: its guards before, and its context after. */
export class Calls {
	/** Each `post-edit` checks the whole graph, so a burst is cut to its latest files. */
	readonly edits = new Lane(3);
	/** The files whose notes the model has been given in this turn, and will read only in the next. */
	readonly unread = new Set<string>();
	readonly #others = new Lane(8);
	readonly #trail: Trail;
	readonly #hooks: Hooks;
	/** The files that `pre-edit` has been asked about. */
	readonly #asked = new Set<string>();

	constructor(trail: Trail, hooks: Hooks) {
		this.#trail = trail;
		this.#hooks = hooks;
	}

	async check({ id, tool, input }: GatedCall, { signal }: ExtensionContext): Promise<Answer | undefined> {
		if (!this.#hooks.areOn) return undefined;
		const call = { tool_name: toolNameOf(tool), tool_use_id: id };
		if (tool === "bash") {
			const reply = await this.#hooks.run("pre-bash", { ...call, tool_input: { command: input.command } }, signal);
			this.#trail.post(reply.context);
			return reply.objection;
		}
		const file = isEdit(tool) ? this.#fileOf(input) : undefined;
		if (file === undefined) return undefined;
		if (this.unread.has(file)) return { action: "block", reason: READ_FIRST };
		if (this.#asked.has(file)) return undefined;
		this.#asked.add(file);
		const { context, objection } = await this.#hooks.run(
			"pre-edit",
			{ ...call, tool_input: { file_path: file } },
			signal,
		);
		if (signal?.aborted) this.#asked.delete(file);
		if (objection || !context) return objection;
		// Pi cannot add context before a call runs, and after the edit it would be too late.
		this.unread.add(file);
		return { action: "block", reason: `${READ_FIRST}\n${context}` };
	}

	/** What to add to a tool's result. It waits for no hook. */
	async afterwards(event: ToolResultEvent): Promise<string[]> {
		const trail = this.#trail;
		if (this.#hooks.areOn) this.#tellHooks(event);
		const reports = event.isError ? undefined : this.#dependents(event);
		// A nested call's result goes to a script, so its context waits for the script's own result.
		const isNested = "parentToolCallId" in event && event.parentToolCallId !== undefined;
		const timely = isNested ? undefined : await Promise.race([reports, setTimeout(DEPENDENTS_WAIT_MS)]);
		if (!timely) void reports?.then((late) => trail.post(late.join("\n")));
		return isNested ? [] : [...(timely ?? []), ...trail.takeMail()];
	}

	async #dependents({ toolName, input }: ToolResultEvent): Promise<string[]> {
		const trail = this.#trail;
		const named = [...new Set(pathsIn(toolName, input).flatMap((path) => trail.graph.locate(path) || []))];
		if (named.length === 0) return [];
		// A new file is in no graph yet, but it does show where the work is.
		if (isEdit(toolName)) trail.inHand = named[0] ?? trail.inHand;
		const files = (await trail.view(named))?.files ?? [];
		trail.inHand = files.at(-1)?.path ?? trail.inHand;
		const fresh = files.filter((file) => file.dependentCount > 0 && !trail.shown.files.has(file.path));
		if (fresh.length === 0) return [];
		const reported = fresh.slice(0, MAX_REPORTS);
		const texts = await trail.attempt("formatter", async () => {
			trail.shown.add({ files: reported.map(({ path }) => path) });
			return Promise.all(reported.map((file) => trail.formatter.dependents(file)));
		});
		return texts?.filter((text) => text !== undefined) ?? [];
	}

	#tellHooks({ toolName, toolCallId, input, content, isError }: ToolResultEvent): void {
		const file = this.#fileOf(input);
		const queue = (lane: Lane, event: HookEvent, key: string, payload: object) =>
			lane.add(key, async () => {
				const reply = await this.#hooks.run(event, { tool_name: toolNameOf(toolName), ...payload });
				// It is too late to block, but not to say why.
				this.#trail.post(withoutOwnBlocks(reply.context ?? reply.objection?.reason));
			});
		const output = clip(textOf(content));
		if (isError) {
			const failure = { tool_input: { command: input.command }, error: output };
			if (toolName === "bash") queue(this.#others, "post-bash-fail", `failed ${input.command}`, failure);
		} else if (isEdit(toolName)) {
			// Never for a read: it marks the graph dirty (Graft's src/claude/hooks.ts:136).
			if (file) queue(this.edits, "post-edit", file, { tool_input: { file_path: file } });
		} else if (toolName === "trail") {
			// Trail adds up the "tokens saved" lines of its own commands (Graft's src/claude/hooks.ts:192).
			const asCommand = { tool_name: "Bash", tool_input: { command: `${this.#trail.install.name} ${input.command}` } };
			queue(this.#others, "tool-savings", toolCallId, { ...asCommand, tool_response: { stdout: output } });
		} else if (["bash", "read", "grep", "find"].includes(toolName)) {
			const tool_input = { command: input.command, pattern: input.pattern, file_path: file };
			const tool_response = { stdout: toolName === "bash" ? output : "" };
			queue(this.#others, "tool-savings", JSON.stringify(tool_input), { tool_input, tool_response });
		}
	}

	/** The absolute path of the file that a call names, if it lies in the repository. */
	#fileOf({ path }: Record<string, unknown>): string | undefined {
		const located = typeof path === "string" && this.#trail.graph.locate(path);
		return located ? join(this.#trail.repository.root, located) : undefined;
	}
}

/** What may be a file in a call. The graph then says which of them are. */
function pathsIn(tool: string, input: Record<string, unknown>): string[] {
	const { command, query } = input;
	const words =
		tool === "bash"
			? (String(command)
					.slice(0, 4096)
					.match(/"[^"]*"|'[^']*'|[^\s"';|&<>()=]+/g) ?? [])
			: [];
	return [
		input.path,
		input.file_path,
		input.file,
		input.paths,
		input.files,
		tool === "trail" && command === "skeleton" && query,
		words.filter((word) => word.includes(".")).map((word) => word.replace(/^["']|["']$/g, "")),
	]
		.flat()
		.filter((path) => typeof path === "string")
		.slice(0, MAX_PATHS);
}
