import type { AgentBeforeSettleEvent, BoundaryResult, InputEvent } from "@earendil-works/pi-coding-agent";
import { textOf } from "../host/text.js";
import type { Hooks } from "./hooks.js";
import type { Indexer } from "./indexer.js";
import type { Lane } from "./lane.js";
import { withoutOwnBlocks } from "./protocol.js";
import { retrieve } from "./retrieval.js";
import { clip } from "./trace.js";
import type { Trail } from "./trail.js";

export const MESSAGE = "belay-trail";
/** How often, for one prompt, the `stop` hook may send the model back to work. */
const MAX_CONTINUATIONS = 2;

export interface TurnParts {
	trail: Trail;
	hooks: Hooks;
	indexer: Indexer;
	/** The `post-edit` hooks that are still to run. */
	edits: Lane;
	autoIndex: boolean;
}

/** Trail's part in a session's start, in each prompt, and in the end of each run. */
export class Turns {
	readonly #parts: TurnParts;
	#source: "startup" | "resume" | "compact";
	#hasTriedIndexing = false;
	#orienting: Promise<void> | undefined;
	#continuations = 0;
	#owesSync = true;

	constructor(parts: TurnParts, source: "startup" | "resume") {
		this.#parts = parts;
		this.#source = source;
	}

	/** Does what a session's start calls for, as soon as the mode allows. It never waits for an index. */
	async wake(): Promise<void> {
		const { trail, hooks, indexer, autoIndex } = this.#parts;
		const { hasGraph, isWorkTree } = trail.repository;
		if (!hasGraph && isWorkTree && autoIndex && trail.mayWrite && !this.#hasTriedIndexing) {
			this.#hasTriedIndexing = true;
			void trail.attempt("indexer", () => indexer.build().then(() => this.wake()));
		}
		if (!hooks.areOn || !hasGraph) return;
		this.#orienting ??= hooks.run("session-start", { source: this.#source }).then(({ context }) => {
			if (!trail.shown.isOriented) trail.post(context, () => trail.shown.add({ isOriented: true }));
		});
		await this.#orienting;
	}

	/** The model may have lost Trail's guidance, with the rest of its past. */
	afterRewind(source: "resume" | "compact"): void {
		const { trail } = this.#parts;
		trail.reread();
		if (trail.shown.isOriented) return;
		this.#source = source;
		this.#orienting = undefined;
		void this.wake();
	}

	/** Gathers context for a prompt. Gives whether Trail lets it be sent. */
	async admit({ text }: InputEvent): Promise<boolean> {
		const { trail, hooks, indexer } = this.#parts;
		this.#continuations = 0;
		const [, reply, found] = await Promise.all([
			this.wake(),
			hooks.run("prompt", { prompt: text }),
			indexer.running ? undefined : trail.attempt("retrieval", () => retrieve(trail, text)),
		]);
		if (reply.objection) {
			trail.session.notices.say(trail.ctx, `Trail held this prompt back: ${reply.objection.reason}`);
			return false;
		}
		const context = withoutOwnBlocks(reply.context);
		trail.post(context);
		// If a later Trail heads its pack in other words, the hook's copy is still there, and is the only one.
		const isRepeat = found?.pointers.length && found.pointers.every((pointer) => context?.includes(pointer));
		if (found) trail.shown.add({ novelty: found.novelty });
		if (!isRepeat) trail.post(found?.text);
		return true;
	}

	/** Runs the `stop` hook, which starts the sync and may send the model back to work. */
	async beforeSettling(event: AgentBeforeSettleEvent): Promise<BoundaryResult | undefined> {
		const { trail, hooks, edits } = this.#parts;
		if (event.continue || event.outcome !== "completed" || !hooks.areOn) return undefined;
		const last = event.context.contextMessages.findLast((message) => message.role === "assistant");
		const payload = {
			stop_hook_active: this.#continuations > 0,
			last_assistant_message: clip(textOf(last?.content ?? "")),
		};
		// A sync starts only once `post-edit` has marked the graph dirty (Graft's src/claude/hooks.ts:210).
		const isEarly = edits.isBusy;
		const { objection } = await hooks.run("stop", payload);
		this.#owesSync = isEarly;
		if (!objection || this.#continuations++ >= MAX_CONTINUATIONS) return undefined;
		this.#owesSync = true;
		const content = [objection.reason, ...trail.takeMail()].join("\n\n");
		const entry = { type: "custom_message", customType: MESSAGE, content, display: true } as const;
		return { entries: [...event.entries, entry], continue: true };
	}

	/** A run that was cut short, or that ended ahead of its `post-edit` hooks, gets its sync in the background. */
	settled(): void {
		const { hooks, edits } = this.#parts;
		hooks.dismissStandby();
		if (this.#owesSync) edits.add("sync", async () => void (await hooks.run("stop", { stop_hook_active: true })));
		this.#owesSync = true;
	}
}
