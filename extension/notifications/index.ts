import type { Session } from "../host/session.js";

/** The terminal's notification, when a dialog waits or a long run ends. Only the TUI has a terminal of its own. */
export function notifications(session: Session): void {
	session.pi.on("session_start", async (_, ctx) => {
		if (ctx.mode !== "tui" || !(await session.isOn("notifications", ctx))) return;
		(await import("./absence.js")).notifyWhenAway(session, ctx);
	});
}
