import { located, near, some } from "./report.js";
import { type Account, hasFailed } from "./types.js";

const MAX_FILES_NAMED = 20;

/** What the model is sent back with, or nothing if it can do no more about this turn's changes. */
export function roundMessage(account: Account, cwd: string): string | undefined {
	const files = account.files.filter((file) => file.isOfThisTurn && file.isMendable);
	if (files.length === 0) return undefined;
	const names = (standing: string) => files.filter((it) => it.standing === standing).map((it) => near(cwd, it.path));
	const parts: string[] = [];
	for (const run of account.checks.filter(
		(it) => it.outcome === "unknown" || (hasFailed(it) && (it.isStale ? it.mustRerun : !it.wasFailing)),
	)) {
		const check = located(
			run.check.command,
			run.check.projects.map((project) => near(cwd, project)),
		);
		if (!hasFailed(run)) parts.push(`${check} gave no result. ${run.hint}`);
		else if (run.isStale)
			parts.push(`${check} failed, and has not run since your last change. Run it again, or all of its suite.`);
		else
			parts.push(
				[`${check} fails:`, ...run.lines.map((line) => `    ${line}`), `${run.hint} Then run it again.`].join("\n"),
			);
	}
	const wanted = account.wanted
		.filter(({ missing }) => !missing)
		.map((it) => located(it.command, [near(cwd, it.folder)]));
	if (names("unchecked").length > 0 && wanted.length > 0) {
		parts.push(
			`No check has passed since you changed ${some(names("unchecked"))}. Run ${some(wanted, MAX_FILES_NAMED)}.`,
		);
	}
	if (names("unread").length > 0) {
		parts.push(`Read back ${some(names("unread"), MAX_FILES_NAMED)}, and confirm that the content is what you meant.`);
	}
	const last = "If you cannot, say so plainly. Then give your whole answer again, corrected if need be.";
	return ["Your changes are not verified yet.", ...parts, last].join("\n");
}

/** Counts the rounds since the user last spoke, and stops them when they lead nowhere. */
export class Rounds {
	readonly #seen = new Set<string>();

	get count(): number {
		return this.#seen.size;
	}

	/** Whether to send `message`. One that was sent before shows that the model has made no headway. */
	admit(message: string, most: number): boolean {
		// Durations differ from run to run of the same failure.
		const state = message.replace(/\d+(\.\d+)? ?m?s\b|\d+\.\d+|\(\d+\)/g, "");
		if (this.count >= most || this.#seen.has(state)) return false;
		this.#seen.add(state);
		return true;
	}

	reset(): void {
		this.#seen.clear();
	}
}
