// The session's side of `belay run`. It is loaded only there.
import { connect, type Socket } from "node:net";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Errand, RUN_VARIABLE, TAKEN } from "../host/errand.js";
import type { Hooks } from "../host/hooks.js";
import type { Session } from "../host/session.js";
import { messageOf } from "../host/text.js";
import { type Brief, type FromSession, listen, PROTOCOL, RUN_FLAG, send, type ToSession } from "./protocol.js";
import { describeSession, obstacleIn } from "./readiness.js";
import { relay } from "./relay.js";

type Obstacle = Parameters<Errand["require"]>[0];

export class Run implements Errand {
	readonly brief: Brief;
	readonly signal: AbortSignal;
	isSandboxed = false;
	readonly #socket: Socket;
	readonly #obstacles: Obstacle[] = [];
	#starting: Promise<void> | undefined;

	private constructor(socket: Socket, brief: Brief, signal: AbortSignal) {
		this.#socket = socket;
		this.brief = brief;
		this.signal = signal;
	}

	/** Greets the command that listens at `path`, and takes its brief. */
	static async join(path: string): Promise<Run> {
		// Subagents, and any Pi that the model starts, are sessions of their own.
		process.env[RUN_VARIABLE] = TAKEN;
		const [socket, stop] = [connect(path), new AbortController()];
		const brief = await new Promise<Brief>((resolve, reject) => {
			socket.once("close", () => reject(new Error(`no \`belay run\` answers at ${path}, which ${RUN_VARIABLE} names`)));
			listen<ToSession>(socket, (message) => (message.type === "brief" ? resolve(message) : stop.abort()));
			void send(socket, { type: "hello", protocol: PROTOCOL });
		});
		return new Run(socket.unref(), brief, stop.signal);
	}

	get checks(): Errand["checks"] {
		return this.brief.checks;
	}

	require(obstacle: Obstacle): void {
		this.#obstacles.push(obstacle);
	}

	step(text: string): void {
		void this.#send({ type: "step", text });
	}

	conclude(verdict: object): void {
		void this.#send({ type: "verdict", verdict });
	}

	/** Gives its part in each call. */
	attach(session: Session): Hooks {
		const { pi } = session;
		pi.registerFlag(RUN_FLAG, { type: "boolean", description: "Set by `belay run`" });
		// The last event before a request. By then every extension has registered its tools.
		pi.on("agent_start", async (_, ctx) => {
			this.#starting ??= this.#start(session, ctx);
			await this.#starting;
			if (this.signal.aborted) ctx.abort();
		});
		pi.on("session_shutdown", () => this.#send({ type: "goodbye" }));
		return relay(session, (message) => void this.#send(message));
	}

	/** Pi would log a handler's error and send the prompt all the same, so a refusal ends the process. */
	async #start(session: Session, ctx: ExtensionContext): Promise<void> {
		try {
			const why = (await session.sandbox.isOn(ctx)) ? await session.sandbox.obstacle(ctx) : "it is off";
			if (why && this.brief.needsSandbox)
				throw new Error(`The sandbox cannot hold this run: ${why}. To run without it, add --no-sandbox.`);
			this.isSandboxed = !why;
			for (const obstacle of [() => obstacleIn(session, ctx), ...this.#obstacles]) {
				const reason = await obstacle(ctx);
				if (reason) throw new Error(reason);
			}
			this.signal.addEventListener("abort", () => ctx.abort());
			await this.#send({ type: "ready", session: describeSession(session, this.isSandboxed, ctx) });
		} catch (error) {
			await this.#send({ type: "refusal", reason: messageOf(error) });
			process.exit(1);
		}
	}

	#send(message: FromSession): Promise<void> {
		return send(this.#socket, message);
	}
}
