import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../host/text.js";
import { type HookEvent, parseReply, type Reply } from "./protocol.js";
import type { Trail } from "./trail.js";
import { Worker } from "./worker.js";

/** The hooks that something waits for during a run. They get the worker that is already loaded. */
const AWAITED: HookEvent[] = ["pre-bash", "pre-edit", "stop"];
/** Starting the next one competes with the tool for a core, so it waits a moment. */
const RESTART_DELAY_MS = 50;
const GOODBYE_LIMIT_MS = 3000;

/** Graft 0.12 uses the id unchecked as a file's name. */
export function sessionIdOf(ctx: ExtensionContext): string {
	return ctx.sessionManager
		.getSessionId()
		.replace(/[^\w-]/g, "_")
		.slice(0, 128);
}

/** Trail's hooks, each in a supervised process of its own. */
export class Hooks {
	readonly #trail: Trail;
	readonly #events: HookEvent[];
	readonly #isIndexed: () => boolean;
	#standby: Worker | undefined;
	#restart: NodeJS.Timeout | undefined;
	#wantsStandby = false;
	#hasRun = false;

	/** `events` are the hooks that this Trail has. */
	constructor(trail: Trail, events: HookEvent[], isIndexed: () => boolean) {
		this.#trail = trail;
		this.#events = events;
		this.#isIndexed = isIndexed;
	}

	/** Any hook may write Trail's state into the project, so a restricted mode runs none. */
	get areOn(): boolean {
		return !this.#trail.isOver && this.#trail.mayWrite && this.#isIndexed();
	}

	/** A crash, a timeout or an invalid reply is no answer. */
	async run(event: HookEvent, fields: object, signal?: AbortSignal): Promise<Reply> {
		if (!this.areOn || !this.#events.includes(event)) return {};
		const trail = this.#trail;
		this.#hasRun = true;
		const reply = await trail.attempt("hooks", async () => {
			try {
				const output = await this.#workerFor(event).ask(event, this.#payload(fields), signal);
				const reply = await parseReply(event, output);
				if (reply.notice) trail.session.notices.say(trail.ctx, reply.notice, "info");
				return reply;
			} catch (error) {
				if (signal?.aborted) return undefined;
				throw new Error(`${event}: ${messageOf(error)}`);
			}
		});
		trail.onChange();
		if (AWAITED.includes(event) && this.#wantsStandby) {
			clearTimeout(this.#restart);
			this.#restart = setTimeout(() => this.prepareStandby(), RESTART_DELAY_MS).unref();
		}
		return reply ?? {};
	}

	/** Loading Trail takes about half a second. While the model works, one worker has done that ahead of the next call. */
	prepareStandby(): void {
		this.#wantsStandby = true;
		if (this.areOn) this.#standby ??= new Worker(this.#trail, this.#trail.closing);
	}

	dismissStandby(): void {
		this.#wantsStandby = false;
		clearTimeout(this.#restart);
		this.#standby?.end();
		this.#standby = undefined;
	}

	/** Runs `session-end`, which has nothing to say, and outlasts the other workers. */
	async sayGoodbye(): Promise<void> {
		if (!this.#hasRun || !this.#trail.mayWrite || !this.#events.includes("session-end")) return;
		const worker = new Worker(this.#trail, AbortSignal.timeout(GOODBYE_LIMIT_MS));
		await worker.ask("session-end", this.#payload({})).catch(() => {});
		worker.end();
		await worker.ended;
	}

	#workerFor(event: HookEvent): Worker {
		const standby = AWAITED.includes(event) ? this.#standby : undefined;
		if (standby) this.#standby = undefined;
		return standby ?? new Worker(this.#trail, this.#trail.closing);
	}

	/**
	 * Trail guesses the host from the fields that it is sent, and trusts it accordingly (Trail's src/trace/host.ts). With
	 * no transcript or timestamp among them, Pi is honestly unknown.
	 */
	#payload(fields: object): object {
		return { session_id: sessionIdOf(this.#trail.ctx), cwd: this.#trail.repository.root, ...fields };
	}
}
