import { finished } from "node:stream/promises";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import type { Spawned } from "../host/processes.js";
import { oneLine } from "../host/text.js";
import type { SageCli } from "./cli.js";

const MAX_LINE_BYTES = 16 << 20;
const MAX_LOG_CHARACTERS = 4096;

/** MCP's stdio transport over a supervised process. The SDK's own would start one that could outlive Pi. */
export class SupervisedTransport implements Transport {
	onclose: (() => void) | undefined;
	onerror: ((error: Error) => void) | undefined;
	onmessage: ((message: JSONRPCMessage) => void) | undefined;
	/** Why it closed, if the server was the cause. */
	cause: string | undefined;
	readonly #cli: SageCli;
	readonly #lines = new ReadBuffer({ maxBufferSize: MAX_LINE_BYTES });
	#server: Promise<Spawned> | undefined;
	#closed: Promise<void> | undefined;

	constructor(cli: SageCli) {
		this.#cli = cli;
	}

	async start(): Promise<void> {
		this.#server = this.#cli.startMcpServer();
		const server = await this.#server;
		// A pending request has a timer of its own, so an idle server need not keep a host running.
		server.unref();
		let log = "";
		server.stderr.setEncoding("utf8").on("data", (text: string) => {
			log = (log + text).slice(-MAX_LOG_CHARACTERS);
		});
		server.stdout.on("data", (piece: Buffer) => this.#take(piece));
		// Both end with the server's exit, and its last words must be in by then.
		void Promise.allSettled([finished(server.stdout), finished(server.stderr)]).then(() => {
			const lastLine = oneLine(log.trim().split("\n").at(-1) ?? "", 200);
			return this.#fail(lastLine ? `it ended, saying "${lastLine}"` : "it ended");
		});
	}

	/** It does not wait for the write: a server that has stopped reading is for the request's deadline to catch. */
	async send(message: JSONRPCMessage): Promise<void> {
		(await this.#server)?.stdin.write(serializeMessage(message));
	}

	close(): Promise<void> {
		this.#closed ??= (async () => {
			const server = await this.#server?.catch(() => undefined);
			this.onclose?.();
			await server?.end();
		})();
		return this.#closed;
	}

	#fail(cause: string): Promise<void> {
		if (!this.#closed) this.cause = cause;
		return this.close();
	}

	#take(piece: Buffer): void {
		try {
			this.#lines.append(piece);
		} catch {
			return void this.#fail(`it sent a line of over ${MAX_LINE_BYTES >> 20} MiB`);
		}
		for (;;) {
			try {
				const message = this.#lines.readMessage();
				if (message === null) return;
				this.onmessage?.(message);
			} catch (error) {
				// A line of JSON that is no message, such as a log record.
				this.onerror?.(error as Error);
			}
		}
	}
}
