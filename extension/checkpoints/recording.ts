import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Asked, Checkpoints } from "#native";
import type { PromptLog, RestoreLog } from "../generated.js";
import { describeCall, toNativeCall } from "../host/call.js";
import type { Parent } from "../host/parent.js";
import type { CallRecord, GatedCall, Outcome } from "../host/record.js";
import type { Session } from "../host/session.js";
import { messageOf, oneLine } from "../host/text.js";

const MAX_PROMPT_CHARS = 2000;
const MAX_CALL_CHARS = 500;
const MAX_REFUSED_CHARS = 1 << 16;
const MAX_TOLD = 40;
const UNSAVED =
	"Blocked by Belay. This call may run only if it can be undone, and its checkpoint could not be saved. Tell the user.";

export const VISIT_ENTRY = "belay-visit";

/** An entry's name in the store. Its id alone is short enough to recur in another conversation. */
export const anchorOf = (entry: SessionEntry | undefined): string => (entry ? `${entry.id} ${entry.timestamp}` : "");

/** One session's use of the store. A fault costs one notice, and never a call. */
export class Recording {
	readonly session: Session;
	#opened: Promise<Checkpoints> | undefined;
	/** What the user last wrote, until the store has been told. */
	#unheard: string | undefined = "";
	#hasSpoken = false;
	readonly #begun = new WeakSet<CallRecord>();
	/** The prompts that have had a call since the last report. */
	readonly #unreported = new Set<number>();
	/** The time of the latest restore that this conversation knows of. */
	#knownUntil: number | undefined;
	readonly #mail = new Map<string, string>();
	/** Calls reach the store in their order. */
	#queue: Promise<unknown> = Promise.resolve();
	#hasFailed = false;

	constructor(session: Session) {
		this.session = session;
	}

	open(ctx: ExtensionContext): Promise<Checkpoints> {
		this.#opened ??= this.session.files.workspace(ctx).then((workspace) => new Checkpoints(workspace));
		return this.#opened;
	}

	hear(prompt: string): void {
		// All that a subagent does belongs to its parent's prompt.
		if (!this.#hasSpoken || !this.session.parent()) this.#unheard = prompt.slice(0, MAX_PROMPT_CHARS);
		this.#hasSpoken = true;
	}

	async begin(call: CallRecord, ctx: ExtensionContext): Promise<void> {
		const { reach } = call;
		if (!reach || reach.isEmpty || !(await this.session.isOn("checkpoints", ctx))) return;
		const [text, anchor] = [oneLine(describeCall(call), MAX_CALL_CHARS), anchorOf(ctx.sessionManager.getLeafEntry())];
		const isSaved = await this.#using(ctx, async (store) => {
			const asked = await this.#takeAsked(ctx);
			this.#begun.add(call);
			await store.begin(asked, text, anchor, call.isBesideOthers, reach);
			return true;
		});
		if (call.answers.some((it) => it.needsCheckpoint) && !(isSaved && (await this.holds(call, ctx))))
			throw new Error(UNSAVED);
	}

	async holds({ tool, input }: GatedCall, ctx: ExtensionContext): Promise<boolean> {
		// Only the model's calls are recorded, and `/verify` has its commands judged too.
		if (ctx.isIdle() || !(await this.session.isOn("checkpoints", ctx))) return false;
		const call = toNativeCall(tool, input);
		return (await this.#using(ctx, async (store) => store.holds(await this.#takeAsked(ctx), call))) === true;
	}

	async finish(call: CallRecord, ctx: ExtensionContext): Promise<undefined> {
		const prompt = this.#begun.delete(call) && (await this.#using(ctx, (store) => store.finish()));
		if (prompt) this.#unreported.add(prompt);
	}

	async rebase(ctx: ExtensionContext): Promise<void> {
		if (this.#opened) await this.#using(ctx, (store) => store.rebase());
	}

	async refuse(call: GatedCall, { kind }: Outcome, ctx: ExtensionContext): Promise<void> {
		if (!(await this.session.isOn("checkpoints", ctx))) return;
		const text = describeCall(call).slice(0, MAX_REFUSED_CHARS);
		await this.#using(ctx, async (store) => store.refuse(await this.#takeAsked(ctx), text, kind));
	}

	async bequeath(ctx: ExtensionContext): Promise<Partial<Parent>> {
		if (ctx.isIdle() || !(await this.session.isOn("checkpoints", ctx))) return {};
		const number = await this.#using(ctx, async (store) => store.number(await this.#takeAsked(ctx)));
		return number ? { prompt: { project: (await this.session.files.workspace(ctx)).root, number } } : {};
	}

	/** What the prompts since the last report have changed. */
	async takeAftermath(ctx: ExtensionContext): Promise<PromptLog[]> {
		const numbers = [...this.#unreported];
		this.#unreported.clear();
		const logs = await Promise.all(numbers.map((number) => this.#using(ctx, (store) => store.log(number))));
		return logs.flatMap((log) => (log as { prompts: PromptLog[] } | undefined)?.prompts ?? []);
	}

	/** Learns of the restores since the model last spoke, made here or anywhere else. */
	async catchUp(ctx: ExtensionContext): Promise<void> {
		const isAnswer = (entry: SessionEntry) => entry.type === "message" && entry.message.role === "assistant";
		const lastAnswer = this.#knownUntil === undefined && ctx.sessionManager.getEntries().findLast(isAnswer);
		const since = lastAnswer ? Date.parse(lastAnswer.timestamp) : this.#knownUntil;
		this.#knownUntil = since ?? Date.now();
		if (since === undefined || !(await this.session.isOn("checkpoints", ctx))) return;
		const restores = ((await this.#using(ctx, (store) => store.restoresSince(since))) ?? []) as RestoreLog[];
		const files = restores.flatMap((restore) => restore.files).filter(({ path }) => !path.endsWith("/"));
		this.#knownUntil = restores.at(-1)?.time ?? since;
		for (const { path, change } of files) this.#mail.set(path, change === "deleted" ? "removed" : "restored");
		if (files.length > 0) await this.session.pipeline.restored([...new Set(files.map(({ path }) => path))], ctx);
	}

	/** The files now fit the conversation, so the model needs no word of how they came to. */
	forgetRestores(): void {
		this.#knownUntil = Date.now();
		this.#mail.clear();
	}

	/** What the model must be told before it goes on. */
	takeMail(): string | undefined {
		const lines = [...this.#mail].map(([path, what]) => `- ${what}: ${oneLine(path, 300)}`);
		this.#mail.clear();
		if (lines.length === 0) return undefined;
		return [
			"The user has used undo or redo, so these files are no longer as you last saw them:",
			...lines.slice(0, MAX_TOLD),
			...(lines.length > MAX_TOLD ? [`- and ${lines.length - MAX_TOLD} more`] : []),
			"Read one again before you rely on it. Do not make the undone changes again unless you are asked to.",
		].join("\n");
	}

	async close(): Promise<void> {
		await this.#queue;
		await this.#opened?.then((store) => store.close()).catch(() => {});
	}

	async #takeAsked(ctx: ExtensionContext): Promise<Asked | undefined> {
		const text = this.#unheard;
		this.#unheard = undefined;
		if (text === undefined) return undefined;
		const prompt = this.session.parent()?.prompt;
		const isSameProject = prompt?.project === (await this.session.files.workspace(ctx)).root;
		return { session: ctx.sessionManager.getSessionId(), text, number: isSameProject ? prompt?.number : undefined };
	}

	#using<T>(ctx: ExtensionContext, work: (store: Checkpoints) => Promise<T>): Promise<T | undefined> {
		const turn = this.#queue
			.then(async () => work(await this.open(ctx)))
			.catch((error: unknown) => {
				const message = `A checkpoint could not be saved, so some changes cannot be undone. ${messageOf(error)}.`;
				if (!this.#hasFailed) this.session.notices.say(ctx, message, "error");
				this.#hasFailed = true;
				return undefined;
			});
		this.#queue = turn;
		return turn;
	}
}
