import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type GloveChannel, openGloveChannel } from "../api/glove.js";
import type { Session } from "../host/session.js";
import { messageOf } from "../host/text.js";
import { walletTool } from "./wallet.js";

/** Descendants inherit Glove's variables but not its descriptor, whose number may there name some other socket. */
const ADOPTER = "BELAY_GLOVE_PID";

/** Opens the channel at once, so that no child can inherit it, and offers `wallet_status` once the policy is known. */
export function installGlove(session: Session): void {
	const { env, pid } = process;
	if (env.GLOVE_LOCAL_SERVICE_FDS_V1 !== undefined) {
		env[ADOPTER] ??= String(pid);
		if (env[ADOPTER] !== String(pid)) return;
	}
	let channel: GloveChannel | undefined;
	let problem: string | undefined;
	try {
		channel = openGloveChannel();
	} catch (error) {
		problem = messageOf(error);
	}
	let isOffered = false;
	const offer = async (_: unknown, ctx: ExtensionContext) => {
		if (isOffered) return;
		isOffered = true;
		if (!(await session.isOn("glove", ctx))) return;
		if (problem) session.notices.once(ctx, `There is no wallet tool: ${problem}.`);
		if (channel) session.pi.registerTool(walletTool(channel, (message) => session.notices.once(ctx, message)));
	};
	session.pi.on("session_start", offer);
	// An SDK host may never fire `session_start`.
	session.pi.on("input", offer);
}
