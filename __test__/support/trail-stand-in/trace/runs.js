import { log, script } from "../state.js";

export function foldEvents(state, events) {
	log({ fold: events, identity: [state.host, state.tier, state.learn], runsBefore: state.runs.length });
	for (const { kind, ok } of events) {
		if (kind === "typed" || state.runs.length === 0) state.runs.push({ toolCalls: 0, failedCount: 0 });
		if (kind === "tool_call") state.runs.at(-1).toolCalls++;
		if (kind === "tool_result" && !ok) state.runs.at(-1).failedCount++;
	}
	Object.assign(state, script().foldedState);
}
