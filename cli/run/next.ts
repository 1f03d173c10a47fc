// The commands that the report ends with, spelled so that they work where the user stands.
import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { packageFile } from "../../extension/host/package-files.js";
import type { Started } from "../../extension/run/protocol.js";
import { locate } from "../../extension/sage/locate.js";
import { quoted } from "../doctor/settings.js";
import { expand } from "../paths.js";

export interface Next {
	diff: string | null;
	undo: string | null;
	resume: string | null;
}

export function nextCommands(session: Started | undefined, prompts: number[]): Next {
	if (!session) return { diff: null, undo: null, resume: null };
	const { PI_CODING_AGENT_DIR } = process.env;
	const usualDir = PI_CODING_AGENT_DIR ? expand(PI_CODING_AGENT_DIR, ".") : join(homedir(), ".pi", "agent");
	const variable = session.agentDir === usualDir ? "" : `PI_CODING_AGENT_DIR=${spelled(session.agentDir)} `;
	const isHere = relative(realpathSync(session.cwd), realpathSync(".")) === "";
	const belay = (verb: string, ids: number[]) =>
		ids
			.map((id) => `${variable}${ownName()} ${verb} ${id}${isHere ? "" : ` --cwd ${spelled(session.cwd)}`}`)
			.join(" && ") || null;
	const pi = session.resume && `${variable}pi ${session.resume.map(spelled).join(" ")}`;
	return {
		diff: belay("diff", prompts.toReversed()),
		undo: belay("undo", prompts),
		resume: pi ? (isHere ? pi : `cd ${spelled(session.cwd)} && ${pi}`) : null,
	};
}

/** npm puts a package's commands on `PATH` only while it runs them. */
function ownName(): string {
	const own = packageFile("dist/cli/belay.js");
	const found = locate(process.platform === "win32" ? "belay.cmd" : "belay");
	const isOwn = found !== undefined && (process.platform === "win32" || realpathSync(found) === realpathSync(own));
	if (!isOwn) return `node ${spelled(own)}`;
	return process.env.npm_command && /[\\/]node_modules[\\/]\.bin[\\/]/.test(found) ? "npx pi-belay" : "belay";
}

/** `word` for a shell, with `~` for the home. */
function spelled(word: string): string {
	if (process.platform === "win32") return /^[\w:\\./-]+$/.test(word) ? word : `"${word}"`;
	return word.startsWith(`${homedir()}/`) ? `~/${quoted(word.slice(homedir().length + 1))}` : quoted(word);
}
