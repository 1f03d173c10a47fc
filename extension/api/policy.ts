import * as native from "#native";
import { ruleOn } from "../host/call.js";
import { type Known, warnOfUnknown } from "./options.js";

/** What kind of thing a command does. */
export type Category = "safeRead" | "build" | "install" | "destructive" | "deploy" | "database" | "network" | "unknown";

/** A call of any of Pi's tools. */
export interface ToolCall {
	tool: string;
	input: unknown;
}

/** What a policy makes of one call. */
export interface Verdict {
	action: "allow" | "ask" | "block";
	/** Distinct. `safeRead` appears only alone, when the whole call only reads. */
	categories: Category[];
	/** The files that it is seen to write, devices aside: absolute paths, or as typed where they cannot be resolved. */
	writes: string[];
	/** The secret files that it is seen to read. */
	secrets: string[];
	/** Whether part of what it would run cannot be known from the text. */
	opaque: boolean;
	/** From rules that warn. The call still runs. */
	warnings: string[];
	/** For the model and the person: what, which rule, from which file, and what to do instead. */
	reason: string;
}

export interface PolicyOptions {
	/** The working directory. By default, the process's. */
	cwd?: string;
	/** The user's home. By default, the real one. */
	home?: string;
	/** A last layer that needs no consent. By default, the file that `BELAY_POLICY` names. */
	policyFile?: string;
	/** Whether the project's own files may loosen the policy. By default, the user's stored answer. */
	trusted?: boolean;
}

const OPTIONS: Known<PolicyOptions> = { cwd: true, home: true, policyFile: true, trusted: true };

/** The policy for one working directory. An edit to one of its files applies from the next call. */
export interface Policy {
	/** Judges a call without running it. */
	evaluate(call: ToolCall): Promise<Verdict>;
	/** What is wrong with the policy's files: those that were refused, unknown keys, and values that were changed. */
	notices(): Promise<string[]>;
}

/** Reads every layer of the policy. A broken file does not reject: see {@link Policy.notices}. */
export async function loadPolicy(options: PolicyOptions = {}): Promise<Policy> {
	warnOfUnknown("loadPolicy", options, OPTIONS);
	const { cwd = process.cwd(), home, policyFile, trusted } = options;
	const policy = await native.loadPolicy({ cwd, home, policyFile, trusted });
	return {
		evaluate: async (call) => (await ruleOn(policy, call)).verdict as Verdict,
		notices: () => policy.notices(),
	};
}
