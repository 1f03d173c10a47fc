// The log and the restores in words, for Pi and for the `belay` command.
import type { FileChange, GitNote, LoggedFile, Outline, PromptLog, Why } from "../generated.js";
import { oneLine } from "../host/text.js";

const MAX_FILES = 20;
const MAX_CALLS = 5;
const ACTIONS: Record<FileChange, [planned: string, done: string]> = {
	added: ["bring back", "brought back"],
	modified: ["restore", "restored"],
	deleted: ["remove", "removed"],
};
const WHY: Record<Why, string> = {
	changed: "it has changed since",
	editedBetween: "it was edited between two calls, and goes back only to that edit",
	contested: "another session was at work, and may have made this change",
	cutShort: "Pi died in mid-call, so this may be your own change",
	movedIn: "it was moved here from a place that is not kept, so this may be its only copy",
	tooLarge: "it is now too large to save, so no redo could bring it back",
	notKept: "it is too large or could not be saved, so it is not kept",
	notEmpty: "it holds other files",
	noFolder: "its folder is now a file or a link",
	unreadable: "it cannot be read",
	failed: "it could not be written",
};
const GIVES_WAY: Why[] = ["changed", "editedBetween", "contested", "cutShort", "movedIn", "tooLarge"];
const FORCED = ", over a change that may be yours";
const REFUSALS: Record<string, string> = { unattended: "unapproved" };

/** A name cannot start a line of its own. */
const flat = (path: string) => path.replaceAll("\n", "\\n");
const row = (label: string, text: string) => `  ${label.padEnd(13)}${text}`;
const count = (number: number, noun: string) => `${number} ${noun}${number === 1 ? "" : "s"}`;

function firstOf(lines: string[], most: number): string[] {
	return lines.length > most + 1 ? [...lines.slice(0, most), row("", `and ${lines.length - most} more`)] : lines;
}

/** A folder that comes or goes with its files needs no line of its own. */
function withoutTheirFolders<File extends { path: string }>(files: File[]): File[] {
	return files.filter(({ path }, at) => !path.endsWith("/") || !files[at + 1]?.path.startsWith(path));
}

const gitRows = (notes: GitNote[]) =>
	notes.map(({ what, command }) => row("git", flat(`${what}. To go back: ${command}`)));

function fileRow({ path, change, isIgnored, isKept, isUndone }: LoggedFile): string {
	const notes = [isIgnored && "ignored", !isKept && "not kept", isUndone && "undone"].filter(Boolean).join(", ");
	return row(change, flat(path) + (notes && ` (${notes})`));
}

export function logLines(prompts: PromptLog[], mostFiles = MAX_FILES): string[] {
	return prompts.flatMap(({ id, time, text, calls, files, refused, git, wasCutShort }, index) => [
		...(index > 0 ? [""] : []),
		`${id}  ${new Date(time).toLocaleString("sv").slice(0, -3)}  ${oneLine(text, 80)}`,
		...firstOf(
			calls.map((call) => row("ran", oneLine(call, 120))),
			MAX_CALLS,
		),
		...(wasCutShort
			? [row("cut short", "Pi died in mid-call. These are all the differences that were found afterwards.")]
			: []),
		...firstOf(withoutTheirFolders(files).map(fileRow), mostFiles),
		...gitRows(git),
		...refused.map(({ call, why }) => row(REFUSALS[why] ?? why, call.replaceAll("\n", `\n${row("", "")}`))),
	]);
}

export const damageNotice = (damaged: number): string =>
	`${count(damaged, "record")} of the checkpoint store cannot be read, so some changes may be missing.`;

export function titleOf(verb: "Undo" | "Redo", { id, text, isResumed }: Outline): string {
	const subject = id === null ? "the last move in the conversation" : `prompt ${id} (${oneLine(text ?? "", 60)})`;
	return isResumed ? `Finish the interrupted restore of ${subject}` : `${verb} ${subject}`;
}

/** What a restore will do, or has done. `forced` is the command that would overwrite what it leaves. */
export function outlineLines(
	{ files, left, git }: Outline,
	isDone: boolean,
	forced?: string,
	most = MAX_FILES,
): string[] {
	const mayForce = forced !== undefined && left.some(({ why }) => GIVES_WAY.includes(why));
	const [leftPaths, changedPaths] = [left, files].map((list) => new Set(list.map(({ path }) => path)));
	const whole = withoutTheirFolders(files).filter(({ path }) => !leftPaths?.has(path));
	// What the user stands to lose must not be cut from the list.
	const changes = whole
		.toSorted((one, other) => Number(other.isForced) - Number(one.isForced))
		.map(({ path, change, isForced }) => row(ACTIONS[change][isDone ? 1 : 0], flat(path) + (isForced ? FORCED : "")));
	const label = (path: string) => (changedPaths?.has(path) ? "in part" : isDone ? "left" : "leave");
	return [
		...firstOf(changes, most),
		...firstOf(
			left.map(({ path, why }) => row(label(path), `${flat(path)}: ${WHY[why]}`)),
			most,
		),
		...gitRows(git),
		...(mayForce ? [`To overwrite the changes that ${isDone ? "were" : "are"} left: ${forced}`] : []),
	];
}

export function resultOf({ files, left }: Outline, redo: string | undefined): string {
	const changed = withoutTheirFolders(files).length;
	if (changed + left.length === 0) return "The files were like that already.";
	return changed === 0
		? "No file was changed."
		: `Changed ${count(changed, "file")}.${redo ? ` ${redo} reverses this.` : ""}`;
}
