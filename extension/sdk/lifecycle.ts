import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

type Handler = (event: object, ctx: ExtensionContext) => unknown;
type On = (name: string, handler: Handler) => () => void;

/** Events of which one comes first in any run, however the host starts it. */
const FIRST_EVENTS = ["input", "before_agent_start", "agent_start", "tool_call", "user_bash"];

/**
 * Gives the features exactly one start and one shutdown. Under the SDK, Pi fires the first only from `bindExtensions`,
 * and the second not even from `dispose`.
 */
export class Lifecycle {
	/** What the features take for Pi's API. */
	readonly pi: ExtensionAPI;
	sessionManager: ExtensionContext["sessionManager"] | undefined;
	/** The latest that Pi has handed out. It throws once the host has disposed of its session. */
	#ctx: ExtensionContext | undefined;
	readonly #handlers = new Map([
		["session_start", new Set<Handler>()],
		["session_shutdown", new Set<Handler>()],
	]);
	#started: Promise<unknown[]> | undefined;
	#ended: Promise<unknown[]> | undefined;

	constructor(pi: ExtensionAPI) {
		const realOn = pi.on.bind(pi) as On;
		const on: On = (name, handler) => {
			const handlers = this.#handlers.get(name)?.add(handler);
			return handlers ? () => void handlers.delete(handler) : realOn(name, handler);
		};
		this.pi = Object.create(pi, { on: { value: on } });
		realOn("session_start", (event, ctx) => this.#start(event, ctx));
		for (const name of FIRST_EVENTS) {
			realOn(name, (_, ctx) => this.#start({ type: "session_start", reason: "startup" }, ctx));
		}
		realOn("session_shutdown", async (event, ctx) => {
			this.#ctx = ctx;
			report(await this.end(event));
		});
	}

	get hasEnded(): boolean {
		return this.#ended !== undefined;
	}

	/** Aborts the run under way, if there is one. */
	abort(): void {
		try {
			this.#ctx?.abort();
		} catch {
			// The host has disposed of the session, and so of its run.
		}
	}

	/** Gives what the handlers threw. */
	end(event: object = { type: "session_shutdown", reason: "quit" }): Promise<unknown[]> {
		this.#ended ??= Promise.resolve(this.#started).then(() => this.#fire("session_shutdown", event));
		return this.#ended;
	}

	async #start(event: object, ctx: ExtensionContext): Promise<void> {
		this.#ctx = ctx;
		this.sessionManager = ctx.sessionManager;
		if (this.#started || this.#ended) return void (await this.#started);
		this.#started = this.#fire("session_start", event);
		report(await this.#started);
	}

	/** As in Pi, one handler's failure does not stop the next. */
	async #fire(name: string, event: object): Promise<unknown[]> {
		const errors: unknown[] = [];
		for (const handler of this.#handlers.get(name) ?? []) {
			try {
				if (this.#ctx) await handler(event, this.#ctx);
			} catch (error) {
				errors.push(error);
			}
		}
		return errors;
	}
}

/** Hands a handler's failure on to Pi, which tells the host. */
function report(errors: unknown[]): void {
	if (errors.length > 0) throw errors[0];
}
