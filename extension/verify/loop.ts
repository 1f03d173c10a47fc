import { describeWeakening, located, near, type Report, some } from "./report.js";
import { type Account, hasFailed, hidesAFault } from "./types.js";

const MAX_FILES_NAMED = 20;
const LACKS = {
	none: "No check has passed",
	otherChecks: "Not every check that is needed has passed",
	someTests: "Only some of the tests have run",
	tests: "Not every check that is needed has passed",
};

/** What Belay found when it ran the checks itself. */
export interface Findings {
	commands: string[];
	/** The failures that the ledger does not hold, each in words. */
	failures: string[];
}

/**
 * What the model is sent back with, or nothing if it can do no more about this turn's changes. With `findings`, a check
 * that does not pass is enough, whatever has changed and however it went before.
 */
export function roundMessage(account: Account, cwd: string, findings?: Findings): string | undefined {
	const files = account.files.filter((file) => file.isOfThisTurn && file.isMendable);
	const faults = account.checks.filter((run) => {
		// One that the gate refused has no exit code, and a runner that the model guessed at need not be installed.
		const isMissing = run.outcome === "unavailable" && run.exitCode !== null;
		if (findings)
			return isMissing ? findings.commands.includes(run.check.command) : run.outcome === "unknown" || hasFailed(run);
		return run.outcome === "unknown" || (hasFailed(run) && (run.isStale ? run.mustRerun : !run.wasFailing));
	});
	const isAtFault = findings && faults.length + findings.failures.length > 0;
	if (files.length === 0 && !isAtFault) return undefined;
	const names = (standing: string) => files.filter((it) => it.standing === standing).map((it) => near(cwd, it.path));
	const parts = [...(findings?.failures ?? [])];
	for (const run of faults) {
		const check = located(
			run.check.command,
			run.check.projects.map((project) => near(cwd, project)),
		);
		if (run.outcome === "unknown") parts.push(`${check} gave no result. ${run.hint}`);
		else if (run.isStale)
			parts.push(`${check} failed, and has not run since your last change. Run it again, or all of its suite.`);
		else
			parts.push(
				[`${check} fails:`, ...run.lines.map((line) => `    ${line}`), `${run.hint} Then run it again.`].join("\n"),
			);
	}
	const wanted = account.wanted
		.filter(({ missing, isBlocked }) => !missing && !isBlocked)
		.map((it) => located(it.command, [near(cwd, it.folder)]));
	const unchecked = files.filter((it) => it.standing === "unchecked");
	if (unchecked.length > 0 && wanted.length > 0) {
		const lack = LACKS[unchecked.find((it) => it.evidence)?.evidence ?? "none"];
		parts.push(`${lack} since you changed ${some(names("unchecked"))}. Run ${some(wanted, MAX_FILES_NAMED)}.`);
	}
	const weakened = account.forbidsWeakening ? account.weakened.filter(hidesAFault) : [];
	if (weakened.length > 0) {
		const ways = weakened.map((it) => describeWeakening({ ...it, path: near(cwd, it.path) }));
		parts.push(
			`The tests were weakened: ${some(ways)}. Edit the files to put that back, and mend the fault itself. If a test is wrong, correct it.`,
		);
	}
	if (names("unread").length > 0) {
		parts.push(`Read back ${some(names("unread"), MAX_FILES_NAMED)}, and confirm that the content is what you meant.`);
	}
	const last = "If you cannot, say so plainly. Then give your whole answer again, corrected if need be.";
	const first = files.length > 0 ? "Your changes are not verified yet." : "The project's checks do not pass.";
	return [first, ...parts, last].join("\n");
}

/** What the model is told of a `/verify` in which a check failed. */
export function failureMessage({ checks }: Report): string | undefined {
	const failures = checks.filter((it) => hasFailed(it) && !it.isStale);
	const told = failures.flatMap(({ command, projects, lines }) => [
		`${located(command, projects)} fails:`,
		...lines.map((line) => `    ${line}`),
	]);
	return told.length > 0 ? ["The user ran the project's checks with /verify.", ...told].join("\n") : undefined;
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
