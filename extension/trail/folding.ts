import { join } from "node:path";
import { packageFile } from "../host/package-files.js";
import { type Install, trailHome } from "./find.js";
import { parserOf, shippedSchema } from "./schema.js";
import { normalise, type TraceEvent } from "./trace.js";
import type { Trail } from "./trail.js";

const WORKER = packageFile("dist/extension/trail/fold-worker.js");
const LIMIT_MS = 20_000;

export interface FoldRequest {
	version: string | undefined;
	sessionId: string;
	root: string;
	trailHome: string;
	events: TraceEvent[];
}

const parseReport = parserOf<{ runs: unknown[] }>("pi-trace");

/** Folding is private to Trail, and may change in any release. */
export function canFold({ version }: Install): boolean {
	return (shippedSchema("pi-trace")["x-testedVersions"] as unknown[]).includes(version);
}

/** How many runs of work Trail sees in the active branch. */
export async function countRuns({ session, ctx, install, repository, graph, closing }: Trail): Promise<number> {
	const { root } = repository;
	const locate = (path: string) => {
		const located = graph.locate(path);
		return located === null ? path : join(root, located);
	};
	const request: FoldRequest = {
		version: install.version,
		sessionId: ctx.sessionManager.getSessionId(),
		root,
		trailHome: trailHome(process.env),
		events: normalise(ctx.sessionManager.getBranch(), ctx.cwd, locate),
	};
	const { exitCode, stdout, timedOut } = await session.processes.run({
		program: install.node,
		args: [WORKER, join(install.root, "dist/trace/runs.js")],
		cwd: root,
		stdin: JSON.stringify(request),
		timeoutMs: LIMIT_MS,
		signal: closing,
	});
	if (exitCode !== 0) throw new Error(timedOut ? "it took too long" : `it exited with ${exitCode}`);
	return (await parseReport(stdout)).runs.length;
}
