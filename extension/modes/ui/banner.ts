import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { oneLine, printable } from "../../host/text.js";
import { lists, RESEARCH_TOOLS } from "../mode.js";
import type { Switcher } from "../switcher.js";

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
	const tools = hasResearch ? [...active.filter((tool) => !RESEARCH_TOOLS.includes(tool)), "research tools"] : active;
	const title = printable(`● ${oneLine(mode?.name ?? "no mode", 64)}${mode?.failure ? " (not loaded)" : ""}`);
	const facts = printable(
		[
			restriction ? "read-only" : "can edit",
			...(hasShell ? [`shell: ${(await session.shellConfinement(ctx)) ?? "reading commands only"}`] : []),
			ctx.model ? `${ctx.model.provider}/${ctx.model.id}` : "no model",
			tools.join(", ") || "no tools",
		].join(" · "),
	);
	if (ctx.mode !== "tui") return ctx.ui.setWidget(KEY, [`${title} · ${facts}`]);
	const colour = mode?.failure ? "error" : restriction ? "warning" : "success";
	ctx.ui.setWidget(KEY, (_, theme) => ({
		render: (width) => [
			session.values.tui.truncateToWidth(theme.bold(theme.fg(colour, title)) + theme.fg("muted", ` · ${facts}`), width),
		],
		invalidate() {},
	}));
}
