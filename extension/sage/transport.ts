import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import type { Spawned } from "../host/processes.js";
import type { SageCli } from "./cli.js";

const MAX_LINE_BYTES = 16 << 20;

/** MCP's stdio transport over a supervised process. The SDK's own would start one that could outlive Pi. */
export class SupervisedTransport implements Transport {
	onclose: (() => void) | undefined;
	onerror: ((error: Error) => void) | undefined;
	onmessage: ((message: JSONRPCMessage) => void) | undefined;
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
		server.stderr.resume();
		server.stdout.on("data", (piece: Buffer) => this.#take(piece)).on("end", () => void this.close());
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

	#take(piece: Buffer): void {
		try {
			this.#lines.append(piece);
		} catch {
			return void this.close();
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
