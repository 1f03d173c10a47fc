import type { AgentSession, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { loadPolicy, type Policy } from "#native";
import { Processes } from "../host/processes.js";
import { messageOf, printable, textOf } from "../host/text.js";
import { Bridge } from "../sage/bridge.js";
import { brief, sectionOf } from "../sage/briefing.js";
import { CAPTURE_NOTICE, Capture } from "../sage/capture.js";
import { SageCli } from "../sage/cli.js";
import { locate } from "../sage/locate.js";
import type { McpBridge } from "../sage/mcp-tools.js";
import { NO_SCANNER, refuseShellUse, scanCall, scanResult, unidentified } from "../sage/security.js";
import { readSettings, type SageSettings } from "../sage/settings.js";
import type { ToolDefinition, ToolResult } from "../sage/tool.js";
import { walletTool } from "../sage/wallet.js";
import { channelOf, GLOVE_SETTINGS, type GloveSettings } from "./glove.js";
import { type Known, warnOfUnknown } from "./options.js";

export type { McpBridge, McpResult, McpTool } from "../sage/mcp-tools.js";
export type { ToolDefinition };

const RESERVED_NAMES = ["read", "bash", "edit", "write", "grep", "find", "ls", "powershell", "wallet_status"];

/** An option that is left out follows its `SAGE_*` variable. Glove's have no defaults. */
export interface SageP2Config extends GloveSettings {
	/** A name or a path. Any but the plain `sage` is taken at its word. */
	sageBin?: string | undefined;
	sageProfile?: string | undefined;
	/** The harness's label in Sage's records. By default, `pi-agent-core`. */
	source?: string | undefined;
	/** Whether prompts and responses are captured. */
	enableRlmFeedback?: boolean | undefined;
	/** Whether wrapped tools are scanned. */
	enableSecurityHooks?: boolean | undefined;
	/** Where Sage runs. By default, the process's working directory. */
	cwd?: string | undefined;
	/** Takes each message for the person, once. By default they go to stderr. */
	onNotice?: ((message: string) => void) | undefined;
	/** @deprecated Ignored. */
	suggestLimit?: number;
	/** @deprecated Ignored. */
	suggestDebounceMs?: number;
	/** @deprecated Ignored. */
	enableProvision?: boolean;
}

const OPTIONS: Known<SageP2Config> = {
	...GLOVE_SETTINGS,
	sageBin: true,
	sageProfile: true,
	source: true,
	enableRlmFeedback: true,
	enableSecurityHooks: true,
	cwd: true,
	onNotice: true,
	suggestLimit: true,
	suggestDebounceMs: true,
	enableProvision: true,
};

/** Any of Pi's tools, or a host's own. */
export interface WrappableTool {
	name: string;
	execute(...args: never[]): Promise<unknown>;
}

export type HookableSession = Pick<AgentSession, "sessionId" | "model" | "subscribe" | "sendCustomMessage">;

export interface SageSessionConfig {
	/** Sage's MCP tools, and `wallet_status` if Glove's options are complete. */
	customTools: ToolDefinition[];
	/** Copies of `tools` that Sage scans before and after each call. A finding before the call makes it throw. */
	wrapToolsWithSecurity<T extends WrappableTool>(tools: readonly T[]): T[];
	/** Gives `session` Sage's context, and captures its turns until the returned function is called. */
	setupHooks(session: HookableSession): () => void;
	/** Its `stop` also sends the last captures, and ends every Sage process. */
	mcpBridge: McpBridge;
}

/** Sage and Glove for a host that does not load extensions. Without Sage it says so once, and offers what is left. */
export async function createSageSessionConfig(config: SageP2Config = {}): Promise<SageSessionConfig> {
	warnOfUnknown("createSageSessionConfig", config, OPTIONS);
	const tell = onceEach(config.onNotice ?? ((message) => process.stderr.write(`belay: ${printable(message)}\n`)));
	// First of all, so that no process inherits the descriptor.
	const wallet = walletTools(config, tell);
	const defaults = readSettings(tell);
	const settings = {
		...defaults,
		scans: config.enableSecurityHooks ?? defaults.scans,
		captures: config.enableRlmFeedback ?? defaults.captures,
	};
	const { cwd = process.cwd(), source = "pi-agent-core", sageProfile: profile = settings.profile } = config;
	const named = config.sageBin && config.sageBin !== "sage" ? config.sageBin : process.env.SAGE_BIN;
	const program = locate(named || "sage");
	const processes = new Processes();
	const cliFor = (sessionId = "") =>
		new SageCli({ processes, program: program ?? "", cwd, source, profile, sessionId });
	const identify = () => cliFor().isGenuine();
	const isSage = program && (named || (await identify().catch((error: unknown) => tell(unidentified(error)))));
	if (!isSage) {
		if (!program || isSage === false) tell(NO_SCANNER);
		return withoutSage(wallet, processes);
	}

	const bridge = new Bridge(cliFor());
	const { text, tools } = await brief(cliFor(), bridge, RESERVED_NAMES, tell);
	const names = tools.map(({ name }) => name);
	const context = sectionOf(text, names, settings, true);
	const captures = new Set<Capture>();
	let policy: Promise<Policy> | undefined;
	const shellRefusal = async (tool: string, input: unknown) => {
		policy ??= loadPolicy({ cwd });
		return refuseShellUse(await policy, program, tool, input);
	};
	return {
		customTools: [...tools, ...wallet],
		wrapToolsWithSecurity: (tools) => tools.map((tool) => secured(tool, settings, cliFor, shellRefusal)),
		setupHooks(session) {
			const capture = settings.captures ? new Capture(cliFor(session.sessionId), tell) : undefined;
			if (capture) {
				captures.add(capture);
				tell(CAPTURE_NOTICE);
			}
			const unhook = hook(session, context, settings.showsContext, capture, tell);
			return () => {
				unhook();
				void capture?.finish().then(() => captures.delete(capture));
			};
		},
		mcpBridge: {
			listTools: () => bridge.listTools(),
			callTool: (name, args, signal) => bridge.callTool(name, args, signal),
			async stop() {
				await Promise.all([...captures].map((capture) => capture.finish()));
				await Promise.all([bridge.stop(), processes.endAll()]);
			},
		},
	};
}

/** @deprecated Does nothing. Skills are chosen from Pi's own catalog. */
export function sageInjectSuggestion(..._ignored: unknown[]): void {}

function onceEach(say: (message: string) => void): (message: string) => void {
	const said = new Set<string>();
	return (message) => {
		if (!said.has(message)) say(message);
		said.add(message);
	};
}

function walletTools(settings: GloveSettings, tell: (message: string) => void): ToolDefinition[] {
	try {
		const channel = channelOf(settings);
		return channel ? [walletTool(channel, tell)] : [];
	} catch (error) {
		tell(`There is no wallet tool: ${messageOf(error)}.`);
		return [];
	}
}

function withoutSage(customTools: ToolDefinition[], processes: Processes): SageSessionConfig {
	return {
		customTools,
		wrapToolsWithSecurity: (tools) => [...tools],
		setupHooks: () => () => {},
		mcpBridge: {
			listTools: async () => [],
			callTool: () => Promise.reject(new Error(NO_SCANNER)),
			stop: () => processes.endAll(),
		},
	};
}

function secured<T extends WrappableTool>(
	tool: T,
	{ scans, allowsShell }: SageSettings,
	cliFor: (sessionId?: string) => SageCli,
	shellRefusal: (tool: string, input: unknown) => Promise<string | undefined>,
): T {
	const execute: ToolDefinition["execute"] = async (id, input, signal, onUpdate, ctx) => {
		const cli = cliFor((ctx as ExtensionContext | undefined)?.sessionManager?.getSessionId());
		let refusal = allowsShell ? undefined : await shellRefusal(tool.name, input);
		if (scans) refusal ??= await scanCall(cli, tool.name, input, signal);
		if (refusal) throw new Error(refusal);
		const run = () => (tool as Pick<ToolDefinition, "execute">).execute(id, input, signal, onUpdate, ctx);
		if (!scans) return run();
		const mark = (content: ToolResult["content"]) => scanResult(cli, tool.name, input, content, signal);
		// What a failed command printed reaches the model too.
		const result = await run().catch(async (cause: unknown) => {
			const marked = signal?.aborted ? undefined : await mark([{ type: "text", text: messageOf(cause) }]);
			throw marked ? new Error(textOf(marked), { cause }) : cause;
		});
		const content = await mark(result.content);
		return content ? { ...result, content } : result;
	};
	return { ...tool, execute };
}

function hook(
	session: HookableSession,
	context: string,
	display: boolean,
	capture: Capture | undefined,
	tell: (message: string) => void,
): () => void {
	const giveContext = () => {
		if (!context) return;
		session
			.sendCustomMessage({ customType: "sage-context", content: context, display }, { deliverAs: "nextTurn" })
			.catch((error: unknown) => tell(`Sage's context was not added: ${messageOf(error)}.`));
	};
	giveContext();
	return session.subscribe((event) => {
		if (event.type === "message_end") capture?.see(event.message, session.model);
		else if (event.type === "agent_settled") capture?.endTurn();
		else if (event.type === "compaction_end" && event.result) giveContext();
	});
}
