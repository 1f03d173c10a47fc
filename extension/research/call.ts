import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Answer } from "../host/record.js";
import type { Session } from "../host/session.js";

/** One call of a research tool. */
export interface ResearchCall<Input> {
	session: Session;
	ctx: ExtensionContext;
	input: Input;
	signal?: AbortSignal | undefined;
	/** The keys of what the gate asked the user about, before it let this call through. */
	approved: string[];
	/** The text that this session last saved under each plan's name. */
	drafts: Map<string, string>;
}

/** What does a tool's work. It loads on first use. Pi has checked `input` against the tool's schema. */
export interface Implementation {
	check?(call: ResearchCall<unknown>): Promise<Answer | undefined>;
	run(call: ResearchCall<unknown>): Promise<string>;
}
