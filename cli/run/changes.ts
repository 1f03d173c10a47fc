// What a run changed, as the checkpoints have it. They know even if Pi was killed.
import { openStore } from "../../extension/api/checkpoints.js";
import type { FileChange, GitNote, PromptLog } from "../../extension/generated.js";
import type { Started } from "../../extension/run/protocol.js";

export interface ChangedFile {
	/** From the top of the project. */
	path: string;
	change: FileChange;
	/** Lines. They are `null` for a secret, a binary file, or one that was not kept. */
	added: number | null;
	removed: number | null;
	isIgnored: boolean;
	/** Whether undo can take the change back. */
	isKept: boolean;
}

export interface Changes {
	/** The numbers that `belay diff` and `belay undo` take, the latest first. */
	prompts: number[];
	files: ChangedFile[];
	git: GitNote[];
}

export const NO_CHANGES: Changes = { prompts: [], files: [], git: [] };

/** The changes of the session's prompts from `since` on. A session that was carried on has earlier ones. */
export async function changesOf({ id, cwd, agentDir }: Started, since: number): Promise<Changes> {
	const store = await openStore({ cwd, agentDir });
	const all = ((await store.log()) as { prompts: PromptLog[] }).prompts;
	const own = all.filter(({ session, time }) => session === id && time >= since);
	const changing = own.filter(({ files }) => files.length > 0);
	const diffs = await Promise.all(changing.map((prompt) => store.diff({ id: prompt.id, paths: [] })));
	const counts = countLines(diffs.map((found) => found?.diff ?? "").join(""));
	const files = new Map<string, ChangedFile>();
	for (const { path, change, isIgnored, isKept } of changing.toReversed().flatMap((prompt) => prompt.files)) {
		// A folder that was kept shows in its files.
		if (path.endsWith("/") && isKept) continue;
		const lines = counts.get(path.replace(/^\//, ""));
		const overall = change === "modified" ? (files.get(path)?.change ?? change) : change;
		const [added, removed] = [lines?.added ?? null, lines?.removed ?? null];
		files.set(path, { path, change: overall, added, removed, isIgnored, isKept });
	}
	return { prompts: changing.map((it) => it.id), files: [...files.values()], git: own.flatMap((it) => it.git) };
}

/** For each file that a unified diff shows, its added and removed lines. */
export function countLines(diff: string): Map<string, { added: number; removed: number }> {
	const counts = new Map<string, { added: number; removed: number }>();
	for (const part of diff.split(/(?:^|\n)diff --git /).slice(1)) {
		const [head = "", ...lines] = part.split("\n");
		const start = lines.findIndex((line) => line.startsWith("@@"));
		if (start < 0 && lines.some((line) => /^(Secret files|Binary files|The content of) /.test(line))) continue;
		// The two names differ only in `a/` and `b/`.
		const name = unquoted(head.slice(0, (head.length - 1) / 2)).slice("a/".length);
		const count = counts.get(name) ?? { added: 0, removed: 0 };
		for (const line of start < 0 ? [] : lines.slice(start)) {
			if (line.startsWith("+")) count.added++;
			if (line.startsWith("-")) count.removed++;
		}
		counts.set(name, count);
	}
	return counts;
}

function unquoted(name: string): string {
	if (!name.startsWith('"')) return name;
	return name.slice(1, -1).replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
}
