import type * as Agent from "@earendil-works/pi-coding-agent";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type * as Tui from "@earendil-works/pi-tui";
import { type InForce, loadPolicy, type Policy } from "#native";
import { Files } from "./files.js";
import type { Confiner, Wiring } from "./hooks.js";
import { Notices } from "./notices.js";
import type { HostOptions } from "./options.js";
import { findParent, type Parent, type PolicySources } from "./parent.js";
import { Pipeline } from "./pipeline.js";
import { Processes } from "./processes.js";
import { PromptSections } from "./prompt-sections.js";
import { Sandbox } from "./sandbox.js";
import { Status } from "./status.js";
import { trustInPi } from "./trust.js";

/** Pi's own modules, as the running Pi has them. Compiled code imports only their types. */
export interface PiValues {
	agent: typeof Agent;
	tui: typeof Tui;
}

const POLICY_FLAG = "belay-policy";

/** What the features of one session share. No module holds such state, since a process may run several sessions. */
export class Session {
	readonly pi: ExtensionAPI;
	readonly values: PiValues;
	readonly options: HostOptions;
	// A foreground subagent shares its parent's terminal, and would write over its screen.
	readonly notices = new Notices(() => this.parent() !== undefined);
	readonly status = new Status();
	readonly processes = new Processes();
	readonly sections: PromptSections;
	readonly files: Files;
	readonly sandbox: Sandbox;

	#wired: { wiring: Wiring; pipeline: Pipeline } | undefined;
	#parent: { found: Parent | undefined } | undefined;
	#policy: Promise<Policy> | undefined;
	#settings: { json: string; values: ReadonlyMap<string, unknown> } | undefined;

	private constructor(pi: ExtensionAPI, values: PiValues, options: HostOptions) {
		this.pi = pi;
		this.values = values;
		this.options = options;
		this.sections = new PromptSections(pi);
		this.sandbox = new Sandbox(this);
		const { notices } = this;
		this.files = new Files({
			pi,
			notices,
			policy: (ctx) => this.policy(ctx),
			agentDir: () => values.agent.getAgentDir(),
		});
		pi.registerFlag(POLICY_FLAG, { type: "string", description: "A Belay policy file that applies last, as given" });
	}

	/** Makes a session, and has `wire` set up its features. */
	static async open(
		pi: ExtensionAPI,
		values: PiValues,
		options: HostOptions,
		wire: (session: Session) => Promise<Wiring>,
	): Promise<Session> {
		const session = new Session(pi, values, options);
		const wiring = await wire(session);
		session.#wired = { wiring, pipeline: new Pipeline(pi, session.notices, session.files, session.sandbox, wiring) };
		session.processes.endAtShutdown(pi);
		return session;
	}

	get pipeline(): Pipeline {
		return this.#parts.pipeline;
	}

	get confiner(): Confiner {
		return this.#parts.wiring.confiner;
	}

	/** Whether a mode or a tool list forbids changes to the project. */
	isRestricted(): boolean {
		return this.#parts.wiring.restrictions.current() !== undefined;
	}

	offeredTools(): string[] {
		return this.#parts.wiring.restrictions.offeredTools();
	}

	get #parts(): { wiring: Wiring; pipeline: Pipeline } {
		if (!this.#wired) throw new Error("Belay's features are still being set up");
		return this.#wired;
	}

	/** The session's policy. It loads on first use, since an SDK host may never fire `session_start`. */
	policy(ctx: ExtensionContext): Promise<Policy> {
		this.#policy ??= loadPolicy({
			cwd: ctx.cwd,
			agentDir: this.values.agent.getAgentDir(),
			tracksReads: true,
			...this.policySources(ctx),
		});
		return this.#policy;
	}

	/** What makes up the policy, apart from the files that are found. A subagent has its parent's. */
	policySources(ctx: ExtensionContext): PolicySources {
		const flag = this.pi.getFlag(POLICY_FLAG);
		return (
			this.parent()?.policy ?? {
				policyFile: typeof flag === "string" ? flag : this.options.policyFile,
				policyText: this.options.policyText,
				trusted: this.options.trusted ?? trustInPi(this.values.agent, ctx),
			}
		);
	}

	/** The session that started this one, if it is a subagent. Known only once every extension has loaded. */
	parent(): Parent | undefined {
		this.#parent ??= { found: findParent(this.pi) };
		return this.#parent.found;
	}

	/** The policy's settings, trust and faults, as its files are now. */
	async inForce(ctx: ExtensionContext): Promise<InForce> {
		const policy = await this.policy(ctx);
		return policy.inForceQuickly() ?? policy.inForce();
	}

	/** The settings in force, by dotted key. An untrusted project's are left out. */
	async settings(ctx: ExtensionContext): Promise<ReadonlyMap<string, unknown>> {
		const json = (await this.inForce(ctx)).settingsJson;
		if (json !== this.#settings?.json) this.#settings = { json, values: new Map(JSON.parse(json)) };
		return this.#settings.values;
	}

	/** Whether the project is trusted, or `undefined` if nobody has said. */
	async trusted(ctx: ExtensionContext): Promise<boolean | undefined> {
		return (await this.inForce(ctx)).trusted;
	}

	/** Whether the policy leaves `feature` on. */
	async isOn(feature: string, ctx: ExtensionContext): Promise<boolean> {
		return (await this.settings(ctx)).get(`features.${feature}`) !== false;
	}
}
