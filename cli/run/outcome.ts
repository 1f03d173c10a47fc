import type { Counts } from "../../extension/generated.js";
import type { Waiting } from "../../extension/run/protocol.js";
import type { Verdict } from "../../extension/verify/examiner.js";
import type { Report } from "../../extension/verify/report.js";
import type { Attempt, Stop } from "./attempt.js";
import type { Changes } from "./changes.js";
import { type Next, nextCommands } from "./next.js";

const EXIT_CODES = { trusted: 0, error: 1, notVerified: 3, waiting: 4 };

/** All that the last screen shows. `--json` prints it, so its form is promised. */
export interface Outcome extends Changes {
	version: 1;
	status: Verdict["status"] | "error";
	exitCode: number;
	error: string | null;
	/** What ended the run early. */
	stoppedBy: Stop | null;
	seconds: number;
	answer: string;
	/** The totals of the test runs since the last change, if they could be read. */
	tests: Counts | null;
	/** The checks that were due and gave no result, each with the cause. */
	missed: string[];
	waiting: Waiting[];
	notices: string[];
	next: Next;
	session: string | null;
	isSandboxed: boolean;
	/** Verification's own report. */
	report: Report | null;
}

export function outcomeOf(attempt: Attempt, changes: Changes, error: string | undefined, elapsedMs: number): Outcome {
	const { verdict, session, hasBegun } = attempt;
	const status = error === undefined ? (verdict?.status ?? "unverified") : "error";
	const waiting = [...attempt.waiting.values()];
	const isGood = status === "verified" || status === "untested";
	const kind = status === "error" ? status : !isGood ? "notVerified" : waiting.length > 0 ? "waiting" : "trusted";
	return {
		version: 1,
		status,
		exitCode: EXIT_CODES[kind],
		error: error ?? null,
		// A stop that came after the last check cut nothing short.
		stoppedBy: verdict?.isComplete ? null : (attempt.stoppedBy ?? null),
		seconds: Math.round(elapsedMs / 100) / 10,
		answer: attempt.answer,
		...changes,
		tests: totalsOf(verdict?.report),
		missed: verdict?.missed ?? [],
		waiting,
		notices: [...attempt.notices],
		next: nextCommands(hasBegun ? session : undefined, changes.prompts),
		session: (hasBegun && session?.id) || null,
		isSandboxed: session?.isSandboxed ?? false,
		report: verdict?.report ?? null,
	};
}

function totalsOf(report: Report | undefined): Counts | null {
	const runs = report?.checks.filter(({ counts, isStale }) => counts && !isStale) ?? [];
	// A narrowed run's tests are among those of a whole one.
	const whole = runs.filter(({ isNarrowed }) => !isNarrowed);
	const sum = (key: keyof Counts) =>
		(whole.length > 0 ? whole : runs).reduce((total, { counts }) => total + (counts?.[key] ?? 0), 0);
	return runs.length > 0 ? { passed: sum("passed"), failed: sum("failed"), skipped: sum("skipped") } : null;
}
