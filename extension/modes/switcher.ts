import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Restriction } from "../host/record.js";
import type { Session } from "../host/session.js";
import { messageOf } from "../host/text.js";
import type { Catalog } from "./catalog.js";
import { CHOICE, type Choice, lastChoice } from "./history.js";
import { canChangeFiles, type Mode, restricts, standIn } from "./mode.js";
import { PI_TOOLS, ToolSet, withCompanions } from "./tool-set.js";

/** The session's mode: entering it, leaving it, and what it restricts. */
export class Switcher {
	readonly session: Session;
	readonly tools: ToolSet;
	mode: Mode | undefined;
	/** Whether a tool list alone turns the guard on. It does until the policy has been read. */
	guardsToolLists = true;
	/** Each is told after the mode has changed. */
	readonly listeners: Array<(ctx: ExtensionContext) => void | Promise<void>> = [];
	/** The model to go back to, while a mode has set another. */
	#ownModel: string | undefined;

	constructor(session: Session) {
		this.session = session;
		this.tools = new ToolSet(session.pi);
	}

	/** What restricts the session now, if anything does. */
	restriction(): Restriction | undefined {
		// A subagent is as restricted as its parent. A short tool list is its role, and no sign of what the user wants.
		const parent = this.session.parent();
		if (parent) return parent.restriction;
		const { mode } = this;
		if (mode && restricts(mode)) return { name: `${mode.name} mode`, listed: withCompanions(mode.tools) };
		const active = this.session.pi.getActiveTools();
		if (!this.guardsToolLists || canChangeFiles(active)) return undefined;
		const listed = [...active.filter((name) => PI_TOOLS.includes(name)), ...this.#namedByUser(active)];
		return { name: "a tool list without edit or write", listed: withCompanions([...listed, ...(mode?.tools ?? [])]) };
	}

	/** Other extensions' tools switch themselves on, so being active does not show that the user wants one. */
	#namedByUser(active: string[]): string[] {
		const { pi, values } = this.session;
		const isCli = ["pi", "pi-rpc"].includes(process.title);
		// An SDK host's list shows only in that the other tools are gone.
		if (!isCli && !canChangeFiles(pi.getAllTools().map((tool) => tool.name))) return active;
		const named = (isCli && values.agent.parseArgs(process.argv.slice(2)).tools) || pi.getSettings().defaultTools || [];
		return named.map((name) => name.replace(/^\+/, ""));
	}

	/** Takes back the tools that have switched themselves on against the mode. Gives the active ones. */
	keepTools(): string[] {
		if (this.mode) this.tools.apply(this.mode);
		return this.session.pi.getActiveTools();
	}

	/** The modes as their files stand now. */
	async catalog(ctx: ExtensionContext): Promise<Catalog> {
		const { Catalog, foldersOf } = await import("./catalog.js");
		const trusted = await this.session.trusted(ctx);
		return Catalog.load(foldersOf(ctx.cwd, this.session.values.agent.getAgentDir()), trusted === true);
	}

	/** Enters `mode`, or leaves the present one, and records that in the session. */
	async choose(mode: Mode | undefined, ctx: ExtensionContext, own = this.tools.own()): Promise<void> {
		await this.#enter(mode, own, ctx);
		await this.#followModel(ctx);
		const choice: Choice = { version: 1, name: mode?.name ?? null, tools: own, model: this.#ownModel };
		this.session.pi.appendEntry(CHOICE, choice);
		await this.#announce(ctx);
	}

	/** Enters the mode that `--start-mode` names. */
	async start(name: string, ctx: ExtensionContext): Promise<void> {
		const earlier = lastChoice(ctx);
		this.#ownModel = earlier?.model;
		const isStale = earlier && (earlier.name !== null || !earlier.wasUsed);
		await this.choose(await this.#load(name, ctx), ctx, isStale ? earlier.tools : undefined);
	}

	/** Takes up the mode of the current branch, after a reload, a resume, a fork or a move in the tree. */
	async restore(ctx: ExtensionContext, hasMoved: boolean): Promise<void> {
		const choice = lastChoice(ctx);
		if (!choice && !this.mode) return;
		const mode = typeof choice?.name === "string" ? await this.#load(choice.name, ctx) : undefined;
		// Pi restores the tools of the last request, which are right unless a mode had a hand in them.
		if (mode || this.mode || !choice?.wasUsed) await this.#enter(mode, choice?.tools ?? this.#firstTools(ctx), ctx);
		this.#ownModel ??= choice?.model;
		if (hasMoved) await this.#followModel(ctx);
		await this.#announce(ctx);
	}

	/** Tells the person of tools that the mode lists in vain. Bundled modes list some that need not exist. */
	reportUnknownTools(ctx: ExtensionContext): void {
		const { mode } = this;
		const unknown = mode && mode.scope !== "bundled" ? this.tools.unknownIn(mode) : [];
		if (unknown.length === 0) return;
		this.session.notices.once(ctx, `${mode?.file} lists tools that Pi does not have now: ${unknown.join(", ")}.`);
	}

	/** The tools from before any mode was chosen. */
	#firstTools(ctx: ExtensionContext): string[] {
		const first = ctx.sessionManager.getEntries().find((it) => it.type === "custom" && it.customType === CHOICE);
		return first?.type === "custom" ? (first.data as Choice).tools : this.tools.own();
	}

	async #load(name: string, ctx: ExtensionContext): Promise<Mode> {
		const found = await this.catalog(ctx).then((catalog) => catalog.find(name), messageOf);
		if (typeof found !== "string") return found;
		const next = ctx.hasUI ? "Until you choose a mode with /mode, this session can only read." : "Nothing was run.";
		this.session.notices.say(ctx, `${found} ${next}`, "error");
		return standIn(name, found);
	}

	async #enter(mode: Mode | undefined, own: string[], ctx: ExtensionContext): Promise<void> {
		this.mode = mode;
		this.tools.apply(mode, own);
		if (!mode?.withheld) return;
		this.session.notices.once(
			ctx,
			`${mode.file} would give ${mode.name} more (${mode.withheld.join(", ")}). ` +
				"It can only tighten that mode until you trust the project: run /belay trust, or pi --approve.",
		);
	}

	async #followModel(ctx: ExtensionContext): Promise<void> {
		const present = ctx.model && `${ctx.model.provider}/${ctx.model.id}`;
		const wanted = this.mode?.model;
		if (wanted && (await this.#setModel(wanted, present, ctx))) this.#ownModel ??= present;
		else if (this.#ownModel) {
			await this.#setModel(this.#ownModel, present, ctx);
			this.#ownModel = undefined;
		}
	}

	async #setModel(name: string, present: string | undefined, ctx: ExtensionContext): Promise<boolean> {
		if (name === present) return true;
		const slash = name.indexOf("/");
		const model = ctx.modelRegistry.find(name.slice(0, slash), name.slice(slash + 1));
		if (model && (await this.session.pi.setModel(model))) return true;
		const why = model ? "has no credentials for" : "does not know";
		this.session.notices.say(ctx, `Pi ${why} the model ${name}, so it is not used.`);
		return false;
	}

	async #announce(ctx: ExtensionContext): Promise<void> {
		for (const listener of this.listeners) await listener(ctx);
	}
}
