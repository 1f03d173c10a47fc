import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Approve } from "../host/options.js";
import { type Answer, type GatedCall, type Outcome, reasonsOf } from "../host/record.js";
import type { Session } from "../host/session.js";
import { printable } from "../host/text.js";

/** Puts a question to an SDK host's callback in place of a dialog. Anything but a yes is a no, and so is an abort. */
export async function askHost(
	approve: Approve,
	session: Session,
	call: GatedCall,
	asks: Answer[],
	ctx: ExtensionContext,
): Promise<Outcome> {
	const reason = asks.flatMap(reasonsOf).map(printable).join("\n");
	const { signal } = ctx;
	let giveUp = () => {};
	const answer = await new Promise((resolve, reject) => {
		giveUp = () => resolve(false);
		if (signal?.aborted) return giveUp();
		signal?.addEventListener("abort", giveUp);
		const request = { tool: call.tool, input: structuredClone(call.input), reason, signal };
		Promise.resolve(approve(request)).then(resolve, reject);
	}).finally(() => signal?.removeEventListener("abort", giveUp));

	if (answer !== true && answer !== "session") {
		return { kind: "declined", reason: `The user said no.\n${reason}\nDo not try it another way. Ask what they want.` };
	}
	const keys = asks.flatMap((ask) => ask.objections?.map((objection) => objection.key) ?? [undefined]);
	if (answer === "session" && keys.every((key) => key !== undefined)) {
		await (await session.policy(ctx)).approve(keys, false);
	}
	return { kind: "approved", reason };
}
