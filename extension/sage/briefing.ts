import { messageOf, textOf } from "../host/text.js";
import type { SageCli } from "./cli.js";
import { type McpBridge, mcpTools } from "./mcp-tools.js";
import type { SageSettings } from "./settings.js";
import { parseSkillName } from "./skill.js";
import { jsonMembers, membersOf, type ToolDefinition } from "./tool.js";

const MAX_CONTEXT_CHARACTERS = 16_384;
const MAX_LISTED = 40;
const LIST_MS = 3000;

/** What Sage has for a session as it starts. */
export interface Briefing {
	/** Sage's context, then what it has loaded. */
	text: string;
	tools: ToolDefinition[];
}

/** Never rejects: what Sage cannot give is left out, and `tell` hears of it once. */
export async function brief(
	cli: SageCli,
	bridge: McpBridge,
	takenNames: string[],
	tell: (message: string) => void,
): Promise<Briefing> {
	const missing: string[] = [];
	const note = (what: string) => (error: unknown) => void missing.push(`its ${what} (${messageOf(error)})`);
	const listing = mcpTools(bridge, takenNames).catch(note("MCP tools"));
	const [context = "", tools = [], ...lists] = await Promise.all([
		cli.context().catch(note("context")),
		listing,
		...["skills", "behaviors"].map(async (domain) =>
			(await listing)?.some(({ name }) => name === "sage_search") ? inventory(bridge, domain) : "",
		),
	]);
	if (missing.length > 0) tell(`Sage starts without ${missing.join(" and ")}.`);
	const shown = context.length > MAX_CONTEXT_CHARACTERS ? `${context.slice(0, MAX_CONTEXT_CHARACTERS)}…` : context;
	return { text: [shown, ...lists].filter(Boolean).join("\n"), tools };
}

/** The keys in whatever array the listing holds. Nothing depends on it, so any failure gives nothing. */
async function inventory(bridge: McpBridge, domain: string): Promise<string> {
	const args = { domain, action: "list", params: {} };
	const result = await bridge.callTool("sage_search", args, AbortSignal.timeout(LIST_MS)).catch(() => undefined);
	if (!result || result.isError) return "";
	const keys = Object.values(jsonMembers(textOf(result.content)))
		.flat()
		.flatMap((entry) => parseSkillName(String(membersOf(entry).key ?? ""))?.key ?? []);
	const more = keys.length > MAX_LISTED ? `, and ${keys.length - MAX_LISTED} more` : "";
	return keys.length > 0 ? `Sage's ${domain}: ${keys.slice(0, MAX_LISTED).join(", ")}${more}` : "";
}

/** A briefing's `text` for a model that is offered these of Sage's `tools`. It names no other. */
export function sectionOf(text: string, tools: string[], settings: SageSettings, hasShell: boolean): string {
	const facts = [text, tools.length > 0 && `Sage's tools: ${tools.join(", ")}`].filter(Boolean).join("\n");
	return `${facts}\n\n${settings.addsGuardrails ? guardrails(tools, settings.allowsShell, hasShell) : ""}`.trim();
}

/** The few lines that tell the model how to use what is there. */
function guardrails(tools: string[], allowsShell: boolean, hasShell: boolean): string {
	const lines = [
		tools.includes("sage_search") && "sage_search reads. It takes {domain, action, params}.",
		tools.includes("sage_execute") && "sage_execute changes. It takes {domain, action, params}.",
		"Sage's tools cannot sign transactions. Never ask for, print or pass on a key or a password.",
		"Choose a skill from <available_skills>, and load it whole before you follow it. A search result is not a load.",
		tools.includes("sage_mark_guided_use") &&
			"If a loaded skill guided this turn, call sage_mark_guided_use with its key. Loading alone is not use.",
		hasShell && allowsShell && "Run `sage suggest skill` only when asked, and never `sage suggest hook skill`.",
		hasShell && !allowsShell && "Do not run `sage` in the shell.",
	];
	return lines.flatMap((line) => (line ? [`- ${line}`] : [])).join("\n");
}
