import { relative } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf, printable } from "../../host/text.js";
import { lastPlan } from "../history.js";
import { restricts } from "../mode.js";
import type { Switcher } from "../switcher.js";

const BUILD = "Approve and build";
const KEEP = "Keep planning";

/** When a run in a read-only mode has saved a plan, asks whether to build it. */
export function offerPlans(switcher: Switcher): void {
	const { pi, notices } = switcher.session;
	let hasSaved = false;
	let open: AbortController | undefined;
	pi.on("tool_execution_end", ({ toolName, isError }) => {
		hasSaved ||= toolName === "save_plan" && !isError;
	});
	pi.on("agent_start", () => open?.abort());
	pi.on("session_shutdown", () => open?.abort());
	pi.on("agent_settled", ({ aborted }, ctx) => {
		const plan = hasSaved && !aborted ? lastPlan(ctx) : undefined;
		hasSaved = false;
		if (!plan || !switcher.mode || !restricts(switcher.mode)) return;
		const inProject = relative(ctx.cwd, plan);
		const saved = `The plan is saved in ${inProject.startsWith("..") ? plan : inProject}.`;
		// A dialog would take the Enter that was meant for the message that they are typing.
		if (ctx.ui.getEditorText() !== "") return notices.say(ctx, `${saved} To build it, run /mode build.`, "info");
		open = new AbortController();
		// Not awaited, since the run is not over for Pi, nor for other extensions, until this handler is.
		offer(switcher, ctx, saved, open.signal).catch((error) => notices.say(ctx, messageOf(error), "error"));
	});
}

async function offer(switcher: Switcher, ctx: ExtensionContext, saved: string, signal: AbortSignal): Promise<void> {
	const { session } = switcher;
	const choice = await ctx.ui.select(`Belay: build this plan?\n${printable(saved)}`, [BUILD, KEEP], { signal });
	if (choice !== BUILD) return;
	await (await import("../switch-to.js")).switchTo(switcher, ctx, "build");
	if (session.isRestricted()) session.notices.say(ctx, "The session is still read-only, so nothing was started.");
	else session.pi.sendUserMessage("I approve the plan. Build it.");
}
