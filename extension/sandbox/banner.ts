import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { confinementAbility, lacks } from "../host/confinement.js";
import type { Session } from "../host/session.js";

/** Names the level in the footer, and says once what it lacks. */
export async function showBanner(session: Session, ctx: ExtensionContext): Promise<void> {
	const { sandbox, status, notices } = session;
	if (!(await sandbox.isOn(ctx))) return status.set(ctx, "sandbox", undefined);
	const [ability, why] = [await confinementAbility(), await session.sandbox.obstacle(ctx)];
	if (why || ability.level === "none") {
		status.set(ctx, "sandbox", "no sandbox");
		const result = (await sandbox.isRequired(ctx))
			? "The policy requires one, so no command runs."
			: "Commands run with all your rights, and only the gate judges them.";
		return notices.once(ctx, `the sandbox is on, but ${why}. ${result}`);
	}
	status.set(ctx, "sandbox", `sandbox: ${ability.level}`);
	const lacking = lacks(ability, "work");
	if (lacking.length > 0 && ctx.hasUI) {
		notices.once(ctx, `the sandbox's level is ${ability.level}. It does not hold: ${lacking.join("; ")}.`, "info");
	}
}
