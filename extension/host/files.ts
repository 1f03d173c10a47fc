import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Policy, type Reach, Workspace } from "#native";
import { toNativeCall } from "./call.js";
import type { Notices } from "./notices.js";
import type { GatedCall } from "./record.js";
import { messageOf } from "./text.js";

const UNDERSTOOD = ["bash", "powershell", "read", "edit", "write"];
/** A script's own calls tell all that it does. */
const CHANGE_NOTHING = ["grep", "find", "ls", "codemode"];
const TOO_LARGE =
	"This folder has too many files to look through, so only changes to files that a call names are seen and can be undone.";

interface Sources {
	pi: ExtensionAPI;
	notices: Notices;
	policy(ctx: ExtensionContext): Promise<Policy>;
	agentDir(): string;
	outputs: string[];
}

/** The session's one view of the project's files. It looks before and after a call, and its readers share the look. */
export class Files {
	readonly #sources: Sources;
	#workspace: Promise<Workspace> | undefined;

	constructor(sources: Sources) {
		this.#sources = sources;
	}

	workspace(ctx: ExtensionContext): Promise<Workspace> {
		this.#workspace ??= this.#sources.policy(ctx).then((policy) => {
			// Pi's own output may be sent to a file in the project.
			const own = [this.#sources.agentDir(), ctx.sessionManager.getSessionFile() ?? [], "/dev/stdout", "/dev/stderr"];
			return new Workspace(policy, [...own.flat(), ...this.#sources.outputs]);
		});
		return this.#workspace;
	}

	/** Looks before `call`. Gives what it may change, or nothing if its tool cannot. `leave` must follow. */
	async enter({ tool, input }: GatedCall, ctx: ExtensionContext): Promise<Reach | undefined> {
		return this.#onlyReads(tool) ? undefined : (await this.workspace(ctx)).enter(toNativeCall(tool, input));
	}

	/** Looks after a call. A fault here must not cost the call its result. */
	async leave(reach: Reach | undefined, ctx: ExtensionContext): Promise<void> {
		const { notices } = this.#sources;
		try {
			if (reach && !reach.isEmpty && (await (await this.workspace(ctx)).leave(reach))) notices.once(ctx, TOO_LARGE);
		} catch (error) {
			notices.once(ctx, `The project's files could not be looked at: ${messageOf(error)}`, "error");
		}
	}

	#onlyReads(tool: string): boolean {
		if (UNDERSTOOD.includes(tool)) return false;
		const tools = this.#sources.pi.getAllTools();
		return CHANGE_NOTHING.includes(tool) || tools.some((it) => it.name === tool && it.annotations?.readOnlyHint);
	}
}
