import { withNote } from "../host/call.js";
import type { Session } from "../host/session.js";
import { registerCommand } from "./command.js";
import { Gate } from "./gate.js";
import { DecisionLog } from "./log.js";
import { policyCheck, reportPolicyProblems } from "./policy-check.js";
import { trackReads } from "./reads.js";

/** The one `tool_call` handler, the policy's check behind it, and `/belay`. */
export function gate(session: Session): void {
	const { pi } = session;
	const gate = new Gate(session);
	pi.on("tool_call", async (event, ctx) => {
		const reason = await gate.refusal({ id: event.toolCallId, tool: event.toolName, input: { ...event.input } }, ctx);
		if (reason !== undefined) return { block: true, reason };
		for (const prepare of session.checks.preparers) await prepare(event, ctx);
		return undefined;
	});
	pi.on("tool_result", (event) => withNote(event, gate.takeWarnings(event.toolCallId)));
	pi.on("session_start", (_, ctx) => reportPolicyProblems(session, ctx));
	session.checks.add("policy", policyCheck(session, trackReads(session)));
	session.checks.refusal = (call, ctx) => gate.refusal(call, ctx);
	session.checks.ask = (call, asks, ctx) => gate.ask(call, asks, ctx);
	const log = new DecisionLog();
	session.checks.observers.push((call, outcome) => log.add(call, outcome));
	registerCommand(session, log);
}
