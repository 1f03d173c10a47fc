// The last screen of a run.
import { stripVTControlCharacters } from "node:util";
import { printable } from "../../extension/host/text.js";
import { located, type ReportedCheck } from "../../extension/verify/report.js";
import { type Row, toRows, totals } from "../../extension/verify/rows.js";
import type { ChangedFile } from "./changes.js";
import type { Outcome } from "./outcome.js";
import { clock, type Paint, type Style, wrap } from "./terminal.js";

const LABEL_WIDTH = 12;
const MAX_FILES = 10;
const MAX_PATH_WIDTH = 48;
const STYLES: Record<Row["tone"], Style> = { success: "green", warning: "yellow", error: "red", muted: "dim" };
/** Marks each line of the model's text, so that none can pass for Belay's own, or for a command to a CI service. */
const GUTTER = "│ ";
const STOPS = { timeout: "the time ran out", interrupt: "it was interrupted" };

const count = (number: number, noun: string) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const linesOf = (text: string) => text.split(/\r?\n/).map(printable);
const flat = (text: string) => printable(text).replaceAll("\n", "\\n");

/** `width` is the terminal's, and infinite for a log. */
export function toScreen(outcome: Outcome, isChecked: boolean, paint: Paint, width: number): string {
	const room = Math.max(width - LABEL_WIDTH - 2, 30);
	const block = (label: string, tone: Row["tone"], lines: string[]) =>
		lines.map((line, at) => `  ${paint(STYLES[tone], (at === 0 ? label : "").padEnd(LABEL_WIDTH))}${line}`);
	const row = ({ label, tone, text }: Row) => block(label, tone, wrap(flat(text), room));
	const quote = (line: string) => paint("dim", GUTTER) + line;
	const { answer, error, files, waiting, next } = outcome;

	const said = answer ? linesOf(answer).flatMap((line) => wrap(line, Math.max(width - GUTTER.length, 30))) : [];
	const [title, tone] = headline(outcome, isChecked);
	const rows = [
		...block("Error", "error", error ? linesOf(error).map((line, at) => (at > 0 ? quote(line) : line)) : []),
		...block("Changed", "muted", diffstat(files, paint)),
		...rowsOf(outcome).flatMap(row),
		...waiting.flatMap(({ call, reasons }) => {
			// It is there to be copied, so it is neither cut nor wrapped.
			const [first = "", ...rest] = linesOf(call).map((line) => paint("bold", line));
			const why = reasons.flatMap((reason) => wrap(flat(reason), room)).map((line) => paint("dim", line));
			return block("Waiting", "warning", rest.length > 0 ? [...[first, ...rest].map(quote), ...why] : [first, ...why]);
		}),
	];
	const commands = Object.entries({ "See it": next.diff, "Undo it": next.undo, "Carry on": next.resume }).flatMap(
		([label, command]) => block(label, "muted", command ? [paint("cyan", flat(command))] : []),
	);
	const parts = [said.map(quote), [paint("bold", paint(STYLES[tone], title)), ...rows], commands];
	return ["", ...parts.flatMap((lines) => (lines.length > 0 ? [...lines, ""] : []))].join("\n");
}

function headline({ status, stoppedBy, waiting, seconds, report }: Outcome, isChecked: boolean): [string, Row["tone"]] {
	const words = {
		verified: "Verified",
		untested: `Finished. Nothing was tested, ${isChecked ? "since Belay found no check here (see --check and --cwd)" : "as --no-check asked"}`,
		unverified: "Not verified",
		failing: "Not verified: a check fails",
		error: "Stopped by an error",
	};
	const start = stoppedBy ? `Not verified: ${STOPS[stoppedBy]}` : words[status];
	const waits =
		waiting.length > 0 ? `. ${count(waiting.length, "call")} wait${waiting.length === 1 ? "s" : ""} for you` : "";
	const rounds = report?.rounds ? `, after ${count(report.rounds, "round")}` : "";
	const tone = status === "verified" ? "success" : status === "untested" ? "warning" : "error";
	return [`${start}${waits} (${clock(seconds * 1000)}${rounds})`, tone];
}

/** Verification's rows, without those that this screen has in fuller form. */
function rowsOf({ report, status, missed, git, notices }: Outcome): Row[] {
	const blocked = report?.blocked.filter(({ why }) => why !== "unattended") ?? [];
	const counts = ({ outcome, isStale }: ReportedCheck) => outcome === "passed" && !isStale;
	// The project around the working directory needs no naming.
	const all =
		report?.checks.map((it) => ({ ...it, projects: it.projects.filter((path) => !/^[./]+$/.test(path)) })) ?? [];
	const checks = all.filter((it) => !counts(it));
	const found = report ? toRows({ ...report, blocked, checks, undo: undefined }) : [];
	const needless = ["Changed", "Verified", ...(status === "untested" ? ["Unverified", "Untested"] : [])];
	const rows = (label: string, texts: string[]) => texts.map((text): Row => ({ label, tone: "warning", text }));
	return [
		...all.filter(counts).map(passRow),
		...found.filter(({ label }) => !needless.includes(label)),
		...rows("Missed", missed),
		...rows(
			"Git",
			git.map(({ what, command }) => `${what}. Undo leaves that. To go back: ${command}`),
		),
		...rows("Note", notices),
	];
}

function passRow(check: ReportedCheck): Row {
	const name = located(check.command, check.projects) + (check.isNarrowed ? " (only some of the tests)" : "");
	if (check.counts) return { label: "Tests", tone: "success", text: `${totals(check)} in ${name}` };
	return { label: "Passed", tone: "success", text: name };
}

function diffstat(files: ChangedFile[], paint: Paint): string[] {
	if (files.length === 0) return ["nothing"];
	const lines = (added: number, removed: number) =>
		[added > 0 ? paint("green", `+${added}`) : [], removed > 0 ? paint("red", `-${removed}`) : []].flat().join(" ");
	// What was lost must not be cut from the list.
	const weight = ({ isKept, change }: ChangedFile) =>
		!isKept && change !== "added" ? 2 : change === "deleted" ? 1 : 0;
	const first = new Set(files.toSorted((one, other) => weight(other) - weight(one)).slice(0, MAX_FILES));
	const shown = files.filter((file) => first.has(file));
	const width = Math.min(Math.max(...shown.map(({ path }) => flat(path).length)), MAX_PATH_WIDTH);
	const plain = ({ added, removed }: ChangedFile) => stripVTControlCharacters(lines(added ?? 0, removed ?? 0));
	const countsWidth = Math.max(...shown.map((file) => plain(file).length));
	const fileLine = (file: ChangedFile) => {
		const counts = lines(file.added ?? 0, file.removed ?? 0) + " ".repeat(countsWidth - plain(file).length);
		const notes = [{ added: "new", deleted: "deleted", modified: "" }[file.change], file.isIgnored && "ignored"];
		const loss = weight(file) === 2 && paint("red", "undo cannot bring this back");
		const cells = [counts, paint("dim", notes.filter(Boolean).join(", ")), loss];
		return [flat(file.path).padEnd(width), ...cells.filter(Boolean)].join("  ").trimEnd();
	};
	const sum = (key: "added" | "removed") => files.reduce((total, file) => total + (file[key] ?? 0), 0);
	const total = [count(files.length, "file"), lines(sum("added"), sum("removed"))].filter(Boolean).join(", ");
	const more = files.length > shown.length ? [`and ${files.length - shown.length} more`] : [];
	return [...(files.length > 1 ? [total] : []), ...shown.map(fileLine), ...more];
}
