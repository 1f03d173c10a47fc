import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import type { Server } from "node:net";
import { join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { packageFile } from "../../host/package-files.js";
import { FIND_PARENT, type Parent } from "../../host/parent.js";
import { lists } from "../mode.js";
import type { Switcher } from "../switcher.js";
import { answerChildren } from "./questions.js";
import { honoursRegistries, requireExtensions, setCeiling } from "./registries.js";

const ENTRY = packageFile("extension/index.ts");
/** A background child may be resumed long after its parent has gone, and needs its note then. */
const KEEP_NOTES_MS = 30 * 24 * 60 * 60 * 1000;
const NOT_FOR_CHILDREN = /^(subagents?(_.*)?|bg_wait|contact_supervisor)$/;
const UNBOUND =
	"The `subagent` tool does not come from a pi-subagents that can load Belay into its children. " +
	"A restricted session cannot use it, and otherwise its children may run without the gate.";

const digest = (text: string) => createHash("sha256").update(text).digest("hex");

/** What a session's subagents inherit: Belay itself, the policy, the restriction, and a way to ask the user. */
export class Children {
	readonly #switcher: Switcher;
	readonly #folder: string;
	#server: Server | undefined;
	#sessionId: string | undefined;

	constructor(switcher: Switcher) {
		this.#switcher = switcher;
		this.#folder = join(switcher.session.values.agent.getAgentDir(), "belay", "subagents");
	}

	/** Brings the registries up to date. Gives whether the `subagent` tool reads them. */
	async bind(ctx: ExtensionContext): Promise<boolean> {
		const { session } = this.#switcher;
		const tool = session.pi.getAllTools().find(({ name }) => name === "subagent");
		if (!tool || !honoursRegistries(tool.sourceInfo.path)) {
			session.notices.once(ctx, UNBOUND);
			return false;
		}
		const { trusted = false, settings } = await (await session.policy(ctx)).describe();
		const restriction = this.#switcher.restriction();
		this.#sessionId = ctx.sessionManager.getSessionId();
		const tools = restriction && this.#toolsUnder(restriction.listed);
		setCeiling(this.#sessionId, tools);

		// Named after the session, so that a running child can still ask after a reload or a resume.
		const name = digest(this.#sessionId).slice(0, 12);
		const socket = process.platform === "win32" ? `\\\\.\\pipe\\belay-${name}` : join(this.#folder, name);
		if (!this.#server) {
			mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
			this.#forgetOldNotes();
			rmSync(join(this.#folder, name), { force: true });
			this.#server = answerChildren(socket, session, ctx);
		}
		const note = this.#writeNote({
			version: 1,
			policy: { ...session.policySources(ctx), trusted, parentCwd: ctx.cwd },
			restriction: restriction && { name: restriction.name, listed: [...(tools ?? []), "structured_output"] },
			socket,
			...(await session.pipeline.bequests(ctx)),
		});
		const allowsExternal = settings.some(({ key, value }) => key === "modes.externalSubagents" && value === true);
		const isStrict = restriction !== undefined || session.sandbox.wasOn || !allowsExternal;
		requireExtensions(this.#sessionId, [realpathSync(ENTRY), note], isStrict);
		return true;
	}

	release(): void {
		this.#server?.close();
		if (this.#sessionId === undefined) return;
		setCeiling(this.#sessionId, undefined);
		requireExtensions(this.#sessionId, [], false);
	}

	#toolsUnder(listed: string[]): string[] {
		const active = this.#switcher.session.pi.getActiveTools();
		return active.filter((name) => lists(listed, name) && !NOT_FOR_CHILDREN.test(name));
	}

	/** An extension that tells the child's Belay about its parent. It is never changed, so neither is a running child. */
	#writeNote(parent: Parent): string {
		const [event, data] = [JSON.stringify(FIND_PARENT), JSON.stringify(parent)];
		const code = `export default (pi) => void pi.events.on(${event}, (found) => found.push(${data}));\n`;
		const file = join(this.#folder, `${digest(code).slice(0, 32)}.mjs`);
		if (!statSync(file, { throwIfNoEntry: false })) writeFileSync(file, code, { mode: 0o600 });
		return realpathSync(file);
	}

	#forgetOldNotes(): void {
		for (const name of readdirSync(this.#folder)) {
			const file = join(this.#folder, name);
			const changedAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
			if (Date.now() - changedAt > KEEP_NOTES_MS) rmSync(file, { force: true });
		}
	}
}
