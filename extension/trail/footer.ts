import { join } from "node:path";
import { runTrail } from "./cli.js";
import { readObject, versionIn } from "./find.js";
import { sessionIdOf } from "./hooks.js";
import type { Indexer } from "./indexer.js";
import { Lane } from "./lane.js";
import { tally } from "./trace.js";
import type { Trail } from "./trail.js";

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Trail's part of the footer. */
export class Footer {
	/** What folding last found. */
	runs: number | undefined;
	#skew: string | undefined;
	readonly #trail: Trail;
	readonly #indexer: Indexer;
	readonly #redraws = new Lane(1);

	constructor(trail: Trail, indexer: Indexer) {
		this.#trail = trail;
		this.#indexer = indexer;
	}

	/** Also has a changed graph parsed before a tool call needs it. */
	refresh(): void {
		this.#redraws.add("redraw", () => this.#trail.attempt("status line", () => this.#draw()));
	}

	/** The command on PATH may be another install than the one that supplies the formatter. */
	async compareVersions(): Promise<void> {
		const formatter = this.#trail.install.version;
		// Not `version`, which asks the registry (Graft's src/cli.ts:255).
		const result = await runTrail(this.#trail, ["--version"], { timeoutMs: 20_000 }).catch(() => undefined);
		const binary = result?.exitCode === 0 ? versionIn(result.stdout) : undefined;
		if (formatter && binary && formatter !== binary) this.#skew = `formatter ${formatter} / binary ${binary}`;
		this.refresh();
	}

	async #draw(): Promise<void> {
		const { session, ctx, install } = this.#trail;
		const { progress } = this.#indexer;
		const status = progress ? `${install.name} ${progress}` : await this.#statusLine();
		if (this.#trail.isOver || !ctx.hasUI) return;
		const { calls, failures } = tally(ctx.sessionManager.getBranch());
		const work = calls > 0 && `${counted(calls, "call")}, ${failures} failed`;
		const parts = [status, work, this.runs && counted(this.runs, "run"), this.#skew];
		session.status.set(ctx, "trail", parts.filter(Boolean).join(" · ") || undefined);
	}

	async #statusLine(): Promise<string | undefined> {
		const { repository, formatter, ctx } = this.#trail;
		const view = await this.#trail.view();
		if (!view) return undefined;
		// Until a first sync the stats count no nodes, and Trail's own fallback drops their flags (Graft's
		// src/claude/statusline.ts:16-18). The graph's counts with the stats' flags are the truth.
		const { nodeCount, edgeCount } = view;
		const stats = { ...readObject(join(repository.stateFolder, "stats.json")), nodeCount, edgeCount };
		const state = readObject(join(repository.stateFolder, "session", `${sessionIdOf(ctx)}.json`));
		return this.#trail.attempt("formatter", () => formatter.statusLine(stats, state));
	}
}
