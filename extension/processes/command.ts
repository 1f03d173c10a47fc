import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Session } from "../host/session.js";
import { columns, oneLine, printable } from "../host/text.js";
import type { Tree } from "../host/tree.js";
import type { Background } from "./background.js";

const USAGE = "Usage: /ps, /ps list, /ps stop <pid|all> or /ps release <pid|all>";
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

/** `/ps`: lists what is still running, and stops or releases it. */
export async function ps(session: Session, background: Background, args: string, ctx: ExtensionContext): Promise<void> {
	const { notices } = session;
	const [verb = "", target, ...extra] = args.trim().toLowerCase().split(/\s+/);
	const action = verb === "stop" || verb === "release" ? ACTIONS[verb] : undefined;
	const isWellFormed = action ? target !== undefined : ["", "list"].includes(verb) && target === undefined;
	if (!isWellFormed || extra.length > 0) return notices.say(ctx, USAGE);
	const rows = (await Promise.all(background.list().map(toRow))).filter(({ pids }) => pids.length > 0);
	if (rows.length === 0) return notices.say(ctx, "nothing is running in the background.", "info");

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
	const table = columns([["PID", "AGE", "MEMORY", "PROCS", "COMMAND"], ...rows.map(({ cells }) => cells)], "");
	if (verb === "list" || !ctx.hasUI) return notices.show(ctx, table);
	const [heading, ...lines] = table.map(printable);
	const row = rows[lines.indexOf((await ctx.ui.select(`Running in the background\n  ${heading}`, lines)) ?? "")];
	if (!row) return;
	const labels = Object.values(ACTIONS).map(({ label }) => label);
	const answer = await ctx.ui.select(printable(oneLine(row.command)), ["Leave it running", ...labels]);
	const picked = Object.values(ACTIONS).find(({ label }) => label === answer);
	if (picked) await apply(picked, row);
}

async function toRow([tree, command]: [Tree, string]): Promise<Row> {
	const members = await tree.members();
	const pids = members.map(({ pid }) => pid);
	const megabytes = members.reduce((sum, { memoryBytes }) => sum + memoryBytes, 0) / 2 ** 20;
	const title = oneLine(command, 60) + (members.some(({ stays }) => stays) ? " (outlives Pi)" : "");
	const cells = [`${pids[0]}`, age(Date.now() - tree.startedAt), `${Math.ceil(megabytes)} MB`, `${pids.length}`, title];
	return { tree, command, pids, cells };
}

function age(milliseconds: number): string {
	const minutes = Math.floor(milliseconds / 60_000);
	if (minutes === 0) return `${Math.floor(milliseconds / 1000)}s`;
	return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}
