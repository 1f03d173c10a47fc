import { setTimeout as sleep } from "node:timers/promises";
import type { MessageEndEvent } from "@earendil-works/pi-coding-agent";
import { messageOf, textOf } from "../host/text.js";
import { type ModelName, type SageCli, WRITE_MS } from "./cli.js";
import { type SkillName, spell } from "./skill.js";

export const CAPTURE_NOTICE =
	"Sage capture is on: your prompts and the model's answers are given to `sage`. SAGE_RLM_FEEDBACK=0 turns it off.";
const MAX_WAITING = 32;

interface Turn {
	/** Set once Sage has taken the prompt. */
	capture?: { id: string | undefined };
	used: Set<string>;
	answer?: { text: string; model: ModelName };
	tokens: { input: number; output: number };
}

/** Hands prompts, guided uses and responses to Sage one after another, behind the conversation's back. */
export class Capture {
	readonly #cli: SageCli;
	readonly #tell: (message: string) => void;
	#last: Promise<unknown> = Promise.resolve();
	#waiting = 0;
	#hasFailed = false;
	#isAbandoned = false;
	#turn: Turn | undefined;

	constructor(cli: SageCli, tell: (message: string) => void) {
		this.#cli = cli;
		this.#tell = tell;
	}

	/** Each message of the user's begins a turn, a steering one too. */
	see(message: MessageEndEvent["message"], model: ModelName | undefined): void {
		if (message.role === "user") {
			this.endTurn();
			const text = asTyped(textOf(message.content));
			if (!text) return;
			const turn: Turn = { used: new Set(), tokens: { input: 0, output: 0 } };
			this.#turn = turn;
			this.#inBackground(async () => {
				turn.capture = { id: await this.#cli.capturePrompt(text, model) };
			});
		} else if (message.role === "assistant" && this.#turn) {
			const text = textOf(message.content).trim();
			if (text) this.#turn.answer = { text, model: { id: message.model, provider: message.provider } };
			this.#turn.tokens.input += message.usage.input;
			this.#turn.tokens.output += message.usage.output;
		}
	}

	endTurn(): void {
		const turn = this.#turn;
		this.#turn = undefined;
		if (!turn?.answer) return;
		const { answer, tokens } = turn;
		this.#inBackground(async () => {
			// Without its own prompt, Sage would pair the response with an earlier one.
			if (turn.capture) await this.#cli.captureResponse(answer.text, answer.model, tokens.input, tokens.output);
		});
	}

	/** Binds `skills` to this turn's prompt. Those that already are bound are not sent again. */
	recordUse(skills: SkillName[]): Promise<void> {
		const turn = this.#turn;
		return this.#inOrder(async () => {
			if (!turn?.capture || turn !== this.#turn) throw new Error("this turn's prompt was not captured");
			const fresh = skills.filter((skill) => !turn.used.has(spell(skill)));
			if (fresh.length > 0) await this.#cli.recordUse(fresh, turn.capture.id);
			for (const skill of fresh) turn.used.add(spell(skill));
		});
	}

	/** Waits for what is still to be sent, but no longer than one call may take. */
	async finish(): Promise<void> {
		this.endTurn();
		await Promise.race([this.#last, sleep(WRITE_MS, undefined, { ref: false })]);
		if (this.#waiting > 0) this.#miss("it was still busy when the session ended");
		this.#isAbandoned = true;
	}

	#inBackground(work: () => Promise<void>): void {
		this.#inOrder(work).catch((error: unknown) => this.#miss(messageOf(error)));
	}

	#miss(cause: string): void {
		if (!this.#hasFailed) this.#tell(`Sage missed a capture: ${cause}.`);
		this.#hasFailed = true;
	}

	async #inOrder(work: () => Promise<void>): Promise<void> {
		if (this.#waiting >= MAX_WAITING) throw new Error(`${MAX_WAITING} calls are already waiting for it`);
		this.#waiting++;
		const done = this.#last.then(() => (this.#isAbandoned ? Promise.reject(new Error("the session ended")) : work()));
		this.#last = done.catch(() => {}).then(() => this.#waiting--);
		await done;
	}
}

/** Pi has already expanded `/skill:name`, and the skill's body would crowd the user's own words out of the capture. */
function asTyped(text: string): string {
	return text.replace(/^<skill name="([^"]+)" location="[^"]+">\n[\s\S]*?\n<\/skill>(?:\n\n|$)/, "/skill:$1 ").trim();
}
