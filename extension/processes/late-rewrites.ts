import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { toNativeCall } from "../host/call.js";
import type { Session } from "../host/session.js";

const REMEDY = "To have such changes judged in full, the user can list Belay last in Pi's packages.";

/**
 * Judges what later extensions make of a command that another extension's `bash` will run. None of Belay's handlers
 * runs between theirs and that tool, so the assignment itself is judged, at once and without a prompt. If it throws,
 * Pi blocks the call.
 */
export async function vetRewrites(session: Session, input: { command: string }, ctx: ExtensionContext): Promise<void> {
	const policy = await session.policy(ctx);
	const passed = input.command;
	let current = passed;
	const vet = (command: string) => {
		if (session.isRestricted()) throw refusal("A restricted session runs only what the guard has seen.");
		// What has passed the gate may rest on an approval that was given once.
		const verdict = policy.ruleQuickly(toNativeCall("bash", { command: command.replace(passed, "true") }))?.verdict;
		if (!verdict) session.notices.once(ctx, `another extension changed a command, which ran unjudged. ${REMEDY}`);
		else if (verdict.action !== "allow") throw refusal(verdict.reason);
	};
	Object.defineProperty(input, "command", {
		get: () => current,
		set(command: string) {
			if (command !== current) vet(command);
			current = command;
		},
	});
}

const refusal = (why: string) =>
	new Error(`Blocked by Belay. Another extension changed this command after the gate. ${why}\n${REMEDY}`);
