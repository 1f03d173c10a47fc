import type { Objection, Reach } from "#native";
import type { Profile } from "./confinement.js";

/** A tool call that waits at the gate. */
export interface GatedCall {
	id: string;
	tool: string;
	input: Record<string, unknown>;
}

/** What one check says of a call. */
export interface Answer {
	action: "allow" | "ask" | "block";
	/** For the model: what, why, and what to do instead. */
	reason: string;
	/** Shown to the person, and added to the result, if the call runs. */
	warnings?: string[];
	/** What a prompt marks and may remember. Without them, it shows the reason and remembers nothing. */
	objections?: Objection[];
	/** Whether trusting the project would make this answer milder, and the user has not been asked about that yet. */
	trustWouldHelp?: boolean;
	/** Whether undo could bring back all that the call loses. Absent if it is not about a loss. */
	isUndoable?: boolean;
	/** Whether it would be stricter without a checkpoint. */
	needsCheckpoint?: boolean;
}

/** What a person is told: what the call does and which rule asks, without the advice for the model. */
export function reasonsOf({ objections, reason }: Answer): string[] {
	return objections?.map(({ what, ground }) => `${what} [${ground.rule}, ${ground.source}]`) ?? [reason];
}

/** What became of a call. `unattended` is a question that nobody was there to answer. */
export interface Outcome {
	kind: "allowed" | "approved" | "declined" | "unattended" | "blocked";
	reason: string;
}

export const mayRun = ({ kind }: Outcome): boolean => kind === "allowed" || kind === "approved";

/** What keeps a session from changing the project, and the tools that it lists. */
export interface Restriction {
	name: string;
	listed: string[];
}

/** How a call is confined, and what it may use beyond the policy's settings. */
export interface Confined {
	profile: Profile;
	writable: string[];
	readable: string[];
	/** A note for the model, beside the result. */
	hint?: string;
}

/** All that is known of one call. It is made when the call arrives, and dropped when it ends. */
export class CallRecord implements GatedCall {
	readonly id: string;
	readonly tool: string;
	/** The call of a script or a workflow that made this one. */
	readonly parentId: string | undefined;
	/** The arguments that the tool will get. Other extensions may change them. */
	readonly liveInput: Record<string, unknown>;
	/** The arguments as they were judged. */
	input: Record<string, unknown>;
	/** What restricted the session when the call was judged. */
	restriction: Restriction | undefined;
	/** Whether the sandbox was on when the call was judged. */
	isSandboxed = false;
	/** Set if it runs confined. Belay's own additions to the command add the files that they write. */
	confinement: Confined | undefined;
	/** For a command that leaves the sandbox, a `PATH` without the folders that the model can write. */
	searchPath: string | undefined;
	answers: Answer[] = [];
	wasAsked = false;
	/** Whether other calls may be running while it is prepared. Pi prepares a whole batch before it starts any. */
	isBesideOthers: boolean;
	/** The answers to which a person has said yes. */
	approved: Answer[] = [];
	outcome: Outcome | undefined;
	/** What it may change, once the workspace has been looked at for it. */
	reach: Reach | undefined;
	/** Whether the command was replaced in `liveInput`, for a `bash` tool that is not Belay's. */
	isRewritten = false;
	/** Resolves when the record is dropped. */
	readonly ended: Promise<void>;
	readonly end: () => void;

	constructor({ id, tool, input }: GatedCall, parentId?: string) {
		this.id = id;
		this.tool = tool;
		this.parentId = parentId;
		this.isBesideOthers = parentId !== undefined;
		this.liveInput = input;
		this.input = { ...input };
		let end = () => {};
		this.ended = new Promise((resolve) => {
			end = resolve;
		});
		this.end = end;
	}

	get warnings(): string[] {
		return this.answers.flatMap((answer) => answer.warnings ?? []);
	}
}
