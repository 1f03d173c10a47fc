import { runTrail } from "./cli.js";
import { argumentsOf, type Request } from "./request.js";
import type { Trail } from "./trail.js";

const BUILD_LIMIT_MS = 30 * 60_000;
/** `build` edits these (Graft's src/context/node-file.ts:117 and 161). */
const ADDED_FILES =
	"Trail is indexing this repository. It keeps the graph in graft/ or .trail/, and adds or extends .gitignore and " +
	'.ignore to keep that out of git. To stop this, set "trail": { "autoIndex": false } in your policy.';

/** Builds the graph, one build at a time. */
export class Indexer {
	/** For the footer, while a build runs. */
	progress: string | undefined;
	/** The build under way, which gives Trail's summary. */
	running: Promise<string> | undefined;
	readonly #trail: Trail;
	#hasAnnounced = false;

	constructor(trail: Trail) {
		this.#trail = trail;
	}

	/** Starts a build, or joins the one under way. */
	build(request: Request = { command: "build" }, signal?: AbortSignal): Promise<string> {
		this.running ??= this.#build(request, signal).finally(() => {
			this.running = undefined;
			this.#show(undefined);
		});
		return this.running;
	}

	async #build(request: Request, signal: AbortSignal | undefined): Promise<string> {
		const { repository, install, session, ctx, mayWrite } = this.#trail;
		if (!mayWrite) throw new Error("Indexing writes to the project, which this mode forbids. Use grep, find and read.");
		if (repository.holdsHome) throw new Error("A home directory is never indexed. Use the ordinary search tools here.");
		if (!repository.hasGraph && !this.#hasAnnounced) session.notices.say(ctx, ADDED_FILES, "info");
		this.#hasAnnounced = true;
		this.#show("indexing");
		const args = argumentsOf(request, { name: install.name, root: repository.root, mayRefresh: true });
		const onStderr = (text: string) => {
			// Graft's src/cli.ts:421
			const [, done, total] = [...text.matchAll(/parsing (\d+)\/([1-9]\d*)/g)].at(-1) ?? [];
			if (total) this.#show(`indexing ${Math.floor((100 * Number(done)) / Number(total))}%`);
		};
		const { exitCode, stdout, stderr } = await runTrail(this.#trail, args, {
			timeoutMs: BUILD_LIMIT_MS,
			signal,
			onStderr,
		});
		if (exitCode === 0) return stdout;
		// Each line of progress overwrites the last, and the cause comes after them.
		throw new Error(`The build failed: ${stderr.slice(stderr.lastIndexOf("\r") + 1).trim() || stdout}`);
	}

	#show(progress: string | undefined): void {
		if (progress === this.progress) return;
		this.progress = progress;
		this.#trail.onChange();
	}
}
