import type { ExtensionContext, ToolResultEvent, ToolResultEventResult } from "@earendil-works/pi-coding-agent";
import type { PromptLog } from "../generated.js";
import type { Parent } from "./parent.js";
import type { Answer, CallRecord, GatedCall, Outcome, Restriction } from "./record.js";

type Maybe<T> = T | undefined | Promise<T | undefined>;

/** A feature's part in each call, in the order of the phases. `pipeline.ts` runs them. */
export interface Hooks {
	/** Gives nothing when it has nothing to say. If it throws, the call is blocked. */
	check?(call: CallRecord, ctx: ExtensionContext): Maybe<Answer>;
	/** Asks whether the project's policy may lift `block`. Gives whether it now may. */
	appeal?(call: GatedCall, block: Answer, ctx: ExtensionContext): Promise<boolean>;
	/** Gets a yes or a no. Gives nothing to leave the question to a later feature. */
	ask?(call: GatedCall, asks: Answer[], ctx: ExtensionContext): Maybe<Outcome>;
	/** Is told what became of a call, a subagent's too. */
	decided?(call: GatedCall, outcome: Outcome, ctx: ExtensionContext): Maybe<void>;
	/** A person was asked, while earlier calls of the batch had passed and not yet run. */
	waited?(ctx: ExtensionContext): Promise<void>;
	/** Whether it reads the workspace. If no feature does, nothing is looked at. */
	watches?(ctx: ExtensionContext): Promise<boolean>;
	/** The call has passed. If this throws, it is blocked after all. */
	before?(call: CallRecord, ctx: ExtensionContext): Promise<unknown>;
	/** Gives the text that `bash` runs in place of `command`. Nothing judges it, so it must be Belay's own. */
	decorate?(command: string, call: CallRecord, ctx: ExtensionContext): Maybe<string>;
	/** Gives changes to the result. It sees those of earlier features. */
	after?(call: CallRecord, result: ToolResultEvent, ctx: ExtensionContext): Maybe<ToolResultEventResult>;
	/** The call passed and then gave no result, as when a later extension blocked it. */
	abandoned?(call: CallRecord, ctx: ExtensionContext): Promise<unknown>;

	/** The user has undone or redone changes to these files. */
	restored?(files: string[], ctx: ExtensionContext): Promise<unknown>;
	/** What it hands down to a subagent that starts now. */
	bequeath?(ctx: ExtensionContext): Maybe<Partial<Parent>>;
}

/** Gives what the prompts since the last report have changed, as the checkpoints have it. */
export type Aftermath = (ctx: ExtensionContext) => Promise<PromptLog[]>;

/** Saves the project, and gives whether the checkpoints then hold all that `call` would lose. */
export type Holds = (call: GatedCall, ctx: ExtensionContext) => Promise<boolean>;

/** Whether the session may change the project. */
export interface Restrictions {
	/** Reads the settings that `current` depends on. */
	load(ctx: ExtensionContext): Promise<unknown>;
	current(): Restriction | undefined;
	/** The tools of the next request. One that has switched itself on against the mode is switched off first. */
	offeredTools(): string[];
}

/** The shell that can confine a command. */
export interface Confiner {
	/** Whether the next `bash` call can run confined. */
	isAble(): Promise<boolean>;
	/** Whether `bash` is Belay's, or will be by the next prompt. */
	ownsShell(ctx: ExtensionContext): Promise<boolean>;
	/** The confinement that a restricted mode's would get, in a few words, if any. */
	describe(ctx: ExtensionContext): Promise<string | undefined>;
}

/** All that the pipeline needs from the features. */
export interface Wiring {
	restrictions: Restrictions;
	confiner: Confiner;
	hooks: Hooks[];
}
