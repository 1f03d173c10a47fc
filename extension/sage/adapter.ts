import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionContext, MessageEndEvent } from "@earendil-works/pi-coding-agent";
import type { Session } from "../host/session.js";
import { textOf } from "../host/text.js";
import { Bridge } from "./bridge.js";
import { brief, sectionOf } from "./briefing.js";
import { CAPTURE_NOTICE, Capture } from "./capture.js";
import { Catalog } from "./catalog.js";
import { type SageCli, WRITE_MS } from "./cli.js";
import { GUIDED_USE, guidedUseTool } from "./guided-use.js";
import { Loads } from "./loads.js";
import { inPrompt, inRead, inSageResult } from "./observe.js";
import type { SageSettings } from "./settings.js";
import type { ToolDefinition } from "./tool.js";

/** Sage, awake in one of Pi's sessions. */
export class Adapter {
	readonly cli: SageCli;
	readonly settings: SageSettings;
	readonly catalog: Catalog;
	readonly loads: Loads;
	readonly capture: Capture | undefined;
	readonly #session: Session;
	readonly #bridge: Bridge;
	readonly #tell: (message: string) => void;
	/** The arguments of the calls whose results are on their way to the model. */
	readonly inputs = new Map<string, Record<string, unknown>>();
	#toolNames: string[] = [];
	#briefing = "";
	isUp = false;

	constructor(session: Session, cli: SageCli, settings: SageSettings, tell: (message: string) => void) {
		this.#session = session;
		this.cli = cli;
		this.settings = settings;
		this.#tell = tell;
		this.#bridge = new Bridge(cli);
		this.catalog = new Catalog(session.pi, cli);
		this.loads = new Loads(cli);
		this.capture = settings.captures ? new Capture(cli, tell) : undefined;
	}

	async start(ctx: ExtensionContext): Promise<void> {
		const { pi, notices } = this.#session;
		// As a warning, since Pi lets the next plain notice overwrite this one.
		if (this.capture) notices.once(ctx, CAPTURE_NOTICE);
		const taken = [GUIDED_USE, "wallet_status", ...pi.getAllTools().map(({ name }) => name)];
		const briefing = await brief(this.cli, this.#bridge, taken, this.#tell);
		const tools: ToolDefinition[] = [...briefing.tools];
		if (this.capture) tools.push(guidedUseTool(this.loads, this.capture));
		for (const tool of tools) pi.registerTool(tool);
		this.#toolNames = tools.map(({ name }) => name);
		this.#briefing = briefing.text;
		if (this.settings.showsContext && briefing.text) notices.show(ctx, [briefing.text]);
		this.isUp = true;
	}

	/** It changes only when the offered tools do, so that providers' caches hold. */
	get section(): string {
		const offered = this.#session.offeredTools();
		const tools = this.#toolNames.filter((name) => offered.includes(name));
		const hasShell = offered.includes("bash") || offered.includes("powershell");
		return sectionOf(this.#briefing, tools, this.settings, hasShell);
	}

	/** A message is what the model really gets: after every extension's changes, and never a script's nested result. */
	see(message: MessageEndEvent["message"], ctx: ExtensionContext): void {
		if (!this.capture) return;
		this.capture.see(message, ctx.model);
		const sighting = this.#sighting(message);
		if (sighting) this.loads.add(sighting);
	}

	async stop(): Promise<void> {
		const receipts = Promise.race([this.loads.settled(), sleep(WRITE_MS, undefined, { ref: false })]);
		await Promise.all([this.capture?.finish(), receipts, this.#bridge.stop()]);
	}

	#sighting(message: MessageEndEvent["message"]) {
		if (message.role === "user") return inPrompt(textOf(message.content), this.catalog, this.#session.values);
		if (message.role !== "toolResult") return undefined;
		const input = this.inputs.get(message.toolCallId);
		this.inputs.delete(message.toolCallId);
		if (!input || message.isError) return undefined;
		if (message.toolName === "read") return inRead(input, textOf(message.content), this.catalog);
		if (!this.#toolNames.includes(message.toolName)) return undefined;
		const json = message.content.map((part) => textOf([part])).find((text) => text.trimStart().startsWith("{"));
		return inSageResult(message.toolName, input, json ?? "");
	}
}
