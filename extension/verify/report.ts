import { isAbsolute, relative } from "node:path";
import { oneLine, printable } from "../host/text.js";
import { type Account, hasFailed, isVerified, type LatestRun, type Validation } from "./types.js";

export const REPORT_ENTRY = "belay-report";
export const ROUND_MESSAGE = "belay-verify";
const MAX_NAMED = 6;

/** A call that did not run. */
export interface Refusal {
	call: string;
	why: "blocked" | "declined" | "unattended";
	/** Set if the block only named another way: `write` for a redirection, or reading before an edit. */
	isDetour?: true;
}

export interface ReportedCheck
	extends Pick<LatestRun, "outcome" | "exitCode" | "lines" | "hint" | "isStale" | "wasFailing"> {
	command: string;
	kind: string;
	scope: string[];
	projects: string[];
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
}

/** `path` from `cwd`, unless it lies far outside. */
export function near(cwd: string, path: string): string {
	const spelled = relative(cwd, path).replaceAll("\\", "/") || ".";
	return spelled.startsWith("../../../") || isAbsolute(spelled) ? path : spelled;
}

export function toReport(
	account: Account,
	cwd: string,
	turn: Pick<Report, "blocked" | "drift" | "rounds" | "undo">,
): Report {
	const files = account.files.map((file) => ({ ...file, path: near(cwd, file.path) }));
	const unverified = files.filter((file) => !isVerified(file));
	const fromCwd = (validation: Validation) => ({ ...validation, folder: near(cwd, validation.folder) });
	const holds: Array<[Report["status"], boolean]> = [
		["failing", unverified.some((file) => file.standing === "failing")],
		["unverified", unverified.length > 0],
		["blocked", turn.blocked.some(({ why }) => why === "unattended")],
		["verified", files.length > 0],
	];
	return {
		version: 1,
		status: holds.find(([, isSo]) => isSo)?.[0] ?? "unchanged",
		changed: files.map(({ path, change, standing }) => ({ path, change, standing })),
		verified: files.filter(isVerified).map((file) => file.path),
		unverified: unverified.map((file) => file.path),
		checks: account.checks.map(({ check, outcome, exitCode, lines, hint, isStale, wasFailing }) => {
			const { command, kind, scope } = check;
			const projects = check.projects.map((project) => near(cwd, project));
			return { command, kind, scope, projects, outcome, exitCode, lines, hint, isStale, wasFailing };
		}),
		needed: account.wanted.map(fromCwd),
		skipped: account.skipped.map(fromCwd),
		...turn,
	};
}

/** The first few of `names`, and how many more there are. */
export function some(names: string[], most = MAX_NAMED): string {
	const more = names.length > most ? ` and ${names.length - most} more` : "";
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

export interface Row {
	label: string;
	tone: "success" | "warning" | "error" | "muted";
	text: string;
}

/** The report for a person, whose commands start with `command`. Unless `isWhole`, long lists are cut short. */
export function toRows(report: Report, isWhole = false, command = "/"): Row[] {
	const rows: Row[] = [];
	const list = (names: string[]) => some(names, isWhole ? names.length : MAX_NAMED);
	const add = (label: string, tone: Row["tone"], text: string) =>
		text && rows.push({ label, tone, text: printable(text) });
	const standing = (wanted: string) =>
		report.changed.filter((file) => file.standing === wanted).map((file) => file.path);
	const named = (check: ReportedCheck) => located(check.command, check.projects);
	const because = (files: string[], why: string) => (files.length > 0 ? `${list(files)}: ${why}` : "");

	const withChange = ({ path, change }: { path: string; change: string }) =>
		change === "deleted" ? `${path} (deleted)` : path;
	add("Changed", "muted", list(report.changed.map(withChange)));
	const { undo } = report;
	const others = undo?.others.map(({ path, change }) => `${path} (${change === "deleted" ? change : "overwritten"})`);
	add("Changed too", "warning", list(others ?? []));
	add("Not kept", "error", because(undo?.notKept ?? [], "undo cannot bring this back"));
	const passes = report.checks.filter((it) => it.outcome === "passed");
	for (const check of passes.filter((it) => !it.isStale)) {
		const only = check.scope.length > 0 ? `, only ${some(check.scope)}` : "";
		add("Verified", "success", `${named(check)} passed (${check.kind}${only})`);
	}
	add("Verified", "success", because(standing("readBack"), "read back, with no check to run"));
	if (standing("exempt").length === report.changed.length)
		add("Verified", "success", because(standing("exempt"), "no check needed"));

	for (const check of report.checks.filter((it) => it.outcome !== "passed")) {
		if (!hasFailed(check)) {
			if (check.outcome === "unknown") add("No result", "warning", `${named(check)}: ${check.hint}`);
			else add("Cannot run", "warning", `${named(check)}: ${check.lines[0] ?? check.hint}`);
			continue;
		}
		const how = check.outcome === "failed" ? `exited with ${check.exitCode}` : "left the wrong output";
		const when = check.isStale
			? ", and has not run since the last change"
			: check.wasFailing && report.changed.length > 0
				? ", as it did before any change"
				: "";
		add("Failing", "error", `${named(check)} ${how}${when}`);
		for (const line of isWhole ? [...check.lines, check.hint ?? ""] : check.lines.slice(0, 3)) add("", "muted", line);
	}
	const wanted = report.needed.map(
		({ command, folder, missing }) => located(command, [folder]) + (missing ? ` (no ${missing} here)` : ""),
	);
	const notRun = wanted.length > 0 ? `; needs ${list(wanted)}` : "";
	const awaitsRerun = wanted.length === 0 && report.checks.some((it) => hasFailed(it) && it.isStale);
	const lack = awaitsRerun ? "the failed check must run again" : `not checked since the last change${notRun}`;
	add("Unverified", "warning", because(standing("unchecked"), lack));
	add("Unverified", "warning", because(standing("unread"), "no check to run, and not read back"));
	const outdated = passes.filter((it) => it.isStale);
	add("Outdated", "muted", because(outdated.map(named), "passed, but before the last change"));
	const skipped = report.skipped.filter(({ command }) => !outdated.some((it) => it.command.startsWith(command)));
	add("Not run", "muted", list(skipped.map(({ command, folder }) => located(command, [folder]))));
	const why = { blocked: "", declined: " (declined)", unattended: " (nobody could approve it)" };
	// Where the work got done, a detour on the way to it is no news.
	const refusals = report.blocked.filter(({ isDetour }) => isWhole || !isDetour || report.changed.length === 0);
	add("Blocked", "error", list([...new Set(refusals.map((refusal) => refusal.call + why[refusal.why]))]));
	add("Drift", "warning", list(report.drift));
	const undos = undo?.prompts.toReversed().map((id) => `${command}undo ${id}`) ?? [];
	const shows = `${command}${command === "/" ? "changes" : "diff"} ${undo?.prompts.at(-1)}`;
	if (undos.length > 0) add("Undo", "muted", `${undos.join(", then ")} takes it back; ${shows} shows it`);
	return rows;
}

export function headline({ status, rounds, checks, undo }: Report): string {
	if (status === "unchanged" && checks.some(hasFailed)) return "unchanged, and a check fails";
	if (status === "unchanged" && (undo?.others.length || undo?.notKept.length))
		return "no source changed, but other files did";
	return rounds === 0 ? status : `${status}, after ${rounds} ${rounds === 1 ? "round" : "rounds"}`;
}

export function toLines(report: Report): string[] {
	return [
		`belay: ${headline(report)}`,
		...toRows(report, false, "belay ").map(({ label, text }) => `  ${label.padEnd(12)}${text}`),
	];
}

/** Whether a turn has anything to report. Checks alone are news only if they bear on earlier changes. */
export function isNews(account: Account, blocked: Refusal[]): boolean {
	const bears = account.files.length > 0 && account.checks.some((run) => run.isOfThisTurn);
	return blocked.length > 0 || bears || account.files.some((file) => file.isOfThisTurn || isVerified(file));
}
