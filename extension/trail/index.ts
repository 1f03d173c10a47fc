import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { withNote } from "../host/call.js";
import type { Hooks } from "../host/hooks.js";
import type { Session } from "../host/session.js";
import { messageOf } from "../host/text.js";
import type { Connection } from "./connect.js";
import { findTrail } from "./find.js";

/** Trail's code graph as a tool, with its hooks. Without Trail it looks once, and does nothing more. */
export function trail(session: Session): Hooks {
	let connection: Connection | undefined;
	session.pi.on("session_start", async (event, ctx) => {
		try {
			connection ??= await start(session, ctx, ["startup", "new"].includes(event.reason) ? "startup" : "resume");
		} catch (error) {
			session.notices.once(ctx, `Trail could not start, so this session goes without it: ${messageOf(error)}`);
		}
	});
	// In an SDK host the start may come during the first input, which a handler that is added then would miss.
	session.pi.on("input", (event, ctx) => connection?.onInput(event, ctx));
	session.pi.on("session_shutdown", () => connection?.stop());
	return {
		check: (call, ctx) => connection?.calls.check(call, ctx),
		after: async (_, result) => withNote(result, (await connection?.calls.afterwards(result))?.join("\n\n")),
	};
}

async function start(session: Session, ctx: ExtensionContext, source: "startup" | "resume") {
	if (!(await session.isOn("trail", ctx))) return undefined;
	// Trail runs outside the sandbox, and the model can edit the project's copy.
	const mayUseOwn = (await session.trusted(ctx)) && !(await session.sandbox.isOn(ctx));
	const install = findTrail(process.env, mayUseOwn ? ctx.cwd : undefined);
	return install && (await import("./connect.js")).connect(session, ctx, install, source);
}
