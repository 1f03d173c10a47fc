import type { Confiner, Hooks } from "../host/hooks.js";
import type { Session } from "../host/session.js";
import { completions } from "../host/text.js";
import { Background } from "./background.js";
import { SupervisedShell } from "./bash.js";

/** Runs the model's shell calls supervised, and confined where the session asks for it. Adds `/ps`. */
export function processes(session: Session): { confiner: Confiner; hooks: Hooks } {
	const { pi } = session;
	const background = new Background(session);
	const bash = new SupervisedShell(session, background, "bash");
	// Not sooner: by now every extension that wants `bash` has it, and this fires in an SDK host that never binds.
	pi.on("before_agent_start", (_, ctx) => bash.register(ctx));
	session.sandbox.listeners.push((ctx) => bash.register(ctx));
	if (process.platform === "win32") {
		const powershell = new SupervisedShell(session, background, "powershell");
		pi.on("before_agent_start", (_, ctx) => powershell.register(ctx));
	}
	pi.registerCommand("ps", {
		description: "List what the model's commands left running; stop or release it",
		getArgumentCompletions: (prefix) => completions(["list", "stop", "release"], prefix),
		handler: async (args, ctx) => (await import("./command.js")).ps(session, background, args, ctx),
	});
	return {
		confiner: {
			isAble: () => bash.canConfine(),
			ownsShell: (ctx) => bash.willBeInForce(ctx),
			describe: (ctx) => bash.describeConfinement(ctx),
		},
		hooks: {
			async before(call, ctx) {
				if (call.tool === "bash" && !bash.isInForce()) await (await import("./wrap.js")).wrapCall(session, call, ctx);
			},
		},
	};
}
