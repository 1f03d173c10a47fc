// A report in words, for a person.
import { oneLine, printable } from "../host/text.js";
import { describeWeakening, located, MAX_NAMED, type Report, type ReportedCheck, some } from "./report.js";
import { hasFailed, type Validation } from "./types.js";

const EXCLUSION =
	/^(--deselect|--ignore|--ignore-glob|--?skip|--exclude|--exclude-group|--test-skip-pattern|--testPathIgnorePatterns) /;
const WHY = { blocked: "", declined: " (declined)", unattended: " (nobody could approve it)" };

export interface Row {
	label: string;
	tone: "success" | "warning" | "error" | "muted";
	text: string;
}

const named = (check: ReportedCheck) => located(check.command, check.projects);
const counts = (check: ReportedCheck) => check.outcome === "passed" && !check.isStale;

function needed({ command, folder, missing, isBlocked }: Validation): string {
	return (
		located(command, [folder]) + (isBlocked ? " (which the policy blocks)" : missing ? ` (no ${missing} here)` : "")
	);
}

/** As in "83 passed, 2 skipped". */
export function totals({ counts }: ReportedCheck): string {
	if (!counts) return "";
	const parts = (["passed", "failed", "skipped"] as const).filter((key) => counts[key] > 0);
	return parts.map((key) => `${counts[key]} ${key}`).join(", ") || "no tests";
}

/** As in "only tests/a.py -k sum, without tests/a.py::test_slow". */
function reach({ scope, isNarrowed }: ReportedCheck): string[] {
	const only = scope.filter((it) => !EXCLUSION.test(it)).join(" ");
	const without = scope.filter((it) => EXCLUSION.test(it)).map((it) => it.replace(EXCLUSION, ""));
	if (isNarrowed === false) return [];
	if (scope.length === 0) return isNarrowed ? ["not the whole test command"] : [];
	return [only ? `only ${oneLine(only, 160)}` : [], without.length > 0 ? `without ${some(without)}` : []].flat();
}

/** The report for a person, whose commands start with `command`. Unless `isWhole`, long lists are cut short. */
export function toRows(report: Report, isWhole = false, command = "/"): Row[] {
	const rows: Row[] = [];
	const list = (names: string[], total?: number) => some(names, isWhole ? names.length : MAX_NAMED, total);
	const add = (label: string, tone: Row["tone"], text: string) =>
		text && rows.push({ label, tone, text: printable(text) });
	/** A row for each of `texts`, which are too long to share one. */
	const addEach = (label: string, tone: Row["tone"], texts: string[]) => {
		const shown = isWhole ? texts : texts.slice(0, MAX_NAMED);
		for (const text of shown) add(label, tone, text);
		if (texts.length > shown.length) add("", "muted", `and ${texts.length - shown.length} more`);
	};
	const standing = (wanted: string) =>
		report.changed.filter((file) => file.standing === wanted).map((file) => file.path);
	const because = (files: string[], why: string, total?: number) =>
		files.length > 0 ? `${list(files, total)}: ${why}` : "";
	const those = (wanted: string, why: string) => because(standing(wanted), why, report.standings?.[wanted]);

	const withChange = ({ path, change }: { path: string; change: string }) =>
		change === "deleted" ? `${path} (deleted)` : path;
	add("Changed", "muted", list(report.changed.map(withChange), report.changed.length + (report.leftOut ?? 0)));
	const { undo } = report;
	const others = undo?.others.map(({ path, change }) => `${path} (${change === "deleted" ? change : "overwritten"})`);
	add("Changed too", "warning", list(others ?? []));
	add("Not kept", "error", because(undo?.notKept ?? [], "undo cannot bring this back"));
	for (const check of report.checks.filter(counts)) {
		const text = `${named(check)} passed (${[check.kind, ...reach(check)].join(", ")})${check.counts ? `: ${totals(check)}` : ""}`;
		add(report.status === "verified" ? "Verified" : "Passed", "success", text);
	}
	if (standing("exempt").length === report.changed.length)
		add("Verified", "success", those("exempt", "no check needed"));
	add("Untested", "warning", those("readBack", "read back, with no check to run"));
	const untested = standing("checked").filter((path) => report.untested?.includes(path));
	add("Untested", "warning", because(untested, "checked, but by no test"));
	addEach("Weakened", "warning", report.weakened?.map(describeWeakening) ?? []);

	// A failure that holds nothing back is from before the changes.
	const isPast = (check: ReportedCheck) =>
		hasFailed(check) && check.isStale && (report.status === "verified" || report.status === "unchanged");
	for (const check of report.checks.filter((it) => it.outcome !== "passed" && !isPast(it))) {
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
		add("Failing", "error", `${named(check)} ${how}${check.counts ? ` (${totals(check)})` : ""}${when}`);
		for (const line of isWhole ? [...check.lines, check.hint ?? ""] : check.lines.slice(0, 3)) add("", "muted", line);
	}
	add("Unverified", "warning", those("unchecked", lack(report, list)));
	add("Unverified", "warning", those("unread", "no check to run, and not read back"));
	const outdated = report.checks.filter((it) => it.outcome === "passed" && it.isStale);
	add("Outdated", "muted", because(outdated.map(named), "passed, but before the last change"));
	add("Outdated", "muted", because(report.checks.filter(isPast).map(named), "failed, but before the last change"));
	const skipped = report.skipped.filter(({ command }) => !outdated.some((it) => it.command.startsWith(command)));
	add("Not run", "muted", list(skipped.map(({ command, folder }) => located(command, [folder]))));
	// Where the work got done, a detour on the way to it is no news.
	const refusals = report.blocked.filter(({ isRedone }) => isWhole || !isRedone);
	addEach("Blocked", "error", [...new Set(refusals.map((refusal) => refusal.call + WHY[refusal.why]))]);
	add("Drift", "warning", list(report.drift));
	const undos = undo?.prompts.toReversed().map((id) => `${command}undo ${id}`) ?? [];
	const shows = `${command}${command === "/" ? "changes" : "diff"} ${undo?.prompts.at(-1)}`;
	if (undos.length > 0) add("Undo", "muted", `${undos.join(", then ")} takes it back; ${shows} shows it`);
	return rows;
}

/** Why the unchecked files are so. */
function lack(report: Report, list: (names: string[]) => string): string {
	if (report.needed.length > 0) {
		const how = report.partial?.length ? "only partly checked" : "not checked";
		return `${how} since the last change; needs ${list(report.needed.map(needed))}`;
	}
	if (report.checks.some((it) => hasFailed(it) && it.isStale)) return "the failed check must run again";
	return report.weakened?.length
		? "the tests were weakened (verifyPolicy.allowWeakerTests allows that)"
		: "not checked since the last change";
}

export function headline(report: Report): string {
	const { status, rounds, checks, changed, undo, partial = [], weakened = [] } = report;
	if (changed.length === 0 && checks.some(hasFailed) && status !== "blocked" && status !== "unchanged")
		return `${status}, with nothing changed`;
	if (status === "unchanged" && checks.some((it) => hasFailed(it) && !it.isStale))
		return "unchanged, and a check fails";
	if (status === "unchanged" && (undo?.others.length || undo?.notKept.length))
		return "no source changed, but other files did";
	const start = rounds === 0 ? status : `${status}, after ${rounds} ${rounds === 1 ? "round" : "rounds"}`;
	if (status === "unverified" && partial.length > 0 && report.needed.length > 0) {
		const wanted = report.needed.map(({ command, folder }) => located(command, [folder]));
		const passed = some(checks.filter(counts).map(named), 2);
		return printable(
			`${start}: ${passed} passed, but ${some(wanted, 2)} ${wanted.length > 1 ? "have" : "has"} not run`,
		);
	}
	if (weakened.some((it) => it.how !== "script" || it.hadFailed)) return `${start}, and the tests were weakened`;
	return weakened.length > 0 ? `${start}, and how the tests run was changed` : start;
}

export function toLines(report: Report): string[] {
	return [
		`belay: ${headline(report)}`,
		...toRows(report, false, "belay ").map(({ label, text }) => `  ${label.padEnd(12)}${text}`),
	];
}
