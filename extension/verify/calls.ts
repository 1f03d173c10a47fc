import { setTimeout as sleep } from "node:timers/promises";
import type { ToolResultEvent } from "@earendil-works/pi-coding-agent";
import { isShell } from "../host/call.js";
import type { CallRecord } from "../host/record.js";
import type { Session } from "../host/session.js";
import type { Ending, Ledger } from "./ledger.js";
import type { LedgerEvent } from "./types.js";

/** Under a `bash` tool that is not Belay's, a command is prepared before the edits beside it can start. */
const MAX_WAIT_FOR_EDITS_MS = 1000;

/** Follows the model's tool calls into the ledger. */
export class Calls {
	readonly #session: Session;
	readonly #ledger: Ledger;

	constructor(session: Session, ledger: Ledger) {
		this.#session = session;
		this.#ledger = ledger;
	}

	/** The text to run for a `bash` call. Pi starts a batch all at once, so a check would race the edit before it. */
	async instrument(call: CallRecord, command: string): Promise<string | undefined> {
		const running = this.#session.pipeline.running();
		const edits = running.slice(0, running.indexOf(call)).filter(({ tool }) => tool === "edit" || tool === "write");
		const patience = sleep(MAX_WAIT_FOR_EDITS_MS, undefined, { ref: false });
		await Promise.race([Promise.all(edits.map((edit) => edit.ended)), patience]);
		return this.#ledger.begin(call, command);
	}

	/** Gives what the call added to the ledger. */
	finish(call: CallRecord, event: ToolResultEvent): Promise<LedgerEvent[]> {
		return this.#ledger.finish(call.id, { isOk: !event.isError, ...(isShell(call.tool) && shellEnding(event)) });
	}
}

/** Pi drops a result's structured form once any extension has added to its text. */
function shellEnding({ structuredContent, content, details, isError }: ToolResultEvent): Omit<Ending, "isOk"> {
	const structured = (structuredContent ?? {}) as { exit_code?: number; output?: string; truncated?: boolean };
	const output = structured.output ?? content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
	const [first] = content;
	const said = first?.type === "text" ? /Command exited with code (\d+)$/.exec(first.text.slice(-50))?.[1] : undefined;
	const isCut = structured.truncated ?? (details as { truncation?: object } | undefined)?.truncation !== undefined;
	return {
		output,
		isCut,
		exitCode: structured.exit_code ?? (isError ? (said === undefined ? undefined : Number(said)) : 0),
	};
}
