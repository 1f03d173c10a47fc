// A call's way, from top to bottom: check, ask, before, execute, after. Features take part through their hooks.
import type {
	ExtensionAPI,
	ExtensionContext,
	ToolCallEvent,
	ToolCallEventResult,
	ToolResultEvent,
	ToolResultEventResult,
} from "@earendil-works/pi-coding-agent";
import { withNote } from "./call.js";
import type { Files } from "./files.js";
import type { Wiring } from "./hooks.js";
import type { Notices } from "./notices.js";
import type { Parent } from "./parent.js";
import { type Answer, CallRecord, type GatedCall, mayRun, type Outcome } from "./record.js";
import type { Sandbox } from "./sandbox.js";
import { messageOf } from "./text.js";

const UNATTENDED =
	"This needs a person's approval, and nobody is here to give it. " +
	"The user can allow it in a policy file, such as one named by --belay-policy.";

const reasonOf = (answers: Answer[]) => answers.map((answer) => answer.reason).join("\n");
const openQuestions = ({ answers, approved }: CallRecord) =>
	answers.filter((ask) => ask.action === "ask" && !approved.some(({ reason }) => reason === ask.reason));

export class Pipeline {
	readonly #wiring: Wiring;
	readonly #notices: Notices;
	readonly #files: Files;
	readonly #sandbox: Sandbox;
	/** The calls that have passed and not yet ended, in the order of their arrival. */
	readonly #records = new Map<string, CallRecord>();

	constructor(pi: ExtensionAPI, notices: Notices, files: Files, sandbox: Sandbox, wiring: Wiring) {
		this.#sandbox = sandbox;
		this.#files = files;
		this.#wiring = wiring;
		this.#notices = notices;
		pi.on("tool_call", (event, ctx) => this.#arrive(event, ctx));
		pi.on("tool_result", (event, ctx) => this.#after(event, ctx));
		pi.on("tool_execution_end", ({ toolCallId }, ctx) => this.#abandon(this.#records.get(toolCallId), ctx));
		// Pi announces no end for a nested call that another extension blocks.
		pi.on("turn_end", async (_, ctx) => {
			for (const call of this.running()) await this.#abandon(call, ctx);
		});
	}

	/** The calls under way, oldest first. */
	running(): CallRecord[] {
		return [...this.#records.values()];
	}

	async #arrive(event: ToolCallEvent, ctx: ExtensionContext): Promise<ToolCallEventResult | undefined> {
		const { toolCallId: id, toolName: tool, input, parentToolCallId } = event;
		const call = new CallRecord({ id, tool, input: input as Record<string, unknown> }, parentToolCallId);
		let reason = await this.judge(call, ctx);
		if (call.wasAsked && call.parentId === undefined) reason = (await this.#resumeBatch(ctx)) ?? reason;
		if (reason !== undefined) return { block: true, reason };
		await this.#before(call, ctx);
		return undefined;
	}

	/** The calls that passed before a prompt have not run yet, and the user has had time to edit or to switch modes. */
	async #resumeBatch(ctx: ExtensionContext): Promise<string | undefined> {
		for (const feature of this.#wiring.hooks) await feature.waited?.(ctx);
		for (const call of this.running().filter((it) => this.#isStricterNow(it))) {
			const block = (await this.#check(call, ctx)) ?? openQuestions(call)[0];
			if (!block) continue;
			// Pi has no later hook before its own tools, so only an abort stops this one.
			this.#notices.say(ctx, `the session no longer allows a waiting call of ${call.tool}, so the turn was stopped.`);
			ctx.abort();
			return `Blocked by Belay. ${block.reason}`;
		}
		return undefined;
	}

	/** Takes `call` through check and ask. Gives why it must not run, or `undefined` if it may. */
	async judge(call: CallRecord, ctx: ExtensionContext): Promise<string | undefined> {
		let outcome: Outcome;
		try {
			// The user may switch modes while a prompt is open.
			do outcome = await this.#decide(call, ctx);
			while (mayRun(outcome) && this.#isStricterNow(call));
		} catch (error) {
			outcome = { kind: "blocked", reason: `Belay could not judge this call: ${messageOf(error)}. Tell the user.` };
		}
		call.outcome = outcome;
		await this.announce(call, outcome, ctx);
		if (mayRun(outcome)) {
			for (const warning of call.warnings) this.#notices.say(ctx, warning);
			return undefined;
		}
		if (!ctx.hasUI) this.#notices.say(ctx, `blocked ${call.tool}: ${outcome.reason}`);
		return `Blocked by Belay. ${outcome.reason}`;
	}

	/** The strictest answer wins, and no question is put twice. */
	async #decide(call: CallRecord, ctx: ExtensionContext): Promise<Outcome> {
		let block = await this.#check(call, ctx);
		const isAppealed = block?.trustWouldHelp === true && ctx.hasUI;
		if (block && isAppealed && (await this.#appeal(call, block, ctx))) block = await this.#check(call, ctx);
		if (block) return { kind: "blocked", reason: block.reason };

		const asks = openQuestions(call);
		if (asks.length === 0) {
			return { kind: call.approved.length > 0 ? "approved" : "allowed", reason: reasonOf(call.approved) };
		}
		if (isAppealed)
			return { kind: "blocked", reason: `${reasonOf(asks)}\nMake the call again, and the user will be asked.` };
		call.wasAsked = true;
		const outcome = await this.ask(call, asks, ctx);
		if (mayRun(outcome)) call.approved.push(...asks);
		return outcome;
	}

	/** Check: fixes the restriction and the confinement, then collects answers. Gives the first that blocks. */
	async #check(call: CallRecord, ctx: ExtensionContext): Promise<Answer | undefined> {
		const { restrictions, confiner, hooks } = this.#wiring;
		await restrictions.load(ctx);
		call.restriction = restrictions.current();
		call.isSandboxed = await this.#sandbox.isOn(ctx);
		const profile = call.restriction ? "review" : call.isSandboxed ? "work" : undefined;
		const isConfined = profile && call.tool === "bash" && (await confiner.isAble());
		call.confinement = isConfined ? { profile, writable: [], readable: [] } : undefined;
		call.answers = [];
		for (const feature of hooks) {
			const answer = await feature.check?.(call, ctx);
			if (answer) call.answers.push(answer);
			if (answer?.action === "block") return answer;
		}
		return undefined;
	}

	async #appeal(call: CallRecord, block: Answer, ctx: ExtensionContext): Promise<boolean> {
		call.wasAsked = true;
		for (const feature of this.#wiring.hooks) if (await feature.appeal?.(call, block, ctx)) return true;
		return false;
	}

	/** Ask: the first feature that can reach someone does. A subagent's questions enter here. */
	async ask(call: GatedCall, asks: Answer[], ctx: ExtensionContext): Promise<Outcome> {
		for (const feature of this.#wiring.hooks) {
			const outcome = await feature.ask?.(call, asks, ctx);
			if (outcome) return outcome;
		}
		return { kind: "unattended", reason: `${reasonOf(asks)}\n${UNATTENDED}` };
	}

	async announce(call: GatedCall, outcome: Outcome, ctx: ExtensionContext): Promise<void> {
		for (const feature of this.#wiring.hooks) await feature.decided?.(call, outcome, ctx);
	}

	/** Before: Pi takes every call of a batch this far before it starts any. */
	async #before(call: CallRecord, ctx: ExtensionContext): Promise<void> {
		this.#records.set(call.id, call);
		const { hooks } = this.#wiring;
		const areWatching = await Promise.all(hooks.map((feature) => feature.watches?.(ctx)));
		if (areWatching.includes(true)) call.reach = await this.#files.enter(call, ctx);
		for (const feature of hooks) await feature.before?.(call, ctx);
	}

	/**
	 * Execute: one of Belay's own tools is about to run `given`. If another extension has changed its command, or the
	 * session has become stricter, it is judged again. Throws if it must not run.
	 */
	async execute(given: GatedCall, ctx: ExtensionContext): Promise<CallRecord> {
		const call = this.#records.get(given.id) ?? new CallRecord(given);
		const isChanged = call.input.command !== given.input.command;
		if (isChanged) [call.input, call.approved] = [{ ...given.input }, []];
		if (isChanged || !call.outcome || this.#isStricterNow(call)) {
			const reason = await this.judge(call, ctx);
			if (reason !== undefined) throw new Error(reason);
		}
		if (isChanged) {
			// What was saved for the old command says nothing of the new one.
			call.isBesideOthers = true;
			await this.#release(call, ctx);
			await this.#before(call, ctx);
		}
		return call;
	}

	/** The text that `bash` runs for `call`. No event and no model sees what the features add. */
	async commandOf(call: CallRecord, ctx: ExtensionContext): Promise<string> {
		let command = String(call.input.command);
		for (const feature of this.#wiring.hooks) command = (await feature.decorate?.(command, call, ctx)) ?? command;
		return command;
	}

	/** After: each feature sees the result as the earlier ones left it. */
	async #after(event: ToolResultEvent, ctx: ExtensionContext): Promise<ToolResultEventResult | undefined> {
		const { toolCallId: id, toolName: tool, input } = event;
		const call = this.#records.get(id) ?? new CallRecord({ id, tool, input }, event.parentToolCallId);
		// Defined and not assigned, since an assignment would be judged as a rewrite.
		if (call.isRewritten) Object.defineProperty(input, "command", { value: call.input.command, writable: true });
		await this.#files.leave(call.reach, ctx);
		let changes: ToolResultEventResult | undefined = withNote(
			event,
			call.warnings.map((text) => `Belay warns: ${text}`).join("\n"),
		);
		for (const feature of this.#wiring.hooks) {
			try {
				const more = await feature.after?.(call, { ...event, ...changes } as ToolResultEvent, ctx);
				// As in Pi, new content outdates the structured form unless that comes with it.
				if (more) changes = { ...changes, ...(more.content && { structuredContent: undefined }), ...more };
			} catch (error) {
				// To throw would lose what the earlier features hid from the result.
				this.#notices.once(ctx, `A fault after a call of ${tool}: ${messageOf(error)}`, "error");
			}
		}
		this.#drop(call);
		return changes;
	}

	async #abandon(call: CallRecord | undefined, ctx: ExtensionContext): Promise<void> {
		if (!call) return;
		this.#drop(call);
		await this.#release(call, ctx);
	}

	async #release(call: CallRecord, ctx: ExtensionContext): Promise<void> {
		await this.#files.leave(call.reach, ctx);
		call.reach = undefined;
		for (const feature of this.#wiring.hooks) await feature.abandoned?.(call, ctx);
	}

	#drop(call: CallRecord): void {
		this.#records.delete(call.id);
		call.end();
	}

	async restored(files: string[], ctx: ExtensionContext): Promise<void> {
		for (const feature of this.#wiring.hooks) await feature.restored?.(files, ctx);
	}

	async bequests(ctx: ExtensionContext): Promise<Partial<Parent>> {
		return Object.assign({}, ...(await Promise.all(this.#wiring.hooks.map((feature) => feature.bequeath?.(ctx)))));
	}

	#isStricterNow({ restriction, isSandboxed }: CallRecord): boolean {
		const now = this.#wiring.restrictions.current();
		return (now !== undefined && now.name !== restriction?.name) || (this.#sandbox.wasOn && !isSandboxed);
	}
}
