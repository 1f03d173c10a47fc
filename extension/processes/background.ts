import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { removeLog, removeOrphanedLogs } from "../host/logs.js";
import type { ShellTrees } from "../host/processes.js";
import type { Session } from "../host/session.js";
import { oneLine } from "../host/text.js";
import type { Tree } from "../host/tree.js";

/** Time for a child that was just forked to become the program that it is meant to be, or to finish. */
const SETTLE_MS = 50;
const MAX_NAMED = 8;
/** How many logs of ended trees are kept. */
const MAX_ENDED = 10;

const hasLog = ({ log }: Tree) => log !== undefined && existsSync(log);

/** What the model's commands have left running. */
export class Background {
	readonly #session: Session;
	/** Until shutdown, after which Pi's context throws. */
	#ctx: ExtensionContext | undefined;
	/** The trees that have ended and left a log, in the order of their ends. */
	readonly #ended: Tree[] = [];
	#hasSwept = false;

	constructor(session: Session) {
		this.#session = session;
		session.pi.on("session_start", (_, ctx) => {
			session.processes.inherit(ctx);
			for (const [tree, command] of session.processes.shellTrees) this.add(tree, command, ctx);
		});
		session.pi.on("session_shutdown", (_, ctx) => {
			this.#ctx = undefined;
			session.status.set(ctx, "processes", undefined);
		});
	}

	/** The adopted trees with their commands, oldest first. */
	list(): Array<[Tree, string]> {
		return [...this.#session.processes.shellTrees].filter(([tree]) => tree.isAdopted);
	}

	/** The trees that have ended and left a log, with their commands, the latest last. */
	listEnded(): Array<[Tree, string]> {
		const { shellTrees } = this.#session.processes;
		return this.#ended.filter((tree) => !tree.isReleased).map((tree) => [tree, shellTrees.get(tree) ?? ""]);
	}

	add(tree: Tree, command: string, ctx: ExtensionContext): void {
		const trees = this.#session.processes.shellTrees.set(tree, command);
		this.#ctx = ctx;
		const show = () => this.#showCount();
		tree.exited.then(show, show);
		void tree.ended.then(() => this.#retire(tree, trees)).then(show);
	}

	/** Tells the model what of `tree` still runs, if anything does. */
	async describe(tree: Tree): Promise<string | undefined> {
		if (tree.isAdopted) await Promise.race([tree.ended, setTimeout(SETTLE_MS)]);
		const members = await tree.members();
		if (members.length === 0) return undefined;
		const lines = members.slice(0, MAX_NAMED).map(({ pid, command, stays }) => {
			return `  pid ${pid}: ${oneLine(command)} (${stays ? "will outlive Pi" : "ends when Pi quits"})`;
		});
		if (members.length > MAX_NAMED) lines.push(`  and ${members.length - MAX_NAMED} more`);
		if (!this.#hasSwept) removeOrphanedLogs();
		this.#hasSwept = true;
		// The keeper takes its orders in turn, so it made the log before it listed the members.
		const output = hasLog(tree) ? `goes to ${tree.log}` : "is not shown";
		return [`Still running in the background. Its further output ${output}`, ...lines].join("\n");
	}

	/** A log is wanted most after its server has crashed. */
	#retire(tree: Tree, trees: ShellTrees): void {
		// After a handover, the next session sees to it.
		if (trees !== this.#session.processes.shellTrees) return;
		if (hasLog(tree)) this.#ended.push(tree);
		else trees.delete(tree);
		for (const old of this.#ended.splice(0, this.#ended.length - MAX_ENDED)) {
			trees.delete(old);
			removeLog(old.log);
		}
	}

	#showCount(): void {
		const count = this.list().length;
		try {
			if (this.#ctx) this.#session.status.set(this.#ctx, "processes", count ? `${count} running (/ps)` : undefined);
		} catch {
			// An SDK host disposes of a session without a shutdown event, and then there is no footer.
			this.#ctx = undefined;
		}
	}
}
