import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isPlainlyAllowed, ruleOn } from "../host/call.js";
import type { Holds } from "../host/hooks.js";
import type { Answer, GatedCall } from "../host/record.js";
import type { Session } from "../host/session.js";

const UNTRUSTED =
	"This project's policy is milder than yours. It can only tighten until you trust it: run /belay trust, or pi --approve.";

/** The policy's verdict on `call`, unless it has nothing to say. */
export async function checkPolicy(
	session: Session,
	holds: Holds,
	call: GatedCall,
	ctx: ExtensionContext,
): Promise<Answer | undefined> {
	const policy = await session.policy(ctx);
	if (isPlainlyAllowed(policy, call)) return undefined;
	const plain = await ruleOn(policy, call);
	const isHeld = plain.mayBeHeld && plain.verdict.action !== "allow" && (await holds(call, ctx));
	const { verdict, objections, ifTrusted, hasNotices } = isHeld ? await ruleOn(policy, call, true) : plain;
	if (hasNotices) await reportPolicyProblems(session, ctx);
	if (ifTrusted) session.notices.once(ctx, UNTRUSTED);
	const trustWouldHelp = ifTrusted === "allow" && (await session.trusted(ctx)) === undefined;
	const { action, reason, warnings, categories } = verdict;
	if (plain.verdict.action === "allow") return { action, reason, warnings };
	const isUndoable = categories.some((it) => it === "deploy" || it === "database")
		? false
		: categories.includes("destructive")
			? isHeld
			: undefined;
	return {
		action,
		reason,
		warnings,
		objections,
		trustWouldHelp,
		isUndoable,
		needsCheckpoint: isHeld && reason !== plain.verdict.reason,
	};
}

export async function reportPolicyProblems(session: Session, ctx: ExtensionContext): Promise<void> {
	for (const notice of (await session.inForce(ctx)).notices) session.notices.once(ctx, notice);
}
