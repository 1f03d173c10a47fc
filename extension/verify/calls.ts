import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionContext, ToolResultEvent } from "@earendil-works/pi-coding-agent";
import { isShell } from "../host/call.js";
import type { GatedCall } from "../host/checks.js";
import type { Session } from "../host/session.js";
import type { Ledger } from "./ledger.js";
import type { LedgerEvent } from "./types.js";

const ONLY_READ = ["grep", "find", "ls"];
const UNDERSTOOD = ["bash", "powershell", "read", "edit", "write"];
/** Under a `bash` tool that is not Belay's, a command is prepared before the edits beside it can start. */
const MAX_WAIT_FOR_EDITS_MS = 1000;

interface Begun {
	call: GatedCall;
	instrumented: string | undefined;
	/** The edits that the model asked for ahead of it in the same batch. */
	earlierEdits: Promise<void>[];
	ended: Promise<void>;
	end(): void;
}

/** Follows the model's tool calls into the ledger. */
export class Calls {
	readonly #session: Session;
	readonly #ledger: Ledger;
	readonly #begun = new Map<string, Begun>();

	constructor(session: Session, ledger: Ledger) {
		this.#session = session;
		this.#ledger = ledger;
	}

	/** `parent` is a script that made this call. Its own calls tell all that it does. */
	async begin(call: GatedCall, parent: string | undefined): Promise<void> {
		if (parent !== undefined && this.#begun.get(parent)?.call.tool === "codemode") await this.abandon(parent);
		if (this.#onlyReads(call.tool)) return;
		const edits = [...this.#begun.values()].filter((other) => ["edit", "write"].includes(other.call.tool));
		let end = () => {};
		const ended = new Promise<void>((resolve) => {
			end = resolve;
		});
		const instrumented = await this.#ledger.begin(call);
		this.#begun.set(call.id, { call, instrumented, earlierEdits: edits.map((edit) => edit.ended), ended, end });
	}

	/** The text to run for a `bash` call. Pi starts a batch all at once, so a check would race the edit before it. */
	async instrument(id: string, command: string): Promise<string | undefined> {
		const begun = this.#begun.get(id);
		if (!begun || (begun.earlierEdits.length === 0 && command === begun.call.input.command)) return begun?.instrumented;
		await Promise.race([Promise.all(begun.earlierEdits), sleep(MAX_WAIT_FOR_EDITS_MS, undefined, { ref: false })]);
		return this.#ledger.begin({ ...begun.call, input: { command } });
	}

	/** Gives what the call added to the ledger. */
	async finish(event: ToolResultEvent, ctx: ExtensionContext): Promise<LedgerEvent[]> {
		const begun = this.#begun.get(event.toolCallId);
		if (!begun) return [];
		this.#begun.delete(event.toolCallId);
		const ending = {
			isOk: !event.isError,
			...(isShell(event.toolName) ? shellEnding(event) : {}),
		};
		return this.#ledger.finish(event.toolCallId, ending, ctx).finally(begun.end);
	}

	/** Forgets a call that gave no result, as when a later extension blocked it. */
	async abandon(id: string): Promise<void> {
		const begun = this.#begun.get(id);
		this.#begun.delete(id);
		if (begun) await this.#ledger.tracker.abandon(id).finally(begun.end);
	}

	#onlyReads(tool: string): boolean {
		if (UNDERSTOOD.includes(tool)) return false;
		return (
			ONLY_READ.includes(tool) ||
			this.#session.pi.getAllTools().some((it) => it.name === tool && it.annotations?.readOnlyHint)
		);
	}
}

/** Pi drops a result's structured form once any extension has added to its text. */
function shellEnding({ structuredContent, content, isError }: ToolResultEvent): { exitCode?: number; output: string } {
	const structured = (structuredContent ?? {}) as { exit_code?: number; output?: string };
	const output = structured.output ?? content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
	const [first] = content;
	const said = first?.type === "text" ? /Command exited with code (\d+)$/.exec(first.text.slice(-50))?.[1] : undefined;
	return { output, exitCode: structured.exit_code ?? (isError ? (said === undefined ? undefined : Number(said)) : 0) };
}
