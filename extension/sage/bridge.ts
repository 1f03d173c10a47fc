import { setTimeout as sleep } from "node:timers/promises";
import { type CallToolResult, Client } from "@modelcontextprotocol/client";
import type { SageCli } from "./cli.js";
import type { McpBridge, McpResult, McpTool } from "./mcp-tools.js";
import type { Content } from "./tool.js";
import { SupervisedTransport } from "./transport.js";

const START_MS = 10_000;
const CALL_MS = 60_000;
const MAX_RESTARTS = 3;
const RESTART_PAUSE_MS = 1000;

/** The official MCP client over `sage mcp start`. A dead server is restarted by the next call; no call is replayed. */
export class Bridge implements McpBridge {
	readonly #cli: SageCli;
	#connection: Promise<Client> | undefined;
	#transport: SupervisedTransport | undefined;
	#starts = 0;
	#isStopped = false;

	constructor(cli: SageCli) {
		this.#cli = cli;
	}

	async listTools(): Promise<McpTool[]> {
		return (await this.#ask((client) => client.listTools(undefined, { signal: AbortSignal.timeout(START_MS) }))).tools;
	}

	async callTool(name: string, args: Record<string, unknown> = {}, signal?: AbortSignal): Promise<McpResult> {
		const options = { signal, timeout: CALL_MS };
		const result = await this.#ask((client) => client.callTool({ name, arguments: args }, options));
		return { content: result.content.map(toContent), isError: result.isError === true };
	}

	async stop(): Promise<void> {
		this.#isStopped = true;
		await this.#transport?.close();
	}

	async #ask<T>(request: (client: Client) => Promise<T>): Promise<T> {
		const client = await this.#client();
		const transport = this.#transport;
		return request(client).catch((error: unknown) => Promise.reject(explained(error, transport)));
	}

	#client(): Promise<Client> {
		this.#connection ??= this.#connect().catch((error: unknown) => {
			this.#connection = undefined;
			throw error;
		});
		return this.#connection;
	}

	async #connect(): Promise<Client> {
		const restarts = this.#starts++;
		if (restarts > MAX_RESTARTS)
			throw new Error(`Sage's MCP server was restarted ${MAX_RESTARTS} times, and stays off.`);
		if (restarts > 0 && !this.#isStopped) await sleep(RESTART_PAUSE_MS);
		if (this.#isStopped) throw new Error("Sage's MCP server has been stopped.");
		const transport = new SupervisedTransport(this.#cli);
		this.#transport = transport;
		const client = new Client({ name: "pi-belay", version: "1" });
		await client.connect(transport, { timeout: START_MS }).catch(async (error: unknown) => {
			await transport.close();
			throw explained(error, transport);
		});
		client.onclose = () => {
			this.#connection = undefined;
		};
		return client;
	}
}

/** Of a server that has gone, the client says only "Connection closed". */
function explained(error: unknown, transport: SupervisedTransport | undefined): unknown {
	if (!transport?.cause) return error;
	return new Error(`The connection to \`sage mcp start\` closed: ${transport.cause}`, { cause: error });
}

function toContent(part: CallToolResult["content"][number]): Content {
	if (part.type === "text") return { type: "text", text: part.text };
	if (part.type === "image") return { type: "image", data: part.data, mimeType: part.mimeType };
	if (part.type === "resource" && "text" in part.resource) return { type: "text", text: part.resource.text };
	return { type: "text", text: part.type === "resource_link" ? part.uri : `[${part.type} content is not shown]` };
}
