import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { parseDocument } from "yaml";
import { ruleOn } from "../../host/call.js";
import { type Answer, type CallRecord, reasonsOf } from "../../host/record.js";
import type { Session } from "../../host/session.js";
import { oneLine } from "../../host/text.js";

/** The policy's word on the commands that pi-subagents would run itself, such as an acceptance gate. */
export async function judgeHostWork(
	session: Session,
	call: CallRecord,
	bindsChildren: boolean,
	ctx: ExtensionContext,
): Promise<Answer | undefined> {
	if (call.isSandboxed && !bindsChildren && !session.parent()) {
		return { action: "block", reason: "This tool's subagents would run outside the sandbox. Do the work yourself." };
	}
	const policy = await session.policy(ctx);
	const announcesLaunches = session.pi.getAllTools().some(({ name }) => name === "subagent_launch");
	const workOf = (input: unknown) => policy.hostWork(JSON.stringify(input), announcesLaunches);
	const { commands, acceptances, unseen } = await workOf(call.input);
	const ofAgents = await workOf(acceptances.map((yaml) => parseDocument(yaml).toJS()));

	const answers: Answer[] = unseen ? [unseen] : [];
	for (const command of new Set([...commands, ...ofAgents.commands])) {
		const { verdict, objections } = await ruleOn(policy, { tool: "bash", input: { command } });
		// The spans are into a command that the prompt does not show.
		const unmarked = objections.map((objection) => ({ ...objection, span: undefined }));
		answers.push({ action: verdict.action, reason: verdict.reason, objections: unmarked });
		if (call.isSandboxed) answers.push(leavesSandbox(command));
	}
	const action = (["block", "ask"] as const).find((it) => answers.some((answer) => answer.action === it));
	const strictest = answers.filter((answer) => answer.action === action);
	const objections = unseen ? undefined : strictest.flatMap((answer) => answer.objections ?? []);
	// Without objections a person is shown the reason, so it must hold no advice for the model.
	const reasons = strictest.flatMap(unseen && action === "ask" ? reasonsOf : ({ reason }) => [reason]);
	return action && { action, reason: reasons.join("\n"), objections };
}

function leavesSandbox(command: string): Answer {
	const what = `pi-subagents itself would run \`${oneLine(command, 160)}\`, outside the sandbox.`;
	const objections = [
		{ what, ground: { action: "ask" as const, rule: "sandbox.enabled", source: "this session" }, mayLast: false },
	];
	return { action: "ask", reason: `${what} Leave that check out, and run it with bash afterwards.`, objections };
}
