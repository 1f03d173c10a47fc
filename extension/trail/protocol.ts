import { parserOf } from "./schema.js";

/**
 * Trail's hook events, with the name that a reply must give and the time that Trail allows itself (Trail's
 * src/claude/settings-merge.ts). Nothing waits for `post-edit`, whose `check` alone may take 8 s, so it gets more.
 */
export const HOOKS = {
	"session-start": { repliesAs: "SessionStart", budgetMs: 10_000 },
	prompt: { repliesAs: "UserPromptSubmit", budgetMs: 15_000 },
	"pre-bash": { repliesAs: "PreToolUse", budgetMs: 5000 },
	"pre-edit": { repliesAs: "PreToolUse", budgetMs: 5000 },
	"post-edit": { repliesAs: "PostToolUse", budgetMs: 30_000 },
	"tool-savings": { repliesAs: "PostToolUse", budgetMs: 8000 },
	"post-bash-fail": { repliesAs: "PostToolUseFailure", budgetMs: 5000 },
	stop: { repliesAs: "Stop", budgetMs: 10_000 },
	"session-end": { repliesAs: "SessionEnd", budgetMs: 1000 },
} as const;

export type HookEvent = keyof typeof HOOKS;

/** What a hook said. Empty when it said nothing. */
export interface Reply {
	/** For the model. */
	context?: string;
	/** For the person. */
	notice?: string;
	objection?: { action: "ask" | "block"; reason: string };
}

interface WireReply {
	systemMessage?: string;
	decision?: "block";
	reason?: string;
	hookSpecificOutput?: {
		hookEventName: string;
		additionalContext?: string;
		permissionDecision?: "allow" | "ask" | "deny";
		permissionDecisionReason?: string;
	};
}

const parseWireReply = parserOf<WireReply>("trail-hook-reply");

/** Reads what a hook printed (Trail's src/claude/hook-io.ts), and throws unless it is valid for `event`. */
export async function parseReply(event: HookEvent, output: string): Promise<Reply> {
	if (output.trim() === "") return {};
	const { systemMessage, decision, reason = "", hookSpecificOutput: specific } = await parseWireReply(output);
	if (specific && specific.hookEventName !== HOOKS[event].repliesAs) {
		throw new Error(`its reply is for ${specific.hookEventName}, not ${HOOKS[event].repliesAs}`);
	}
	const reply: Reply = { context: specific?.additionalContext, notice: systemMessage };
	const permission = specific?.permissionDecision;
	if (decision === "block") reply.objection = { action: "block", reason };
	// Trail's "allow" lifts nothing: the policy's answer stands.
	else if (permission === "ask" || permission === "deny") {
		const why = specific?.permissionDecisionReason || "Trail objects to this call, and gave no reason.";
		reply.objection = { action: permission === "ask" ? "ask" : "block", reason: why };
	}
	return reply;
}

/**
 * The pack, its nudge and its savings line, and a list of dependents, as Graft's src/claude/format.ts heads them. The
 * lines of each are indented.
 */
const OWN_BLOCKS =
	/^\[(?:graft|trail)\] (?:starting points for|no strong match|tokens saved ≈.*this pack|blast radius for).*(?:\n .*)*\n?/gm;

/** A hook's context without the parts that Belay supplies itself, sooner and better aimed. */
export function withoutOwnBlocks(context: string | undefined): string | undefined {
	return context?.replace(OWN_BLOCKS, "").trim() || undefined;
}
