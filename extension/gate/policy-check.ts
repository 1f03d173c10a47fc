import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { ruleOn } from "../host/call.js";
import type { Answer, GatedCall } from "../host/record.js";
import type { Session } from "../host/session.js";

const UNTRUSTED =
	"This project's policy is milder than yours. It can only tighten until you trust it: run /belay trust, or pi --approve.";

/** The policy's verdict on `call`. */
export async function checkPolicy(session: Session, call: GatedCall, ctx: ExtensionContext): Promise<Answer> {
	const { verdict, objections, ifTrusted, hasNotices } = await ruleOn(await session.policy(ctx), call);
	if (hasNotices) await reportPolicyProblems(session, ctx);
	if (ifTrusted) session.notices.once(ctx, UNTRUSTED);
	const trustWouldHelp = ifTrusted === "allow" && (await session.trusted(ctx)) === undefined;
	return { action: verdict.action, reason: verdict.reason, warnings: verdict.warnings, objections, trustWouldHelp };
}

export async function reportPolicyProblems(session: Session, ctx: ExtensionContext): Promise<void> {
	for (const notice of (await session.inForce(ctx)).notices) session.notices.once(ctx, notice);
}
