import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { removeLog } from "./logs.js";
import { type OwnRunOptions, type RunOptions, type RunResult, runToEnd } from "./run.js";
import { type Spawned, spawnStreaming } from "./spawn.js";
import type { ProcessOptions, Tree, TreeOptions } from "./tree.js";
import { isPiCli } from "./trust.js";

export type { ProcessOptions, RunOptions, RunResult, Spawned };

/** The trees of the model's shell, each with its command. One that has ended stays for as long as its log does. */
export type ShellTrees = Map<Tree, string>;

/** Where a session leaves its shell's trees for the one that replaces it. A reload resets modules, but not this. */
const HANDOVER = Symbol.for("pi-belay.shell-trees.v1");

/** The processes that one session owns. */
export class Processes {
	/** They last until Pi quits, while Belay's own work ends with the session. */
	shellTrees: ShellTrees = new Map();
	readonly #own = new Set<Tree>();

	/** Runs a command to its end, as the public `run` does. What it leaves running is adopted until shutdown. */
	run(options: OwnRunOptions & Pick<TreeOptions, "confinement">): Promise<RunResult> {
		return runToEnd(options, (tree) => this.#adopt(tree));
	}

	/** Starts a command with streams. What it leaves running is adopted until shutdown. */
	spawn(options: ProcessOptions): Promise<Spawned> {
		return spawnStreaming(options, (tree) => this.#adopt(tree));
	}

	/** Ends every tree, the shell's too, and resolves once they are reaped. */
	async endAll(): Promise<void> {
		await Promise.all([...this.#own, ...this.shellTrees.keys()].map((tree) => tree.end()));
		for (const tree of this.shellTrees.keys()) removeLog(tree.log);
	}

	/** Takes over the trees that the session before this one left. */
	inherit(ctx: Pick<ExtensionContext, "sessionManager">): void {
		const place = handoverPlace(ctx);
		this.shellTrees = place[HANDOVER] ?? this.shellTrees;
		delete place[HANDOVER];
	}

	/** Call it after the features have registered, so that their own last work can still run. */
	endAtShutdown(pi: ExtensionAPI): void {
		pi.on("session_shutdown", ({ reason }, ctx) => {
			if (reason === "reload" || (reason !== "quit" && isPiCli())) {
				handoverPlace(ctx)[HANDOVER] = this.shellTrees;
				this.shellTrees = new Map();
			}
			return this.endAll();
		});
	}

	#adopt(tree: Tree): void {
		this.#own.add(tree);
		void tree.ended.then(() => this.#own.delete(tree));
	}
}

/** An SDK host may replace several sessions at once, so there only a reload, which keeps its manager, hands over. */
function handoverPlace(ctx: Pick<ExtensionContext, "sessionManager">): { [HANDOVER]?: ShellTrees } {
	return (isPiCli() ? globalThis : ctx.sessionManager) as object;
}
