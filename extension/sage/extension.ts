import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Hooks } from "../host/hooks.js";
import type { Session } from "../host/session.js";
import { messageOf } from "../host/text.js";
import type { Adapter } from "./adapter.js";
import { SageCli } from "./cli.js";
import { GUIDED_USE } from "./guided-use.js";
import { NO_SCANNER, refuseShellUse, scanCall, scanResult, unidentified } from "./security.js";
import { readSettings } from "./settings.js";
import { resolveNamedSkills } from "./subagents.js";

/** Belay's own tools, which take and give nothing but checked names. */
const UNSCANNED = [GUIDED_USE, "wallet_status"];

/** Wires Pi's events to an adapter, which exists only once `program` has proved to be Sage. */
export function installSage(session: Session, program: string | undefined): Hooks {
	const { pi } = session;
	let sage: Adapter | undefined;
	let waking: Promise<void> | undefined;
	let hasEnded = false;

	const wake = async (ctx: ExtensionContext, tell: (message: string) => void) => {
		if (!(await session.isOn("sage", ctx))) return;
		const settings = readSettings(tell);
		if (!program) return process.env.SAGE_BIN || settings.scans ? tell(NO_SCANNER) : undefined;
		const identity = { source: "pi", sessionId: ctx.sessionManager.getSessionId(), profile: settings.profile };
		const cli = new SageCli({ processes: session.processes, program, cwd: ctx.cwd, ...identity });
		const isSage = () => cli.isGenuine().catch((error: unknown) => tell(unidentified(error)));
		if (hasEnded || !(process.env.SAGE_BIN || (await isSage()))) return;
		const { Adapter } = await import("./adapter.js");
		if (hasEnded) return;
		sage = new Adapter(session, cli, settings, tell);
		await sage.start(ctx);
	};
	const teller = (ctx: ExtensionContext) => (message: string) => {
		if (!hasEnded) session.notices.once(ctx, message);
	};
	/** If waking failed, this rejects, and the gate then blocks. */
	const awake = (ctx: ExtensionContext) => {
		waking ??= wake(ctx, teller(ctx));
		return waking.then(() => sage);
	};
	const tryAwake = (ctx: ExtensionContext) =>
		awake(ctx).catch((error: unknown) => void teller(ctx)(`Sage could not start: ${messageOf(error)}.`));

	// Pi's screen does not wait for Sage. The first prompt does, since it needs the tools.
	pi.on("session_start", (_, ctx) => void tryAwake(ctx));
	pi.on("input", async (_, ctx) => void (await tryAwake(ctx)));
	session.sections.add("sage", async (ctx) => (await tryAwake(ctx))?.section);
	pi.on("session_shutdown", async () => {
		// A start that is cut short has nothing to tell, but an adapter that is up may have missed a capture.
		hasEnded = !sage?.isUp;
		await sage?.stop();
		hasEnded = true;
	});

	pi.on("message_end", ({ message }, ctx) => sage?.see(message, ctx));
	pi.on("agent_settled", () => sage?.capture?.endTurn());
	pi.on("session_compact", () => sage?.loads.clear());
	pi.on("session_tree", () => sage?.loads.clear());

	return {
		async check({ tool, input }, ctx) {
			const sage = await awake(ctx);
			if (!sage || !program || UNSCANNED.includes(tool)) return undefined;
			const { allowsShell, scans } = sage.settings;
			let reason = allowsShell ? undefined : await refuseShellUse(await session.policy(ctx), program, tool, input);
			if (scans) reason ??= await scanCall(sage.cli, tool, input, ctx.signal);
			return reason ? { action: "block", reason } : undefined;
		},
		async before({ tool, liveInput }) {
			if (tool === "subagent" && sage?.settings.resolvesSkills) await resolveNamedSkills(liveInput, sage.catalog);
		},
		async after(_, event, ctx) {
			const { toolName, toolCallId, input, content } = event;
			const isNested = event.parentToolCallId !== undefined;
			if (sage?.capture && !isNested) sage.inputs.set(toolCallId, input);
			if (!sage?.settings.scans || UNSCANNED.includes(toolName)) return undefined;
			const marked = await scanResult(sage.cli, toolName, input, content, ctx.signal);
			// A script would read the structured form, and so miss the mark.
			return marked && { content: marked, structuredContent: isNested ? undefined : event.structuredContent };
		},
	};
}
