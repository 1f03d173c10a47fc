import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { oneLine, printable } from "../../host/text.js";
import { lists, RESEARCH_TOOLS } from "../mode.js";
import type { Switcher } from "../switcher.js";
import { PI_TOOLS } from "../tool-set.js";

const KEY = "belay-mode";
/** The sessions that have a banner, so that one with no mode sends nothing to an RPC client. */
const shown = new WeakSet<Switcher>();

/** Draws the mode, what holds it, its model and its tools above the editor. */
export async function showBanner(switcher: Switcher, ctx: ExtensionContext): Promise<void> {
	const { mode, session } = switcher;
	const restriction = switcher.restriction();
	if (!mode && !restriction) {
		if (shown.delete(switcher)) ctx.ui.setWidget(KEY, undefined);
		return;
	}
	shown.add(switcher);
	const active = session.pi.getActiveTools().filter((tool) => tool !== "bg_wait");
	const hasShell = restriction && active.includes("bash") && lists(restriction.listed, "bash");
	const hasResearch = RESEARCH_TOOLS.every((tool) => active.includes(tool));
	const others = active.filter((tool) => !PI_TOOLS.includes(tool) && !(hasResearch && RESEARCH_TOOLS.includes(tool)));
	const own = PI_TOOLS.filter((tool) => active.includes(tool));
	const tools = [...own, ...(hasResearch ? ["research tools"] : []), ...others];
	const title = printable(`● ${oneLine(mode?.name ?? "no mode", 64)}${mode?.failure ? " (not loaded)" : ""}`);
	const facts = [
		restriction ? "read-only" : "can edit",
		...(hasShell ? [`shell: ${(await session.confiner.describe(ctx)) ?? "reading commands only"}`] : []),
		ctx.model ? `${ctx.model.provider}/${ctx.model.id}` : "no model",
	];
	const rest = (count: number) => printable(["", ...facts, firstOf(tools, count)].join(" · "));
	if (ctx.mode !== "tui") return ctx.ui.setWidget(KEY, [title + rest(tools.length)]);
	const colour = mode?.failure ? "error" : restriction ? "warning" : "success";
	const { truncateToWidth, visibleWidth } = session.values.tui;
	ctx.ui.setWidget(KEY, (_, theme) => ({
		render(width) {
			let count = Math.min(tools.length, width);
			while (count > 0 && visibleWidth(title + rest(count)) > width) count--;
			return [truncateToWidth(theme.bold(theme.fg(colour, title)) + theme.fg("muted", rest(count)), width)];
		},
		invalidate() {},
	}));
}

function firstOf(tools: string[], count: number): string {
	if (count === 0) return `${tools.length || "no"} ${tools.length === 1 ? "tool" : "tools"}`;
	return tools.slice(0, count).join(", ") + (count < tools.length ? ` and ${tools.length - count} more` : "");
}
