import { describeCall, isShell } from "../host/call.js";
import { OWN_CHECK } from "../host/errand.js";
import type { Hooks } from "../host/hooks.js";
import { type GatedCall, mayRun, reasonsOf } from "../host/record.js";
import type { Session } from "../host/session.js";
import { oneLine, textOf } from "../host/text.js";
import type { FromSession } from "./protocol.js";

const MAX_STEP_CHARS = 300;

/** Tells `belay run` what the model does and says, and which calls wait for a person. */
export function relay({ pi }: Session, tell: (message: FromSession) => void): Hooks {
	const step = (text: string) => tell({ type: "step", text: oneLine(text, MAX_STEP_CHARS) });
	pi.on("turn_start", () => tell({ type: "thinking" }));
	pi.on("session_before_compact", () => step("Pi compacts the conversation"));
	pi.on("message_end", ({ message }) => {
		if (message.role !== "assistant") return;
		const { stopReason, errorMessage, content } = message;
		const error = stopReason === "error" ? errorMessage || "no reason was given" : undefined;
		const isLast = stopReason === "stop" || stopReason === "length";
		tell({ type: "reply", answer: isLast ? textOf(content) : undefined, error });
	});
	const asked = new WeakMap<GatedCall, string[]>();
	return {
		ask(call, asks) {
			asked.set(call, asks.flatMap(reasonsOf));
			return undefined;
		},
		decided(call, outcome) {
			const { tool, input } = call;
			const described = call.id.startsWith(OWN_CHECK) ? `Belay checks: ${input.command}` : describeCall(call);
			if (outcome.kind !== "unattended") return void step(mayRun(outcome) ? described : `blocked: ${described}`);
			step(`waits for you: ${described}`);
			const text = isShell(tool) ? String(input.command) : described;
			tell({ type: "waiting", call: { tool, call: text, input, reasons: asked.get(call) ?? [outcome.reason] } });
			return undefined;
		},
	};
}
