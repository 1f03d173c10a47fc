import { homedir } from "node:os";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { CodeGraph, type GraphView } from "#native";
import type { Session } from "../host/session.js";
import { messageOf, oneLine } from "../host/text.js";
import type { Install } from "./find.js";
import { Formatter, MAX_DEPENDENTS } from "./formatter.js";
import { Repository, scopeOf } from "./repository.js";
import { Shown } from "./shown.js";

const MAX_MAIL = 20;

/** What the parts of this feature share in one session. */
export class Trail {
	readonly session: Session;
	readonly ctx: ExtensionContext;
	readonly install: Install;
	readonly repository: Repository;
	readonly graph: CodeGraph;
	readonly formatter: Formatter;
	shown: Shown;
	/** The file or folder that was last worked on, from the graph's root. */
	inHand: string;
	/** Called when something that the footer shows may have changed. */
	onChange = () => {};

	readonly #closing = new AbortController();
	readonly #work = new Set<Promise<unknown>>();
	#mail: Array<{ text: string; onDelivery?: () => void }> = [];
	readonly #failed = new Set<string>();

	constructor(session: Session, ctx: ExtensionContext, install: Install) {
		this.session = session;
		this.ctx = ctx;
		this.install = install;
		this.repository = new Repository(ctx.cwd, homedir(), install.name);
		this.graph = new CodeGraph(this.repository.root, ctx.cwd, homedir());
		this.formatter = new Formatter(install);
		this.shown = new Shown(session.pi, ctx.sessionManager.getBranch());
		this.inHand = this.graph.locate(".") ?? "";
	}

	/** Aborted when the session ends. */
	get closing(): AbortSignal {
		return this.#closing.signal;
	}

	/** Work in the background asks this before it touches Pi, whose objects throw once their session is gone. */
	get isOver(): boolean {
		try {
			void this.ctx.cwd;
		} catch {
			// An SDK host may dispose of a session with no shutdown event.
			this.#closing.abort();
		}
		return this.closing.aborted;
	}

	get mayWrite(): boolean {
		return !this.session.isRestricted();
	}

	/** Does `work`, and fails open: an error is no answer, and each `part` of Trail gets one notice a session. */
	async attempt<T>(part: string, work: () => Promise<T>): Promise<T | undefined> {
		if (this.isOver) return undefined;
		try {
			return await this.own(work());
		} catch (error) {
			if (this.isOver || this.#failed.has(part)) return undefined;
			this.#failed.add(part);
			const cause = oneLine(messageOf(error), 300);
			this.session.notices.say(this.ctx, `Carrying on without an answer from Trail's ${part}: ${cause}`);
			return undefined;
		}
	}

	/** Makes the session's end wait for `work`, which `closing` must cut short. */
	own<T>(work: Promise<T>): Promise<T> {
		this.#work.add(work);
		return work.finally(() => this.#work.delete(work));
	}

	async close(): Promise<void> {
		this.#closing.abort();
		await Promise.allSettled(this.#work);
	}

	/** The graph's size and sub-projects, with the dependents of `files`. */
	async view(files: string[] = []): Promise<GraphView | undefined> {
		const { wiringFile } = this.repository;
		return (await this.attempt("graph", () => this.graph.view(wiringFile, files, MAX_DEPENDENTS))) ?? undefined;
	}

	async scopeInHand(): Promise<string | undefined> {
		const view = await this.view();
		return scopeOf(this.inHand, view?.scopes ?? []);
	}

	/** Keeps `text` for the model. It travels with the next tool result or prompt, and so never starts a turn. */
	post(text: string | undefined, onDelivery?: () => void): void {
		if (!text || this.#mail.some((item) => item.text === text)) return;
		this.#mail = [...this.#mail, { text, onDelivery }].slice(-MAX_MAIL);
	}

	takeMail(): string[] {
		const mail = this.#mail.splice(0);
		for (const { onDelivery } of mail) onDelivery?.();
		return mail.map(({ text }) => text);
	}

	/** After a compaction or a move in the tree, the model has another past. */
	reread(): void {
		this.shown = new Shown(this.session.pi, this.ctx.sessionManager.getBranch());
		this.onChange();
	}
}
