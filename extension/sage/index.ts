import type { Hooks } from "../host/hooks.js";
import type { Session } from "../host/session.js";
import { locate } from "./locate.js";

/** Sage's context, tools, capture and scanning, where a program of that name is installed. */
export async function sage(session: Session): Promise<Hooks> {
	const { SAGE_BIN, SAGE_SECURITY_HOOKS } = process.env;
	const program = locate(SAGE_BIN || "sage");
	if (!program && !SAGE_BIN && !SAGE_SECURITY_HOOKS) return {};
	return (await import("./extension.js")).installSage(session, program);
}

/** The wallet tool, where one of Glove's variables is set. It needs no Sage. */
export async function glove(session: Session): Promise<void> {
	const isDeclared = Object.keys(process.env).some((name) => /^GLOVE_(LOCAL_SERVICE_FDS|GUEST_CHANNEL)_/.test(name));
	if (isDeclared) (await import("./glove.js")).installGlove(session);
}
