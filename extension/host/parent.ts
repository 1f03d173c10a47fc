import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { PolicyOptions } from "#native";
import type { Restriction } from "./record.js";

export type PolicySources = Pick<PolicyOptions, "policyFile" | "policyText" | "trusted" | "parentCwd">;

/** What a subagent inherits from the session that started it. */
export interface Parent {
	version: 1;
	policy: PolicySources;
	/** What restricted the parent when it started this child, and the tools that it listed. */
	restriction?: Restriction;
	/** Set if the parent's sandbox was on, with what its user has let through. */
	sandbox?: { approvals: string[] };
	/** Where the parent takes questions. */
	socket: string;
	/** The parent's prompt, to which its changes in that project belong. */
	prompt?: { project: string; number: number };
	/** The parent's owners of package references, as they are registered. */
	references?: Array<Record<string, unknown>>;
}

/** The event that a parent's note, loaded into the child as an extension, answers. */
export const FIND_PARENT = "belay:find-parent";

export function findParent(pi: ExtensionAPI): Parent | undefined {
	const found: Parent[] = [];
	pi.events.emit(FIND_PARENT, found);
	return found[0];
}
