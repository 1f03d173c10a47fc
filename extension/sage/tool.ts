export type Content = { type: "text"; text: string } | { type: "image"; data: string; mimeType: string };

export interface ToolResult {
	content: Content[];
	details: unknown;
}

/** A tool in the shape that Pi's minor versions have in common. `parameters` is a JSON Schema. */
export interface ToolDefinition {
	name: string;
	label: string;
	description: string;
	parameters: object;
	annotations?: { readOnlyHint?: boolean; destructiveHint?: boolean; idempotentHint?: boolean };
	execute(toolCallId: string, params: unknown, signal?: AbortSignal, ...more: unknown[]): Promise<ToolResult>;
}

export const NO_PARAMETERS = { type: "object", properties: {}, additionalProperties: false };

export const textResult = (text: string, details?: unknown): ToolResult => ({
	content: [{ type: "text", text }],
	details,
});

/** `value`'s members, or none if it is not an object. */
export function membersOf(value: unknown): Record<string, unknown> {
	return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
}

/** The members of the JSON object in `text`, or none if it holds anything else. */
export function jsonMembers(text: string): Record<string, unknown> {
	try {
		return membersOf(JSON.parse(text));
	} catch {
		return {};
	}
}
