import { isAbsolute, relative } from "node:path";
import { oneLine } from "../host/text.js";
import {
	type Account,
	type Counts,
	hasFailed,
	hidesAFault,
	isVerified,
	type LatestRun,
	type Validation,
	type Weakening,
} from "./types.js";

export const REPORT_ENTRY = "belay-report";
export const ROUND_MESSAGE = "belay-verify";
export const MAX_NAMED = 6;
/** A report is stored in the session, so none of its lists is longer. */
const MAX_LISTED = 200;

/** A call that did not run. */
export interface Refusal {
	call: string;
	why: "blocked" | "declined" | "unattended";
	/** Set if the block only named another way: `write` for a redirection, or reading before an edit. */
	isDetour?: true;
	/** Set if that other way was then taken, for every file that the call would have written. */
	isRedone?: true;
}

export interface ReportedCheck
	extends Pick<LatestRun, "outcome" | "exitCode" | "lines" | "hint" | "isStale" | "wasFailing"> {
	command: string;
	kind: string;
	scope: string[];
	projects: string[];
	/** Its runner's totals, if they could be read. */
	counts?: Counts;
	/** For a run of tests, whether it was less than its project's test command. */
	isNarrowed?: boolean;
}

/** What can be undone of a turn. */
export interface Undo {
	/** The numbers of its prompts that `belay undo` can take back. */
	prompts: number[];
	/** Files that are not in `changed`, such as ignored ones, and were deleted or overwritten. */
	others: Array<{ path: string; change: string }>;
	/** Files that were deleted or overwritten, and cannot be brought back. */
	notKept: string[];
	/** How many more entries those two lists would have. */
	leftOut: number;
}

/** Belay's account of a turn. It is stored in the session and read by scripts, so its form is promised. */
export interface Report {
	version: 1;
	status: "verified" | "unverified" | "failing" | "blocked" | "unchanged";
	changed: Array<{ path: string; change: string; standing: string }>;
	verified: string[];
	unverified: string[];
	checks: ReportedCheck[];
	/** The commands that would verify what is not. */
	needed: Validation[];
	/** The commands that the verified files could also have had. */
	skipped: Validation[];
	blocked: Refusal[];
	/** Changes that the prompt did not seem to ask for. */
	drift: string[];
	rounds: number;
	/** Absent if checkpoints are off, or saw no change. */
	undo?: Undo;
	/** The unverified files over which some check has passed. This and the rest are absent from older reports. */
	partial?: string[];
	/** The verified files, prose aside, over which no test has run. */
	untested?: string[];
	weakened?: Weakening[];
	/** How many files have each standing, listed or not. */
	standings?: Record<string, number>;
	/** How many changed files are not listed. */
	leftOut?: number;
}

/** `path` from `cwd`, unless it lies far outside. */
export function near(cwd: string, path: string): string {
	const spelled = relative(cwd, path).replaceAll("\\", "/") || ".";
	return spelled.startsWith("../../../") || isAbsolute(spelled) ? path : spelled;
}

export function toReport(
	account: Account,
	cwd: string,
	isStrict: boolean,
	turn: Pick<Report, "blocked" | "drift" | "rounds" | "undo">,
): Report {
	const standings: Record<string, number> = {};
	for (const { standing, standsFor } of account.files) standings[standing] = (standings[standing] ?? 0) + 1 + standsFor;
	// What needs attention is the last to be left out.
	const listed = new Set(
		account.files.toSorted((a, b) => Number(isVerified(a)) - Number(isVerified(b))).slice(0, MAX_LISTED),
	);
	const files = account.files.filter((it) => listed.has(it)).map((file) => ({ ...file, path: near(cwd, file.path) }));
	const paths = (isWanted: (file: (typeof files)[number]) => boolean) => files.filter(isWanted).map((it) => it.path);
	const unverified = paths((file) => !isVerified(file));
	const fromCwd = (validation: Validation) => ({ ...validation, folder: near(cwd, validation.folder) });
	const failures = account.checks.filter(hasFailed);
	const holds: Array<[Report["status"], boolean]> = [
		["failing", failures.some((run) => !run.isStale)],
		["unverified", unverified.length > 0 || (isStrict && failures.length > 0)],
		["blocked", turn.blocked.some(({ why }) => why === "unattended")],
		["verified", files.length > 0],
	];
	return {
		version: 1,
		status: holds.find(([, isSo]) => isSo)?.[0] ?? "unchanged",
		changed: files.map(({ path, change, standing }) => ({ path, change, standing })),
		verified: paths(isVerified),
		unverified,
		checks: account.checks.map((run) => {
			const { check, outcome, exitCode, lines, hint, isStale, wasFailing, counts, isNarrowed } = run;
			const { command, kind, scope } = check;
			const projects = check.projects.map((project) => near(cwd, project));
			const measures = { ...(counts && { counts }), ...(isNarrowed !== null && { isNarrowed }) };
			return { command, kind, scope, projects, outcome, exitCode, lines, hint, isStale, wasFailing, ...measures };
		}),
		needed: account.wanted.map(fromCwd),
		skipped: account.skipped.map(fromCwd),
		...turn,
		drift: turn.drift.slice(0, MAX_LISTED),
		partial: paths((it) => it.standing === "unchecked" && it.evidence !== null && it.evidence !== "tests"),
		untested: paths((it) => it.standing === "readBack" || (it.standing === "checked" && it.evidence === "otherChecks")),
		weakened: account.weakened
			.toSorted((a, b) => Number(hidesAFault(b)) - Number(hidesAFault(a)))
			.slice(0, MAX_LISTED)
			.map((it) => ({ ...it, path: near(cwd, it.path) })),
		standings,
		leftOut: Object.values(standings).reduce((sum, count) => sum + count, 0) - files.length,
	};
}

/** The first few of `names`, and how many more there are of `total`. */
export function some(names: string[], most = MAX_NAMED, total = names.length): string {
	const unnamed = total - Math.min(most, names.length);
	const more = unnamed > 0 ? ` and ${unnamed} more` : "";
	return (
		names
			.slice(0, most)
			.map((name) => oneLine(name, 160))
			.join(", ") + more
	);
}

/** A command with the folders that it belongs to, unless that is the working directory. */
export function located(command: string, folders: string[]): string {
	return `\`${oneLine(command)}\`${folders.every((folder) => folder === ".") ? "" : ` in ${some(folders, 3)}`}`;
}

export function describeWeakening({ path, how, test, row, fewer, sign, hadFailed }: Weakening): string {
	const what = /(package\.json|Makefile)$/.test(path) ? "script" : "setup";
	if (how === "script")
		return `the test ${what} in ${path} changed${hadFailed ? ", and runs fewer tests than when it failed" : ""}`;
	if (sign)
		return `a failure went away when ${sign.includes(" ") ? sign : `\`${sign}\``} was added to the tests in ${path}`;
	if (test === null) {
		const tests = fewer === 1 ? "1 test fewer runs" : `${fewer ? `${fewer} ` : ""}fewer tests run`;
		return `since ${path} changed, ${tests} than in the run that failed`;
	}
	const whole = path.split("/").at(-1) === test ? path : `"${test}" in ${path}`;
	const subject = row === undefined ? whole : `the case (${oneLine(row, 50)}) of ${whole}`;
	const fate = how === "removed" ? "was removed" : subject === path ? "has a new skip" : "is newly skipped";
	return `${subject} ${fate}${hadFailed ? " after it failed" : ""}`;
}

/** Whether a turn has anything to report. Checks alone are news if they fail, or bear on earlier changes. */
export function isNews(account: Account, blocked: Refusal[]): boolean {
	const bears = account.checks.some((run) => run.isOfThisTurn && (account.files.length > 0 || hasFailed(run)));
	return blocked.length > 0 || bears || account.files.some((file) => file.isOfThisTurn || isVerified(file));
}
