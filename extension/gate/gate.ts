import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Answer, GatedCall, Outcome } from "../host/checks.js";
import type { Session } from "../host/session.js";
import { messageOf } from "../host/text.js";
import { askHost } from "./host-approval.js";
import { askAboutCall, askAboutTrust } from "./prompt.js";

const UNATTENDED =
	"This needs a person's approval, and nobody is here to give it. " +
	"The user can allow it in a policy file, such as one named by --belay-policy.";

/** Turns the checks' answers into one outcome. The strictest wins, and a call prompts once at most. */
export class Gate {
	readonly #session: Session;
	readonly #warnings = new Map<string, string>();
	#lastPrompt: Promise<unknown> = Promise.resolve();

	constructor(session: Session) {
		this.#session = session;
	}

	/** Why `call` must not run, or `undefined` if it may. */
	async refusal(call: GatedCall, ctx: ExtensionContext): Promise<string | undefined> {
		const outcome = await this.#decide(call, ctx).catch((error: unknown): Outcome => {
			return { kind: "blocked", reason: `Belay could not judge this call: ${messageOf(error)}. Tell the user.` };
		});
		for (const observe of this.#session.checks.observers) observe(call, outcome);
		if (outcome.kind === "allowed" || outcome.kind === "approved") return undefined;
		this.#warnings.delete(call.id);
		if (!ctx.hasUI) this.#session.notices.say(ctx, `blocked ${call.tool}: ${outcome.reason}`);
		return `Blocked by Belay. ${outcome.reason}`;
	}

	/** Puts `asks` to whoever can answer: the host's callback, or the person. */
	async ask(call: GatedCall, asks: Answer[], ctx: ExtensionContext): Promise<Outcome> {
		const { approve } = this.#session.options;
		if (approve) return this.#inTurn(() => askHost(approve, this.#session, call, asks, ctx));
		if (ctx.hasUI) return this.#inTurn(() => askAboutCall(this.#session, call, asks, ctx));
		return { kind: "unattended", reason: [...asks.map((answer) => answer.reason), UNATTENDED].join("\n") };
	}

	/** What the model should be told along with a call's result. */
	takeWarnings(callId: string): string | undefined {
		const text = this.#warnings.get(callId);
		this.#warnings.delete(callId);
		return text;
	}

	async #decide(call: GatedCall, ctx: ExtensionContext): Promise<Outcome> {
		let answers = await this.#session.checks.run(call, ctx);
		const block = () => answers.find((answer) => answer.action === "block");
		const mayPrompt = !(ctx.hasUI && block()?.trustWouldHelp);
		if (!mayPrompt && (await this.#inTurn(() => askAboutTrust(this.#session, call, block(), ctx)))) {
			answers = await this.#session.checks.run(call, ctx);
		}
		const blocked = block();
		if (blocked) return { kind: "blocked", reason: blocked.reason };

		const asks = answers.filter((answer) => answer.action === "ask");
		const reason = asks.map((answer) => answer.reason).join("\n");
		let outcome: Outcome = { kind: "allowed", reason };
		if (asks.length > 0) {
			if (!mayPrompt && !this.#session.options.approve) {
				return { kind: "blocked", reason: `${reason}\nMake the call again, and the user will be asked.` };
			}
			outcome = await this.#session.checks.ask(call, asks, ctx);
		}
		if (outcome.kind === "allowed" || outcome.kind === "approved") this.#warn(call, answers, ctx);
		return outcome;
	}

	#warn(call: GatedCall, answers: Answer[], ctx: ExtensionContext): void {
		const warnings = answers.flatMap((answer) => answer.warnings ?? []);
		for (const warning of warnings) this.#session.notices.say(ctx, warning);
		if (warnings.length > 0) this.#warnings.set(call.id, warnings.map((text) => `Belay warns: ${text}`).join("\n"));
	}

	/** A script's nested calls arrive together, and Pi shows one dialog at a time. */
	#inTurn<T>(prompt: () => Promise<T>): Promise<T> {
		const turn = this.#lastPrompt.then(prompt, prompt);
		this.#lastPrompt = turn;
		return turn;
	}
}
