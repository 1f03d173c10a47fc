import type { BashOperations, ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Session } from "../host/session.js";
import type { Tree } from "../host/tree.js";
import type { Background } from "./background.js";
import { execute, shellOf } from "./execute.js";
import { processSettings } from "./settings.js";

type Definition = ReturnType<Session["values"]["agent"]["createBashToolDefinition"]>;

/** Pi's own `bash` tool, with the supervisor underneath. */
export class SupervisedBash {
	readonly #session: Session;
	readonly #background: Background;
	/** The command that the gate passed, for each call that has yet to end. */
	readonly #judged = new Map<string, unknown>();
	#definition: Definition | undefined;

	constructor(session: Session, background: Background) {
		this.#session = session;
		this.#background = background;
		session.checks.observers.push(({ id, tool, input }, { kind }) => {
			if (tool === "bash" && (kind === "allowed" || kind === "approved")) this.#judged.set(id, input.command);
		});
		session.pi.on("tool_execution_end", ({ toolCallId }) => void this.#judged.delete(toolCallId));
	}

	/** Whether this tool is the one that will execute a `bash` call. */
	isInForce(): boolean {
		// Every definition has its own list of guidelines, which Pi hands back as it is.
		return this.#definition !== undefined && this.#current()?.promptGuidelines === this.#definition.promptGuidelines;
	}

	/** Takes the place of Pi's built-in tool, and of no other. */
	async register(ctx: ExtensionContext): Promise<void> {
		const { pi, values } = this.#session;
		if (this.#current()?.sourceInfo.source !== "builtin" || !(await this.#session.isOn("processes", ctx))) return;
		this.#definition = {
			...values.agent.createBashToolDefinition(ctx.cwd),
			defaultActive: false,
			execute: (...call) => this.#execute(...call),
		};
		// Under --tools, registering any tool turns on all that the flag names.
		const active = pi.getActiveTools();
		pi.registerTool(this.#definition as ToolDefinition);
		if (pi.getActiveTools().length !== active.length) pi.setActiveTools(active);
	}

	#current() {
		return this.#session.pi.getAllTools().find(({ name }) => name === "bash");
	}

	async #execute(...[id, input, signal, onUpdate, ctx]: Parameters<Definition["execute"]>) {
		const session = this.#session;
		const { command } = input;
		if (this.#judged.get(id) !== command) {
			const refusal = await session.checks.refusal({ id, tool: "bash", input: { ...input } }, ctx);
			if (refusal !== undefined) throw new Error(refusal);
		}
		const { timeoutSeconds, graceMs, keep } = await processSettings(session, ctx);
		let tree: Tree | undefined;
		const exec: BashOperations["exec"] = (text, cwd, options) =>
			execute(shellOf(session), text, { ...options, cwd, graceMs, keep }, (started) => {
				tree = started;
				this.#background.add(started, command, ctx);
			});
		const commandPrefix = session.pi.getSettings().shellCommandPrefix;
		const tool = session.values.agent.createBashToolDefinition(ctx.cwd, { commandPrefix, operations: { exec } });
		const decorated = await session.shell.decorate({ id, command, isConfined: false }, ctx);
		const timeout = input.timeout ?? timeoutSeconds;
		const result = await tool.execute(id, { command: decorated, timeout }, signal, onUpdate, ctx);
		const text = tree && (await this.#background.describe(tree));
		return text ? { ...result, content: [...result.content, { type: "text" as const, text }] } : result;
	}
}
