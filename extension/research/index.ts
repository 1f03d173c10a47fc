import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Hooks } from "../host/hooks.js";
import type { Session } from "../host/session.js";
import { messageOf, oneLine, printable } from "../host/text.js";
import { isPiCli } from "../host/trust.js";
import { type ResearchTool, TOOLS } from "./tools.js";

/** The tools with which a session that has no shell can still find things out. Modes activate them. */
export function research(session: Session): Hooks {
	const { pi } = session;
	const ours = new Map<string, ResearchTool>();
	const drafts = new Map<string, string>();

	const register = (tool: ResearchTool, choices: string[]) => {
		const { shown, document, load, ...definition } = tool;
		ours.set(tool.name, tool);
		pi.registerTool({
			...definition,
			label: tool.name,
			defaultActive: isAskedFor(tool.name, choices),
			async execute(id, input, signal, _, ctx) {
				const call = await session.pipeline.execute(
					{ id, tool: tool.name, input: input as Record<string, unknown> },
					ctx,
				);
				const approved = call.approved.flatMap((ask) => ask.objections ?? []).flatMap(({ key }) => key ?? []);
				try {
					const text = await (await load()).run({ session, ctx, input, signal, approved, drafts });
					return { content: [{ type: "text", text: printable(text.replaceAll("\r\n", "\n")) }], details: undefined };
				} catch (error) {
					throw new Error(printable(messageOf(error)));
				}
			},
			renderCall(input, theme, { isError }) {
				const { agent, tui } = session.values;
				const argument = (key: string) => (input as Record<string, unknown> | undefined)?.[key];
				const values = shown.map(argument);
				const subject = printable(oneLine(values.filter((value) => typeof value === "string").join(" "), 300));
				const line = `${theme.fg("toolTitle", theme.bold(tool.name))} ${theme.fg("accent", subject)}`;
				const drawing = new tui.Container();
				drawing.addChild(new tui.Text(line, 0, 0));
				const markdown = document && !isError && argument(document);
				if (typeof markdown !== "string") return drawing;
				drawing.addChild(
					new tui.Markdown(printable(markdown.replaceAll("\r\n", "\n")), 0, 1, agent.getMarkdownTheme()),
				);
				return drawing;
			},
		});
	};

	// Late, since Pi refuses to start if two factories register one name, and other packages have a `web_search` too.
	const offer = async (_: unknown, ctx: ExtensionContext) => {
		if (ours.size > 0 || !(await session.isOn("research", ctx))) return;
		const taken = new Set(pi.getAllTools().map(({ name }) => name));
		const choices = toolChoices(session);
		for (const tool of TOOLS) if (!taken.has(tool.name)) register(tool, choices);
	};
	pi.on("session_start", offer);
	// An SDK host may never fire `session_start`.
	pi.on("before_agent_start", offer);

	return {
		async check({ tool, input }, ctx) {
			const implementation = await ours.get(tool)?.load();
			return implementation?.check?.({ session, ctx, input, approved: [], drafts });
		},
	};
}

/** The entries of `defaultTools` and then `--tools`. Pi applies them only to the tools that it has at start. */
function toolChoices({ pi, values }: Session): string[] {
	const { tools = [], noBuiltinTools } = values.agent.parseArgs(isPiCli() ? process.argv.slice(2) : []);
	return [...((!noBuiltinTools && pi.getSettings().defaultTools) || []), ...tools];
}

function isAskedFor(name: string, choices: string[]): boolean {
	const last = choices.findLast((entry) => [name, `+${name}`, `-${name}`].includes(entry));
	return last !== undefined && !last.startsWith("-");
}
