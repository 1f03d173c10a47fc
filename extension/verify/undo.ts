import { resolve } from "node:path";
import type { PromptLog } from "../generated.js";
import { near, type Undo } from "./report.js";
import type { Account } from "./types.js";

const MAX_LISTED = 50;

/** What the checkpoints add to a report: the changes that the ledger leaves out, and those that cannot be undone. */
export function toUndo(prompts: PromptLog[], account: Account, root: string, cwd: string): Undo | undefined {
	const inLedger = new Set(account.files.map(({ path }) => path));
	const files = prompts.flatMap(({ id, files, git }) =>
		files.map((file) => ({ ...file, id, isByGit: git.length > 0, absolute: resolve(root, file.path) })),
	);
	if (files.length === 0) return undefined;
	const isFolder = (file: (typeof files)[number]) => file.path.endsWith("/");
	const shown = (file: (typeof files)[number]) => near(cwd, file.absolute) + (isFolder(file) ? "/" : "");
	const others = files
		.filter((file) => !isFolder(file) && !inLedger.has(file.absolute))
		.filter(({ change, isIgnored, isByGit }) => (isIgnored ? change !== "added" : change === "deleted" && !isByGit))
		.map((file) => ({ path: shown(file), change: file.change }));
	const notKept = files.filter(({ isKept, change }) => !isKept && change !== "added").map(shown);
	return {
		prompts: [...new Set(files.filter(({ isKept }) => isKept).map(({ id }) => id))],
		others: others.slice(0, MAX_LISTED),
		notKept: notKept.slice(0, MAX_LISTED),
		leftOut: Math.max(0, others.length - MAX_LISTED) + Math.max(0, notKept.length - MAX_LISTED),
	};
}

export const hasLosses = (undo: Undo | undefined): boolean => !!undo && undo.others.length + undo.notKept.length > 0;
