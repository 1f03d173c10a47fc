import { textOf } from "../host/text.js";
import { type Content, membersOf, NO_PARAMETERS, type ToolDefinition, type ToolResult } from "./tool.js";

/** The same as Pi's own tools allow. */
const MAX_RESULT_CHARACTERS = 50 * 1024;
const PROJECT_CONTEXT = { domain: "meta", action: "get_project_context", params: {} };

/** A tool that Sage's server lists. */
export interface McpTool {
	name: string;
	description?: string | undefined;
	inputSchema: object;
	annotations?: ToolDefinition["annotations"];
}

export interface McpResult {
	content: Content[];
	isError: boolean;
}

/** The connection to `sage mcp start`. */
export interface McpBridge {
	listTools(): Promise<McpTool[]>;
	callTool(name: string, args?: Record<string, unknown>, signal?: AbortSignal): Promise<McpResult>;
	/** Ends the server for good. */
	stop(): Promise<void>;
}

/** Whatever the server lists, but for names that are `taken` or that no provider accepts; and `sage_status`. */
export async function mcpTools(bridge: McpBridge, taken: Iterable<string>): Promise<ToolDefinition[]> {
	const listed = await bridge.listTools();
	const call = async (name: string, args: unknown, signal?: AbortSignal) =>
		toToolResult(await bridge.callTool(name, membersOf(args), signal));
	const tools = listed.map(
		({ name, description, inputSchema, annotations }): ToolDefinition => ({
			name,
			label: name,
			description: description ?? `Sage's ${name} tool.`,
			parameters: { properties: {}, ...inputSchema },
			annotations,
			execute: (_id, params, signal) => call(name, params, signal),
		}),
	);
	if (listed.some(({ name }) => name === "sage_search")) {
		tools.push({
			name: "sage_status",
			label: "sage_status",
			description: "Shows Sage's network, account and project context.",
			parameters: NO_PARAMETERS,
			annotations: { readOnlyHint: true },
			execute: (_id, _params, signal) => call("sage_search", PROJECT_CONTEXT, signal),
		});
	}
	const names = new Set(taken);
	return tools.filter(({ name }) => /^[\w-]{1,64}$/.test(name) && !names.has(name) && names.add(name));
}

function toToolResult({ content, isError }: McpResult): ToolResult {
	let text = textOf(content);
	if (text.length > MAX_RESULT_CHARACTERS) {
		const kept = text.slice(0, MAX_RESULT_CHARACTERS).replace(/\p{Cs}$/u, "");
		text = `${kept}\n[Cut after ${kept.length} of ${text.length} characters. Ask for less.]`;
	}
	if (isError) throw new Error(text || "Sage's tool failed.");
	return { content: [{ type: "text", text }, ...content.filter((part) => part.type === "image")], details: undefined };
}
