import type { ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Hooks } from "../host/hooks.js";
import type { Session } from "../host/session.js";
import { messageOf } from "../host/text.js";
import { currentRecords, foreignRecords } from "./registry.js";

const TOOL: ToolDefinition = {
	name: "read_package_reference",
	label: "read_package_reference",
	description: "Read a text file that an installed package publishes, by exact package name and public path.",
	parameters: {
		type: "object",
		required: ["packageName", "path"],
		properties: { packageName: { type: "string" }, path: { type: "string" } },
	},
	annotations: { readOnlyHint: true, openWorldHint: false },
	async execute(_id, input, _signal, _update, ctx) {
		const { packageName, path } = input as { packageName: string; path: string };
		const { text, ...details } = await (await import("./reader.js")).read(ctx.sessionManager, packageName, path);
		const source = `${packageName}@${details.packageVersion}: ${details.path} (mount ${details.mount})`;
		return { content: [{ type: "text", text: `${source}\n\n${text}` }], details };
	},
};

/** `read_package_reference`, from when a package has published something, and `/references`. */
export function references(session: Session): Hooks {
	const { pi } = session;
	let isSettled = false;
	const offer = async (_: unknown, ctx: ExtensionContext) => {
		const parent = session.parent();
		// A subagent that lists the tool does not start without it, though nothing may be published.
		if (isSettled || !(parent || hasOwners(session, ctx)) || !(await session.isOn("references", ctx))) return;
		isSettled = true;
		if (parent?.references) await (await import("./inherit.js")).inherit(ctx.sessionManager, parent.references);
		// The original reader may be active too.
		if (pi.getAllTools().some(({ name }) => name === TOOL.name)) return;
		pi.registerTool({ ...TOOL, defaultActive: hasOwners(session, ctx) });
	};
	// Owners register in `session_start`, before ours or after it. These events follow it, for every extension.
	pi.on("resources_discover", offer);
	pi.on("before_agent_start", offer);
	pi.on("turn_end", offer);

	pi.registerCommand("references", {
		description: "List the packages that publish references, and their mounts",
		async handler(_, ctx) {
			const isOff = !(await session.isOn("references", ctx));
			const lines = (await import("./reader.js")).report(ctx.sessionManager);
			session.notices.show(
				ctx,
				isOff ? [...lines, "features.references is off, so the model cannot read them."] : lines,
			);
		},
	});
	return { bequeath: (ctx) => (hasOwners(session, ctx) ? { references: currentRecords(ctx.sessionManager) } : {}) };
}

function hasOwners(session: Session, ctx: ExtensionContext): boolean {
	try {
		return currentRecords(ctx.sessionManager).length + foreignRecords(ctx.sessionManager).length > 0;
	} catch (error) {
		session.notices.once(ctx, messageOf(error));
		return false;
	}
}
