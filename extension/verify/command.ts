import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Session } from "../host/session.js";
import { completions } from "../host/text.js";
import type { ExitStatus } from "./exit.js";
import type { Harness } from "./harness.js";
import { failureMessage } from "./loop.js";

const FAILURE_MESSAGE = "belay-verify-failure";
const VERBS = ["status", "off", "on", "cancel"];

/** `/verify`: runs the checks, shows how the work stands, or switches the loop. */
export function registerCommand(
	session: Session,
	exit: ExitStatus,
	open: (ctx: ExtensionContext) => Promise<Harness | undefined>,
): void {
	let running: AbortController | undefined;
	session.pi.on("session_shutdown", () => running?.abort());
	session.pi.registerCommand("verify", {
		description: "Run the project's checks; show what is verified; turn the verification loop off or on",
		getArgumentCompletions: (prefix) => completions(VERBS, prefix),
		async handler(text, ctx) {
			const say = (message: string) => session.notices.say(ctx, message, "info");
			const [verb, harness] = [text.trim().toLowerCase(), await open(ctx)];
			if (verb !== "" && !VERBS.includes(verb)) return say(`Use /verify, or /verify with one of: ${VERBS.join(", ")}.`);
			if (!harness) return say("Verification is turned off by features.verify in the policy.");
			if (verb === "cancel") return running ? running.abort() : say("No check is running.");
			if (verb === "off" || verb === "on") {
				harness.isLooping = verb === "on";
				return say(`The model will ${verb === "on" ? "" : "not "}be sent back to verify its changes in this session.`);
			}
			if (running || !ctx.isIdle()) return say("Wait for the work under way to end, or stop it.");
			if (verb === "status") return exit.follow(await harness.settle(ctx, true), true);
			if (session.isRestricted()) return say("A check may change files, so none runs in a restricted mode.");
			running = new AbortController();
			try {
				const { runChecks } = await import("./manual.js");
				if (!(await runChecks(session, harness.ledger, running, ctx))) return exit.set(false);
				const report = await harness.settle(ctx, true);
				const content = failureMessage(report);
				// So that "fix that" means something. It starts no turn.
				if (content) session.pi.sendMessage({ customType: FAILURE_MESSAGE, content, display: false });
				exit.follow(report, report.checks.length > 0 && report.checks.every(({ outcome }) => outcome === "passed"));
			} finally {
				running = undefined;
			}
		},
	});
}
