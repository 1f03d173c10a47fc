import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { oneLine, printable } from "../host/text.js";
import { runTrail } from "./cli.js";
import type { Indexer } from "./indexer.js";
import { argumentsOf, PARAMETERS, type Request, tidy } from "./request.js";
import type { Trail } from "./trail.js";

/** A query may first rebuild a stale graph. */
const QUERY_LIMIT_MS = 180_000;

const NEXT_STEP: Record<Request["command"], string> = {
	ask: 'Next, try command "grep" with a name that you expect, or "map" for an overview.',
	callers: 'Next, try the bare name, or command "grep" to find how it is spelled.',
	grep: "Next, try a shorter pattern, or fixed: true for plain text. Only source code is indexed.",
	map: 'Next, try command "check".',
	skeleton: 'Next, try the path from the repository\'s root, command "map", or the read tool.',
	check: 'If the graph is stale or broken, use command "build".',
	build: "Meanwhile, use the ordinary search tools.",
};
/** How Trail words an answer that holds nothing, though it exits with 0. */
const IS_EMPTY = /^\w+ ask .*\(empty\)\n|^no definitions indexed|^no wiring graph|^ +no indexed call/m;

/** `check` advises a `--deep` build, which makes paid model calls. That is for the person to choose. */
const DEEP_ADVICE = /^deep layer: not built.*| \(meaning tier .*--deep`\)/gm;

export function registerTool(trail: Trail, indexer: Indexer): void {
	const { pi, values } = trail.session;
	pi.registerTool({
		name: "trail",
		label: "Trail",
		description:
			"Query a prebuilt graph of this repository's code. It finds where something is done, who uses a symbol and " +
			"what a file defines, with exact files and lines, for far fewer tokens than searching and reading.",
		promptSnippet: "Query the repository's code graph: find code, callers and signatures",
		promptGuidelines: [
			"Use the trail tool before searching or reading whole source files, and check callers before changing a signature.",
			"Where a note suggests a graft or trail shell command, call the trail tool with that command instead.",
		],
		parameters: PARAMETERS as unknown as ToolDefinition["parameters"],
		prepareArguments: tidy,
		async execute(_id, params, signal, onUpdate) {
			const request = params as Request;
			if (indexer.running) onUpdate?.({ content: [{ type: "text", text: "Waiting for the index…" }], details: {} });
			const answer = values.agent.truncateHead(await answerTo(trail, indexer, request, signal));
			const cut = `\n[Cut after ${answer.outputLines} of ${answer.totalLines} lines. Narrow it with in, limit or the query.]`;
			return { content: [{ type: "text", text: answer.content + (answer.truncated ? cut : "") }], details: {} };
		},
		renderCall(params, theme) {
			const { command = "", query = "" } = params as Partial<Request>;
			const subject = theme.fg("accent", printable(oneLine(`${command} ${query}`)));
			return new values.tui.Text(`${theme.fg("toolTitle", theme.bold("trail"))} ${subject}`, 0, 0);
		},
	});
}

async function answerTo(trail: Trail, indexer: Indexer, given: Request, signal?: AbortSignal): Promise<string> {
	if (given.command === "build") {
		return unlessAborted(indexer.build(given, signal), signal).catch((error: Error) => {
			throw new Error(`${error.message}\n${NEXT_STEP.build}`);
		});
	}
	if (indexer.running) await unlessAborted(Promise.allSettled([indexer.running]), signal);
	const { repository } = trail;
	if (!repository.hasGraph) {
		const mayBuild = trail.mayWrite && !repository.holdsHome;
		const advice = mayBuild ? 'Use command "build" to index it.' : "Use grep, find and read instead.";
		throw new Error(`There is no graph of ${repository.root}. ${advice}`);
	}
	const request = { ...given, in: given.in && fromRoot(trail, given.in) };
	if (request.command === "skeleton" && request.query) request.query = fromRoot(trail, request.query);
	const notes = trail.graph.locate(".") ? [`Paths start at ${repository.root}.`] : [];

	// Only "ask" is narrowed. The others promise every use, and a change breaks callers in other sub-projects too.
	const scope = request.command === "ask" && given.in === undefined ? await trail.scopeInHand() : undefined;
	let answer = await query(trail, { ...request, in: scope ?? request.in }, signal);
	if (scope && answer.isEmpty) answer = await query(trail, request, signal);
	else if (scope) notes.push(`Searched ${scope} only. For the whole repository, set in to ".".`);
	if (answer.isEmpty) notes.push(NEXT_STEP[request.command]);
	return [answer.text, ...notes].join("\n\n");
}

async function query(trail: Trail, request: Request, signal?: AbortSignal) {
	const { install, repository, mayWrite } = trail;
	const args = argumentsOf(request, { name: install.name, root: repository.root, mayRefresh: mayWrite });
	const { exitCode, stdout, stderr } = await runTrail(trail, args, { timeoutMs: QUERY_LIMIT_MS, signal }).catch(
		(error: Error) => {
			throw new Error(`${error.message}\n${NEXT_STEP.build}`);
		},
	);
	return readAnswer(request.command, exitCode, stdout, stderr);
}

/** What Trail printed, for the model. A failure throws, and says what to try. */
export function readAnswer(command: Request["command"], exitCode: number | null, stdout: string, stderr: string) {
	// `grep` explains an empty answer on stderr, and a query says there when it answers from old data.
	const answer = command === "check" ? stdout.replace(DEEP_ADVICE, "") : stdout;
	const text = [answer.trim(), stderr.trim()].filter(Boolean).join("\n\n") || "Trail printed nothing.";
	// A stale graph is what `check` is there to find.
	const isStale = command === "check" && exitCode === 1 && stdout.trim() !== "";
	if (exitCode !== 0 && !isStale) throw new Error(`${text.slice(0, 4000)}\n${NEXT_STEP[command]}`);
	return { text, isEmpty: isStale || stdout.trim() === "" || IS_EMPTY.test(stdout) };
}

/** Trail's paths start at the graph's root, but the model's may be absolute or start where Pi does. */
function fromRoot(trail: Trail, path: string): string {
	const { root } = trail.repository;
	const isThere = (relative: string) => existsSync(join(root, relative));
	const fromTheRoot = !isAbsolute(path) && isThere(path) ? trail.graph.locate(join(root, path)) : null;
	return [fromTheRoot, trail.graph.locate(path)].find((found) => found !== null && isThere(found)) ?? path;
}

/** Stops waiting, and leaves `work` to whoever started it. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
	return new Promise((resolve, reject) => {
		const abort = () => reject(new Error("Cancelled."));
		if (signal?.aborted) abort();
		signal?.addEventListener("abort", abort, { once: true });
		work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
	});
}
