import { once } from "node:events";
import { join } from "node:path";
import { packageFile } from "../host/package-files.js";
import type { Spawned } from "../host/spawn.js";
import type { Exit } from "../host/tree.js";
import { clearAbandonedLock } from "./lock.js";
import { HOOKS, type HookEvent } from "./protocol.js";
import type { Trail } from "./trail.js";

const SCRIPT = packageFile("dist/extension/trail/hook-worker.js");
/** For Node to start and load Trail. A hook's own budget begins after that. */
const START_LIMIT_MS = 15_000;
const MAX_OUTPUT = 256 * 1024;
/** What hook-worker.ts says among the hook's output. */
const REPORT = /\0([^\0]*)\0/g;

/** One process for one hook. It loads Trail before it knows the event, so it can be started ahead of need. */
export class Worker {
	/** Once the process and all that it adopted are over, and no lock of theirs is left. */
	readonly ended: Promise<void>;
	readonly #trail: Trail;
	readonly #stop = new AbortController();
	readonly #child: Promise<Spawned>;
	readonly #exited: Promise<Exit>;
	#output = "";
	#errors = "";
	#wasAsked = false;
	#onOutput = () => {};

	/** It ends when `lifetime` is aborted. */
	constructor(trail: Trail, lifetime: AbortSignal) {
		const { session, install, repository } = trail;
		const signal = AbortSignal.any([this.#stop.signal, lifetime]);
		this.#trail = trail;
		this.#child = session.processes.spawn({
			program: install.node,
			args: [SCRIPT, join(install.root, "dist/claude/hooks.js"), repository.stateFolder],
			cwd: repository.root,
			env: {
				...process.env,
				// Under its earlier name, Trail leaves out learnings and overlaps (Trail's src/brand.ts).
				TRAIL_INVOKED_AS: "trail",
				// It beats the payload's `cwd`, so an inherited one must not stand (Graft's src/claude/hooks.ts:27).
				CLAUDE_PROJECT_DIR: repository.root,
				// Belay's own queries and index do the building (Graft's src/graph/refresh.ts:70).
				GRAFT_NO_REFRESH: "1",
				GRAFT_FIRST_BUILD_WAIT_MS: "0",
			},
			signal,
		});
		this.#exited = this.#read();
		// `ask` reports a failure to start.
		this.ended = trail.own(this.#exited.then((exit) => this.#cleanUp(exit, signal)).catch(() => {}));
	}

	end(): void {
		this.#stop.abort();
	}

	/** Runs the hook, and gives what it printed. A sync that it started goes on. */
	async ask(event: HookEvent, payload: object, signal?: AbortSignal): Promise<string> {
		const child = await this.#child;
		const cancel = () => this.end();
		signal?.addEventListener("abort", cancel);
		try {
			signal?.throwIfAborted();
			this.#wasAsked = true;
			child.stdin.end(`${event}\n${JSON.stringify(payload)}`);
			await this.#awaitReport("ready", START_LIMIT_MS);
			await this.#awaitReport("done", HOOKS[event].budgetMs);
			child.unref();
			return this.#output.replace(REPORT, "");
		} catch (error) {
			this.end();
			throw error;
		} finally {
			signal?.removeEventListener("abort", cancel);
		}
	}

	/** A hook may also call `process.exit` once it has answered. */
	#awaitReport(report: string, limitMs: number): Promise<void> {
		let timer: NodeJS.Timeout;
		return new Promise<void>((resolve, reject) => {
			timer = setTimeout(() => reject(new Error(`it gave no answer in ${limitMs / 1000} s`)), limitMs);
			this.#onOutput = () => {
				if (this.#output.length > MAX_OUTPUT) reject(new Error("its reply is too long"));
				else if (this.#output.includes(`\0${report}\0`)) resolve();
			};
			this.#onOutput();
			this.#exited.then(({ exitCode, signal }) => {
				const cause = this.#errors.match(/^\w*Error\b.*/m)?.[0] ?? `it ended with ${signal ?? `code ${exitCode}`}`;
				return exitCode === 0 ? resolve() : reject(new Error(cause));
			}, reject);
		}).finally(() => clearTimeout(timer));
	}

	async #read(): Promise<Exit> {
		const child = await this.#child;
		child.stderr.setEncoding("utf8").on("data", (text: string) => {
			this.#errors = (this.#errors + text).slice(-4096);
		});
		for await (const text of child.stdout.setEncoding("utf8")) {
			if (this.#output.length <= MAX_OUTPUT) this.#output += text;
			this.#onOutput();
		}
		return child.exited;
	}

	async #cleanUp({ exitCode }: Exit, lifetime: AbortSignal): Promise<void> {
		const adopted = [...this.#output.matchAll(/\0adopted (\d+)\0/g)].map(([, pid]) => Number(pid));
		if (adopted.length === 0 && (exitCode === 0 || !this.#wasAsked)) return;
		// A hook that calls `process.exit` leaves its sync running, in the supervisor's hands.
		const isSyncLeft = exitCode === 0 && !this.#output.includes("\0done\0");
		if (isSyncLeft && !lifetime.aborted) await once(lifetime, "abort");
		const child = await this.#child;
		await child.end();
		clearAbandonedLock(this.#trail.repository.stateFolder, [child.pid, ...adopted]);
		this.#trail.onChange();
	}
}
