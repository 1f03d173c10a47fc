import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Session } from "../host/session.js";
import { messageOf, printable } from "../host/text.js";
import type { Ledger } from "./ledger.js";
import type { Candidate } from "./types.js";

const FAILURES_FOR_A_RULE = 3;

/** Turns corrections and repeated failures into rules of the project's policy. */
export class Corrections {
	readonly #session: Session;
	readonly #ledger: Ledger;
	readonly #offered = new Set<string>();
	#streak = { command: "", failures: 0 };

	constructor(session: Session, ledger: Ledger) {
		this.#session = session;
		this.#ledger = ledger;
	}

	async hear(prompt: string, ctx: ExtensionContext): Promise<void> {
		if (!(await this.#setting("detectCorrections", ctx))) return;
		for (const candidate of (await this.#ledger.tracker.corrections(prompt)) as Candidate[])
			await this.#offer(candidate, ctx);
	}

	/** Counts the failures of one command in a row. Any other command, or a change to a file, may have mended the cause. */
	async note(command: string | undefined, hasFailed: boolean, ctx: ExtensionContext): Promise<void> {
		const earlier = command === this.#streak.command ? this.#streak.failures : 0;
		this.#streak = { command: command ?? "", failures: hasFailed ? earlier + 1 : 0 };
		if (!command || this.#streak.failures !== FAILURES_FOR_A_RULE || !(await this.#setting("detectCorrections", ctx)))
			return;
		const candidate = (await this.#ledger.tracker.ruleForFailure(command, FAILURES_FOR_A_RULE)) as Candidate | null;
		if (candidate) await this.#offer(candidate, ctx);
	}

	async #offer(candidate: Candidate, ctx: ExtensionContext): Promise<void> {
		const { notices } = this.#session;
		const { rules } = await (await this.#session.policy(ctx)).describe();
		if (this.#offered.has(candidate.id) || rules.some(({ rule }) => rule.includes(candidate.id))) return;
		this.#offered.add(candidate.id);
		const rule = `Block ${candidate.subject} in this project. ${candidate.message}`;
		const isAutomatic = await this.#setting("autoPromote", ctx);
		const mayAsk = !isAutomatic && ctx.hasUI && (await this.#setting("proposeRulePromotion", ctx));
		const isPromoted =
			isAutomatic || (mayAsk && (await ctx.ui.confirm("Make this a rule?", printable(rule), { signal: ctx.signal })));
		try {
			const isKept = isPromoted || (await this.#setting("storeCandidateRules", ctx));
			const file = isKept && (await this.#ledger.tracker.storeRule(candidate, isPromoted));
			if (isPromoted) notices.say(ctx, `New rule ${candidate.id} in ${file}: ${rule}`, "info");
			else if (file || !mayAsk)
				notices.say(ctx, `Candidate rule, not in force${file ? `, kept in ${file}` : ""}: ${rule}`, "info");
		} catch (error) {
			this.#offered.delete(candidate.id);
			notices.say(ctx, `The rule was not saved. ${messageOf(error)}`, "error");
		}
	}

	async #setting(key: string, ctx: ExtensionContext): Promise<boolean> {
		return (await this.#session.settings(ctx)).get(`memoryPolicy.${key}`) === true;
	}
}
