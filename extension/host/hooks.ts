import type { ExtensionContext, ToolCallEvent } from "@earendil-works/pi-coding-agent";
import type { Objection } from "#native";

/** A tool call that waits at the gate. */
export interface GatedCall {
	id: string;
	tool: string;
	input: Record<string, unknown>;
}

/** What one check says of a call. */
export interface Answer {
	action: "allow" | "ask" | "block";
	/** For the model and the person: what, why, and what to do instead. */
	reason: string;
	/** Shown to the person, and added to the result, if the call runs. */
	warnings?: string[];
	/** What a prompt marks and may remember. Without them, it shows the reason and remembers nothing. */
	objections?: Objection[];
	/** Whether trusting the project would make this answer milder, and the user has not been asked about that yet. */
	trustWouldHelp?: boolean;
}

/** Gives `undefined` when it has nothing to say. If it throws, the call is blocked. */
export type Check = (call: GatedCall, ctx: ExtensionContext) => Promise<Answer | undefined>;

/** What became of a call. `unattended` is a question that nobody was there to answer. */
export interface Outcome {
	kind: "allowed" | "approved" | "declined" | "unattended" | "blocked";
	reason: string;
}

const ORDER = ["mode", "policy", "sage", "trail"] as const;

/** The checks that features contribute to the one gate. */
export class Checks {
	readonly #checks: Array<{ stage: (typeof ORDER)[number]; check: Check }> = [];

	/** Each is told what became of every call. */
	readonly observers: Array<(call: GatedCall, outcome: Outcome) => void> = [];
	/** Run in turn once the gate has passed a call, and may change its input. If one throws, the call is blocked. */
	readonly preparers: Array<(event: ToolCallEvent, ctx: ExtensionContext) => Promise<unknown>> = [];
	/** Puts a call through the gate, prompt and all. Gives why it must not run, or `undefined` if it may. */
	refusal: (call: GatedCall, ctx: ExtensionContext) => Promise<string | undefined> = async () => "The gate is not up.";
	/** Gets a yes or a no to a call's questions. A subagent replaces it, to ask its parent. */
	ask: (call: GatedCall, asks: Answer[], ctx: ExtensionContext) => Promise<Outcome> = async () => ({
		kind: "blocked",
		reason: "The gate is not up.",
	});

	add(stage: (typeof ORDER)[number], check: Check): void {
		this.#checks.push({ stage, check });
		this.#checks.sort((one, other) => ORDER.indexOf(one.stage) - ORDER.indexOf(other.stage));
	}

	/** Every check's answer, in order, up to the first one that blocks. */
	async run(call: GatedCall, ctx: ExtensionContext): Promise<Answer[]> {
		const answers: Answer[] = [];
		for (const { check } of this.#checks) {
			const answer = await check(call, ctx);
			if (answer) answers.push(answer);
			if (answer?.action === "block") break;
		}
		return answers;
	}
}
