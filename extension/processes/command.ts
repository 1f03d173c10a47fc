import { stripVTControlCharacters } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { readEnd } from "../host/logs.js";
import type { Session } from "../host/session.js";
import { columns, duration, oneLine, printable } from "../host/text.js";
import type { Tree } from "../host/tree.js";
import type { Background } from "./background.js";
import { listeningPorts } from "./ports.js";

const USAGE = "Usage: /ps, /ps list, /ps stop <pid|all> or /ps release <pid|all>";
const HEADING = ["PID", "AGE", "MEMORY", "PROCS", "PORTS", "COMMAND"];
/** How many lines of output are shown for each tree of a list, and for the one that was picked. */
const LINES = { listed: 3, picked: 12 };
const MAX_ENDED = 3;
const MAX_WIDTH = 160;
const MAX_PORTS = 4;
const ACTIONS = {
	stop: { label: "Stop it", done: "stopped", act: (tree: Tree) => tree.end(true) },
	release: { label: "Release it, to outlive Pi", done: "released", act: (tree: Tree) => tree.release() },
};
type Action = (typeof ACTIONS)[keyof typeof ACTIONS];

interface Row {
	tree: Tree;
	command: string;
	pids: number[];
	cells: string[];
}

/** `/ps`: lists what is still running, with its ports and its last output, and stops or releases it. */
export async function ps(session: Session, background: Background, args: string, ctx: ExtensionContext): Promise<void> {
	const { notices } = session;
	const [verb = "", target, ...extra] = args.trim().toLowerCase().split(/\s+/);
	const action = verb === "stop" || verb === "release" ? ACTIONS[verb] : undefined;
	const isWellFormed = action ? target !== undefined : ["", "list"].includes(verb) && target === undefined;
	if (!isWellFormed || extra.length > 0) return notices.say(ctx, USAGE);
	const adopted = await Promise.all(background.list().map(([tree, command]) => toRow(session, tree, command)));
	const rows = adopted.filter(({ pids }) => pids.length > 0);
	const ended = action ? [] : describeEnded(background);
	if (rows.length === 0)
		return notices.say(ctx, ["nothing is running in the background.", ...ended].join("\n"), "info");

	const apply = async ({ act, done }: Action, { tree, command }: Row) => {
		await act(tree);
		notices.say(ctx, `${done} ${oneLine(command, 60)}`, "info");
	};
	if (action) {
		const chosen = rows.filter(({ pids }) => target === "all" || pids.includes(Number(target)));
		if (chosen.length === 0) notices.say(ctx, `${target} is not a pid of anything that /ps lists.`);
		await Promise.all(chosen.map((row) => apply(action, row)));
		return;
	}
	const [heading = "", ...lines] = columns([HEADING, ...rows.map(({ cells }) => cells)], "").map(printable);
	if (verb === "list" || !ctx.hasUI) {
		const listed = rows.flatMap(({ tree }, index) => [lines[index] ?? "", ...lastOutput(tree, LINES.listed)]);
		return notices.show(ctx, [heading, ...listed, ...ended]);
	}
	if (ended.length > 0) notices.show(ctx, ended.slice(1));
	const row = rows[lines.indexOf((await ctx.ui.select(`Running in the background\n  ${heading}`, lines)) ?? "")];
	if (!row) return;
	const labels = Object.values(ACTIONS).map(({ label }) => label);
	// Pi draws a dialog's title in bold and in its accent colour, which only suits the first line.
	const plain = (line: string) => (ctx.mode === "tui" ? `\x1b[22m${ctx.ui.theme.fg("text", line)}` : line);
	const title = [printable(oneLine(row.command)), ...lastOutput(row.tree, LINES.picked).map(printable).map(plain)];
	const answer = await ctx.ui.select(title.join("\n"), ["Leave it running", ...labels]);
	const picked = Object.values(ACTIONS).find(({ label }) => label === answer);
	if (picked) await apply(picked, row);
}

async function toRow(session: Session, tree: Tree, command: string): Promise<Row> {
	const members = await tree.members();
	const pids = members.map(({ pid }) => pid);
	const megabytes = members.reduce((sum, { memoryBytes }) => sum + memoryBytes, 0) / 2 ** 20;
	const ports = await listeningPorts(pids, session.processes);
	const cells = [
		`${pids[0]}`,
		duration(Date.now() - tree.startedAt),
		`${Math.ceil(megabytes)} MB`,
		`${pids.length}`,
		ports.slice(0, MAX_PORTS).join() + (ports.length > MAX_PORTS ? ",…" : "") || "-",
		oneLine(command, 60) + (members.some(({ stays }) => stays) ? " (outlives Pi)" : ""),
	];
	return { tree, command, pids, cells };
}

function describeEnded(background: Background): string[] {
	const blocks = background.listEnded().flatMap(([tree, command]) => {
		const output = lastOutput(tree, LINES.listed);
		return output.length > 0 ? [["", `Ended: ${oneLine(command, 60)}`, ...output]] : [];
	});
	return blocks.slice(-MAX_ENDED).flat();
}

/** The last lines of a tree's log as a terminal would have left them, without colours, and then the log's path. */
function lastOutput({ log }: Tree, count: number): string[] {
	const lines = stripVTControlCharacters(log ? readEnd(log) : "")
		.split("\n")
		.map((line) => line.trimEnd().split("\r").at(-1) ?? "")
		.filter((line) => line !== "")
		.slice(-count)
		.map((line) => `  │ ${line.length > MAX_WIDTH ? `${line.slice(0, MAX_WIDTH - 1)}…` : line}`);
	return lines.length > 0 ? [...lines, `  └ ${log}`] : [];
}
