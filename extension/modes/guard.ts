import type { ExtensionContext, ToolResultEvent, ToolResultEventResult } from "@earendil-works/pi-coding-agent";
import { toNativeCall } from "../host/call.js";
import type { Answer, CallRecord, Restriction } from "../host/record.js";
import type { Session } from "../host/session.js";
import { messageOf } from "../host/text.js";
import { lists } from "./mode.js";

/** The tools that start or direct subagents. */
export const DELEGATING_TOOLS = ["subagent", "subagent_launch", "subagent_supervisor"];

/** Puts one call of a restricted session to the guard. */
export async function guard(
	session: Session,
	restriction: Restriction,
	bindsChildren: boolean,
	call: CallRecord,
	ctx: ExtensionContext,
): Promise<Answer | undefined> {
	const tool = session.pi.getAllTools().find(({ name }) => name === call.tool);
	const reason = await (await session.policy(ctx)).guard(toNativeCall(call.tool, call.input), {
		restriction: restriction.name,
		isListed: lists(restriction.listed, call.tool),
		isReadOnly: tool?.annotations?.readOnlyHint === true,
		isConfined: call.confinement !== undefined,
		bindsChildren,
		otherPaths: pathsIn(call.input),
		delegation: DELEGATING_TOOLS.includes(call.tool) ? JSON.stringify(call.input) : undefined,
	});
	return reason === null ? undefined : { action: "block", reason };
}

/** The texts in `input`, at any depth, whose keys say that they name files. Other tools' authors call them many things. */
function pathsIn(input: Record<string, unknown>): string[] {
	const paths: string[] = [];
	JSON.stringify(input, (key, value) => {
		if (/(path|file|filename|uri|url)s?$/i.test(key))
			paths.push(...[value].flat().filter((it) => typeof it === "string"));
		return value;
	});
	return paths;
}

/** A result of `grep` without the lines of secret files. It never throws, since Pi would then send the original. */
export async function hideSecretMatches(
	session: Session,
	event: ToolResultEvent,
	ctx: ExtensionContext,
): Promise<ToolResultEventResult> {
	try {
		const output = event.content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
		const text = await (await session.policy(ctx)).hideSecretMatches(String(event.input.path || "."), output);
		// The other details hold a copy of the output.
		const { matchLimitReached, linesTruncated } = (event.details ?? {}) as Record<string, unknown>;
		return { content: [{ type: "text", text }], details: { matchLimitReached, linesTruncated } };
	} catch (error) {
		const text = `Belay withheld this result, since it could not check it for secrets: ${messageOf(error)}`;
		return { content: [{ type: "text", text }], details: {}, isError: true };
	}
}
