import { runTrail } from "./cli.js";
import type { Novelty } from "./formatter.js";
import { argumentsOf } from "./request.js";
import type { Trail } from "./trail.js";

/** A shorter prompt is a reply, not a task (Graft's src/claude/hooks.ts:17). */
const MIN_PROMPT = 12;
const MAX_QUERY = 2000;
const HITS = 3;
const LIMIT_MS = 15_000;

interface Pack {
	text: string;
	/** The places that it names. */
	pointers: string[];
	/** What the novelty gate will remember once it is shown. */
	novelty: Novelty;
}

interface Answer {
	hits?: Array<{ pointer: string }>;
}

/**
 * Starting points for a prompt, if they pass Trail's gates.
 *
 * Trail's prompt hook finds them too, but narrows only by the base name of the last file that any session edited
 * (Graft's src/claude/hooks.ts:156), and cannot run in a restricted mode.
 */
export async function retrieve(trail: Trail, prompt: string): Promise<Pack | undefined> {
	const query = prompt.replaceAll("\0", " ").trim().slice(0, MAX_QUERY);
	if (query.length < MIN_PROMPT || !trail.repository.hasGraph) return undefined;
	let scope = await trail.scopeInHand();
	let answer = await ask(trail, query, scope);
	// The person may have moved on to another sub-project.
	if (scope && !(await isStrong(trail, answer))) {
		scope = undefined;
		answer = await ask(trail, query, scope);
	}
	const novelty = structuredClone(trail.shown.novelty);
	const text = await trail.formatter.retrieval(answer, novelty);
	if (!text) return undefined;
	const pointers = (answer.hits ?? []).map(({ pointer }) => pointer).filter((pointer) => text.includes(pointer));
	return { text: scope ? `${text}\nSearched ${scope} only.` : text, pointers, novelty };
}

/** With a state that has seen nothing, only the strength gate can hold a hit back. */
async function isStrong(trail: Trail, answer: Answer): Promise<boolean> {
	const state: { injectedPointers?: unknown[] } = {};
	await trail.formatter.retrieval(answer, state);
	return Boolean(state.injectedPointers?.length);
}

async function ask(trail: Trail, query: string, scope: string | undefined): Promise<Answer> {
	const target = { name: trail.install.name, root: trail.repository.root, mayRefresh: trail.mayWrite };
	const args = argumentsOf({ command: "ask", query, limit: HITS, in: scope }, target, ["--json"]);
	const { exitCode, stdout, stderr } = await runTrail(trail, args, { timeoutMs: LIMIT_MS });
	if (exitCode !== 0) throw new Error(stderr || `it exited with ${exitCode}`);
	return JSON.parse(stdout);
}
