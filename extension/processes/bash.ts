import type {
	BashOperations,
	BashToolOptions,
	ExtensionContext,
	ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { ruleOn } from "../host/call.js";
import { confinementAbility, planConfinement } from "../host/confinement.js";
import type { Session } from "../host/session.js";
import { shellOf } from "../host/shell-program.js";
import { messageOf } from "../host/text.js";
import type { Tree } from "../host/tree.js";
import type { Background } from "./background.js";
import { execute } from "./execute.js";
import { forPowerShell } from "./powershell.js";
import { Refusals } from "./refusals.js";
import { processSettings } from "./settings.js";

type Definition = ReturnType<Session["values"]["agent"]["createBashToolDefinition"]>;

const LEVELS = { isolated: "confined, own loopback", closed: "confined, no TCP", none: undefined };

/** Pi's own `bash` or `powershell` tool, with the supervisor underneath. */
export class SupervisedShell {
	readonly #tool: "bash" | "powershell";
	readonly #session: Session;
	readonly #background: Background;
	#definition: Definition | undefined;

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
		if (!this.isInForce() && !(await this.#mayRegister(ctx))) return undefined;
		return LEVELS[(await confinementAbility()).level];
	}

	/** Whether this tool is the one that will execute a call. */
	isInForce(): boolean {
		// Every definition has its own list of guidelines, which Pi hands back as it is.
		return this.#definition !== undefined && this.#current()?.promptGuidelines === this.#definition.promptGuidelines;
	}

	/** Takes the place of Pi's built-in tool, and of no other. */
	async register(ctx: ExtensionContext): Promise<void> {
		const { pi } = this.#session;
		if (!(await this.#mayRegister(ctx))) return;
		this.#definition = {
			...this.#define(ctx.cwd),
			defaultActive: false,
			execute: (...call) => this.#execute(...call),
		};
		// Under --tools, registering any tool turns on all that the flag names.
		const active = pi.getActiveTools();
		pi.registerTool(this.#definition as ToolDefinition);
		if (pi.getActiveTools().length !== active.length) pi.setActiveTools(active);
	}

	async #mayRegister(ctx: ExtensionContext): Promise<boolean> {
		return this.#current()?.sourceInfo.source === "builtin" && (await this.#session.isOn("processes", ctx));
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
		let refusals: Refusals | undefined;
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
			if (!call.confinement) return execute(shell, text, { ...options, cwd, graceMs, keep }, own);
			const policy = await session.policy(ctx);
			const plan = await planConfinement(policy, options.env, call.confinement);
			const { categories } = (await ruleOn(policy, call)).verdict;
			refusals = new Refusals(plan.withheld, command, categories.join() === "safeRead");
			const onData = (data: Buffer) => {
				refusals?.watch(data);
				options.onData(data);
			};
			return execute(shell, text, { ...options, onData, cwd, graceMs, confinement: plan.encoded }, own);
		};
		const commandPrefix = session.pi.getSettings().shellCommandPrefix;
		const tool = this.#define(ctx.cwd, { commandPrefix, operations: { exec } });
		const decorated = this.#tool === "powershell" ? command : await session.pipeline.commandOf(call, ctx);
		const timeout = input.timeout ?? timeoutSeconds;
		const explain = () => {
			const explanation = refusals?.explain();
			if (explanation) session.notices.once(ctx, explanation.toPerson);
			return explanation?.toModel;
		};
		const result = await tool.execute(id, { command: decorated, timeout }, signal, onUpdate, ctx).catch((error) => {
			// A command that waits for what it was refused ends in a timeout.
			const text = signal?.aborted ? undefined : explain();
			throw text ? new Error(`${messageOf(error)}\n${text}`) : error;
		});
		const text = explain() ?? (tree && (await this.#background.describe(tree)));
		return text ? { ...result, content: [...result.content, { type: "text" as const, text }] } : result;
	}
}
