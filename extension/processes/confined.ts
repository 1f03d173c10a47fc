import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { ruleOn } from "../host/call.js";
import { planConfinement } from "../host/confinement.js";
import type { CallRecord, Confined } from "../host/record.js";
import { Refusals } from "../host/refusals.js";
import type { Session } from "../host/session.js";

/** One confined command: how to start it, and what to say once it has ended. */
export interface ConfinedRun {
	confinement: string;
	watch(data: Buffer, isStderr: boolean): void;
	/** Tells the person, and gives the model's notes. */
	explain(): Promise<Array<string | undefined>>;
}

export async function prepareConfined(
	session: Session,
	call: CallRecord,
	{ profile, writable, readable, hint }: Confined,
	env: NodeJS.ProcessEnv | undefined,
	ctx: ExtensionContext,
): Promise<ConfinedRun> {
	const policy = await session.policy(ctx);
	const plan = await planConfinement(policy, profile, env, { writable, readable });
	const onlyReads = (await ruleOn(policy, call)).verdict.categories.join() === "safeRead";
	const refusals = new Refusals(plan, profile, String(call.input.command), onlyReads);
	return {
		confinement: plan.encoded,
		watch: (data, isStderr) => refusals.watch(data, isStderr),
		async explain() {
			const changes = await session.sandbox.reportChanges(plan, ctx);
			const explanation = await refusals.explain();
			if (explanation?.toPerson) session.notices.once(ctx, explanation.toPerson);
			return [explanation?.toModel, hint, changes];
		},
	};
}
