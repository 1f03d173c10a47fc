import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { inPieces, toNativeCall } from "../host/call.js";
import type { Check } from "../host/checks.js";
import type { Session } from "../host/session.js";

const UNTRUSTED =
	"This project's policy is milder than yours. It can only tighten until you trust it: run /belay trust, or pi --approve.";

/** The policy's verdict as one of the gate's checks. `restoreReads` must finish before an edit is judged. */
export function policyCheck(session: Session, restoreReads: (ctx: ExtensionContext) => Promise<void>): Check {
	return async (call, ctx) => {
		const policy = await session.policy(ctx);
		if (call.tool === "edit" || call.tool === "write") await restoreReads(ctx);
		const { verdict, objections, ifTrusted } = await policy.explain(
			await inPieces(toNativeCall(call.tool, call.input)),
		);
		await reportPolicyProblems(session, ctx);
		if (ifTrusted) session.notices.once(ctx, UNTRUSTED);
		const trustWouldHelp = ifTrusted === "allow" && (await session.trusted(ctx)) === undefined;
		return { action: verdict.action, reason: verdict.reason, warnings: verdict.warnings, objections, trustWouldHelp };
	};
}

export async function reportPolicyProblems(session: Session, ctx: ExtensionContext): Promise<void> {
	for (const notice of (await session.inForce(ctx)).notices) session.notices.once(ctx, notice);
}
