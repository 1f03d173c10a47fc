import type {
	BashOperations,
	BashToolOptions,
	ExtensionContext,
	ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { confinementAbility, lacks } from "../host/confinement.js";
import type { Session } from "../host/session.js";
import { shellOf } from "../host/shell-program.js";
import { messageOf } from "../host/text.js";
import type { Tree } from "../host/tree.js";
import type { Background } from "./background.js";
import type { ConfinedRun } from "./confined.js";
import { execute } from "./execute.js";
import { forPowerShell } from "./powershell.js";
import { processSettings } from "./settings.js";
import { WISH } from "./wish.js";

type Definition = ReturnType<Session["values"]["agent"]["createBashToolDefinition"]>;

/** Pi's own `bash` or `powershell` tool, with the supervisor underneath. */
export class SupervisedShell {
	readonly #tool: "bash" | "powershell";
	readonly #session: Session;
	readonly #background: Background;
	#definition: Definition | undefined;
	#takesWishes = false;

	constructor(session: Session, background: Background, name: "bash" | "powershell") {
		this.#tool = name;
		this.#session = session;
		this.#background = background;
	}

	async canConfine(): Promise<boolean> {
		return this.isInForce() && (await confinementAbility()).level !== "none";
	}

	/** The confinement that a restricted mode's next call would get, for the banner. */
	async describeConfinement(ctx: ExtensionContext): Promise<string | undefined> {
		const ability = await confinementAbility();
		if (ability.level === "none" || !(await this.willBeInForce(ctx))) return undefined;
		const open = lacks(ability, "review").map((what) => what.split(" (")[0]);
		const network = ability.level === "full" ? "own loopback" : "no TCP";
		return `confined, ${network}${open.length > 0 ? ` (not held: ${open.join(", ")})` : ""}`;
	}

	async willBeInForce(ctx: ExtensionContext): Promise<boolean> {
		const session = this.#session;
		const isWanted = async () => (await session.isOn("processes", ctx)) || session.sandbox.isOn(ctx);
		return this.isInForce() || (this.#current()?.sourceInfo.source === "builtin" && isWanted());
	}

	/** Whether this tool is the one that will execute a call. */
	isInForce(): boolean {
		// Every definition has its own list of guidelines, which Pi hands back as it is.
		return this.#definition !== undefined && this.#current()?.promptGuidelines === this.#definition.promptGuidelines;
	}

	/** Takes the place of Pi's built-in tool, and of no other. */
	async register(ctx: ExtensionContext): Promise<void> {
		const { pi } = this.#session;
		const takesWishes = this.#tool === "bash" && (await this.#session.sandbox.isOn(ctx));
		if (this.isInForce() ? takesWishes === this.#takesWishes : !(await this.willBeInForce(ctx))) return;
		this.#takesWishes = takesWishes;
		const { parameters, ...plain } = this.#define(ctx.cwd);
		const properties = { ...parameters.properties, sandbox: WISH };
		this.#definition = {
			...plain,
			parameters: takesWishes ? { ...parameters, properties } : parameters,
			defaultActive: false,
			execute: (...call) => this.#execute(...call),
		};
		// Under --tools, registering any tool turns on all that the flag names.
		const active = pi.getActiveTools();
		pi.registerTool(this.#definition as ToolDefinition);
		if (pi.getActiveTools().length !== active.length) pi.setActiveTools(active);
	}

	#current() {
		return this.#session.pi.getAllTools().find(({ name }) => name === this.#tool);
	}

	#define(cwd: string, options?: BashToolOptions): Definition {
		const { agent } = this.#session.values;
		if (this.#tool === "bash") return agent.createBashToolDefinition(cwd, options);
		return agent.createPowerShellToolDefinition(cwd, { operations: options?.operations });
	}

	async #execute(...[id, input, signal, onUpdate, ctx]: Parameters<Definition["execute"]>) {
		const session = this.#session;
		const { command } = input;
		const call = await session.pipeline.execute({ id, tool: this.#tool, input }, ctx);
		const { timeoutSeconds, graceMs, keep } = await processSettings(session, ctx);
		let tree: Tree | undefined;
		let confined: ConfinedRun | undefined;
		const own = (started: Tree) => {
			tree = started;
			this.#background.add(started, command, ctx);
		};
		const exec: BashOperations["exec"] = async (text, cwd, options) => {
			if (this.#tool === "powershell") {
				const shell = session.values.agent.getPowerShellConfig();
				return execute(shell, forPowerShell(shell.shell, text), { ...options, cwd }, own);
			}
			const shell = shellOf(session);
			const env = call.searchPath && !call.confinement ? { ...options.env, PATH: call.searchPath } : options.env;
			if (call.confinement) {
				confined = await (await import("./confined.js")).prepareConfined(session, call, call.confinement, env, ctx);
			}
			const onData = (data: Buffer, isStderr: boolean) => {
				confined?.watch(data, isStderr);
				options.onData(data);
			};
			const confinement = confined?.confinement;
			return execute(shell, text, { ...options, env, onData, cwd, graceMs, keep, confinement }, own);
		};
		const commandPrefix = session.pi.getSettings().shellCommandPrefix;
		const tool = this.#define(ctx.cwd, { commandPrefix, operations: { exec } });
		const decorated = this.#tool === "powershell" ? command : await session.pipeline.commandOf(call, ctx);
		const timeout = input.timeout ?? timeoutSeconds;
		const explain = async () => (await confined?.explain())?.filter(Boolean).join("\n");
		const result = await tool
			.execute(id, { command: decorated, timeout }, signal, onUpdate, ctx)
			.catch(async (error) => {
				// A command that waits for what it was refused ends in a timeout.
				const text = await explain();
				throw text && !signal?.aborted ? new Error(`${messageOf(error)}\n${text}`) : error;
			});
		const text = [await explain(), tree && (await this.#background.describe(tree))].filter(Boolean).join("\n");
		return text ? { ...result, content: [...result.content, { type: "text" as const, text }] } : result;
	}
}
