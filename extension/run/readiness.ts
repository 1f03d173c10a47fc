// Whether a session is what `belay run` promises, and how to find it again.
import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { packageFile } from "../host/package-files.js";
import type { Session } from "../host/session.js";
import { oneLine } from "../host/text.js";
import type { Started } from "./protocol.js";

/** The event by which `extension/belay/index.ts` counts the copies of Belay. */
const FIND_COPIES = "belay:find-copies";
const BROKEN = "\nUntil that file is mended";

const argumentsOf = (session: Session) => session.values.agent.parseArgs(process.argv.slice(2));

/** What keeps the run from starting, if anything. */
export async function obstacleIn(session: Session, ctx: ExtensionContext): Promise<string | undefined> {
	const [stray] = argumentsOf(session).messages;
	if (stray !== undefined) return `Pi would take "${oneLine(stray, 60)}" for a prompt. Put the prompt before \`--\`.`;
	if (ctx.mode !== "json") return "Pi was started in a mode of its own. Leave that argument out.";
	if (realpathSync(ctx.cwd) !== realpathSync(process.cwd())) return `That session belongs to ${ctx.cwd}. Run it there.`;
	const broken = (await session.inForce(ctx)).notices.find((notice) => notice.includes(BROKEN));
	if (broken) return `Mend the policy first. ${broken.split(BROKEN)[0]}`;
	if (!(await session.isOn("checkpoints", ctx)))
		return "The policy turns features.checkpoints off, so nothing could be undone. Take that key out.";
	return undefined;
}

export function describeSession(session: Session, isSandboxed: boolean, ctx: ExtensionContext): Started {
	return {
		id: ctx.sessionManager.getSessionId(),
		cwd: ctx.cwd,
		agentDir: session.values.agent.getAgentDir(),
		model: ctx.model && `${ctx.model.provider}/${ctx.model.id}`,
		isSandboxed,
		resume: ctx.sessionManager.getSessionFile() ? resumeArguments(session, isSandboxed, ctx) : undefined,
	};
}

function resumeArguments(session: Session, isSandboxed: boolean, ctx: ExtensionContext): string[] {
	const { sessionDir, resumeFlags = [], noExtensions } = argumentsOf(session);
	const { policyFile } = session.policySources(ctx);
	const own = dirname(packageFile("package.json"));
	const at = resumeFlags.indexOf(own);
	const needsLoading = !hasOtherCopy(session) && (noExtensions || !isInstalled(session));
	return [
		...(needsLoading ? ["-e", own] : []),
		...(at > 0 ? resumeFlags.toSpliced(at - 1, 2) : resumeFlags),
		...(sessionDir ? ["--session-dir", sessionDir] : []),
		...(policyFile ? ["--belay-policy", policyFile] : []),
		...["--session", ctx.sessionManager.getSessionId()],
		...(isSandboxed ? ["--belay-sandbox"] : []),
	];
}

function hasOtherCopy({ pi }: Session): boolean {
	const copies: string[] = [];
	pi.events.emit(FIND_COPIES, copies);
	return copies.length > 1;
}

/** Whether Pi's settings name this very copy. Pi then loads it once, and credits it to them. */
function isInstalled({ pi }: Session): boolean {
	return pi.getCommands().some(({ name, sourceInfo }) => name === "belay" && sourceInfo.scope !== "temporary");
}
