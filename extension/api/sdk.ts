import type { ExtensionFactory } from "@earendil-works/pi-coding-agent";
import { loadPolicy } from "#native";
import { install } from "../features.js";
import type { ApprovalRequest, Approve } from "../host/options.js";
import type { Session } from "../host/session.js";
import { Lifecycle } from "../sdk/lifecycle.js";
import { importPi, loadResources, type ResourceOptions, type SessionOptions } from "../sdk/resources.js";
import { REPORT_ENTRY, type Report } from "../verify/report.js";
import { type Known, warnOfUnknown } from "./options.js";

export type { ApprovalRequest, Approve, Report, ResourceOptions, SessionOptions };

export interface BelayOptions {
	/** A layer in the format of a policy file. It comes after the project's files, and needs no consent. */
	policy?: Record<string, unknown>;
	/** A file that comes after `policy`. By default, the one that `BELAY_POLICY` names. */
	policyFile?: string;
	/** Switches, as under `features` in a policy. */
	features?: Record<string, boolean>;
	/** Whether the project's own files may loosen the policy and run extensions. By default, the user's stored answer. */
	trusted?: boolean;
	/** Answers the calls that the policy asks about. Without it they go to the host's UI, and with none they are blocked. */
	approve?: Approve;
	/** Turns the sandbox on, as `--belay-sandbox` does. */
	sandbox?: boolean;
}

const OPTIONS: Known<BelayOptions> = {
	policy: true,
	policyFile: true,
	features: true,
	trusted: true,
	approve: true,
	sandbox: true,
};
const RESOURCE_OPTIONS: Known<ResourceOptions> = {
	cwd: true,
	agentDir: true,
	settingsManager: true,
	eventBus: true,
	packageCommandOutput: true,
	onPackageProgress: true,
	additionalExtensionPaths: true,
	additionalSkillPaths: true,
	additionalPromptTemplatePaths: true,
	additionalThemePaths: true,
	extensionFactories: true,
	noExtensions: true,
	disabledBuiltinExtensions: true,
	noSkills: true,
	noPromptTemplates: true,
	noThemes: true,
	noContextFiles: true,
	systemPrompt: true,
	appendSystemPrompt: true,
	extensionsOverride: true,
	skillsOverride: true,
	promptsOverride: true,
	themesOverride: true,
	agentsFilesOverride: true,
	systemPromptOverride: true,
	appendSystemPromptOverride: true,
};

/** The whole of Belay, for one of a host's sessions. */
export interface Belay {
	/** Loads Pi's resources with Belay first among the extensions. It rejects if Belay or its options are faulty. */
	sessionOptions(options?: ResourceOptions): Promise<SessionOptions>;
	/** The bare extension, for a host that builds its own resource loader. */
	extension: ExtensionFactory;
	/** The latest status report on the current branch, or `undefined` until a turn has had something to report. */
	report(): Report | undefined;
	/** Aborts the run, shuts the features down and ends every process. From then on, every tool call is blocked. */
	dispose(): Promise<void>;
}

interface Running {
	session: Session;
	lifecycle: Lifecycle;
}

export function createBelay(options: BelayOptions = {}): Belay {
	warnOfUnknown("createBelay", options, OPTIONS);
	const { policy, features, policyFile, trusted, approve, sandbox } = options;
	const layer = features ? { ...policy, features: { ...(policy?.features as object), ...features } } : policy;
	const hostOptions = { policyText: JSON.stringify(layer, null, "\t"), policyFile, trusted, approve, sandbox };
	/** Pi runs the factory again for each reload. */
	let running: Running[] = [];
	let isDisposed = false;
	let agentDir: string | undefined;

	const extension: ExtensionFactory = async (pi) => {
		const lifecycle = new Lifecycle(pi);
		// After a reload, a host that never binds starts the new one only with its next prompt.
		lifecycle.sessionManager = running.at(-1)?.lifecycle.sessionManager;
		const { agent, tui } = await importPi();
		// Pi's own answer comes from the environment, whatever folder the host gave.
		const getAgentDir = () => agentDir ?? agent.getAgentDir();
		const session = await install(lifecycle.pi, { agent: { ...agent, getAgentDir }, tui }, hostOptions, {
			check: () => (isDisposed ? { action: "block", reason: "The host has disposed of Belay." } : undefined),
		});
		running = [...running.filter((it) => !it.lifecycle.hasEnded), { session, lifecycle }];
	};
	return {
		extension,
		async sessionOptions(resources = {}) {
			warnOfUnknown("sessionOptions", resources, RESOURCE_OPTIONS);
			await checkPolicy(hostOptions.policyText, resources.cwd);
			agentDir = resources.agentDir;
			return loadResources(extension, trusted, resources);
		},
		report() {
			const entries = running.at(-1)?.lifecycle.sessionManager?.getBranch() ?? [];
			const reports = entries.flatMap((it) =>
				it.type === "custom" && it.customType === REPORT_ENTRY ? [it.data] : [],
			);
			return structuredClone(reports.at(-1)) as Report | undefined;
		},
		async dispose() {
			isDisposed = true;
			await Promise.all(running.map(shutDown));
		},
	};
}

async function shutDown({ session: { processes }, lifecycle }: Running): Promise<void> {
	// A call that has passed the gate, or waits for its approval, would otherwise still run.
	lifecycle.abort();
	// A handler fails if the host has already disposed of its session. The processes must end all the same.
	await lifecycle.end();
	const { sessionManager } = lifecycle;
	if (sessionManager) processes.inherit({ sessionManager });
	await processes.endAll();
}

/** A slip in the host's own code should stop the host, and not become a notice that nobody reads. */
async function checkPolicy(policyText: string | undefined, cwd = process.cwd()): Promise<void> {
	if (policyText === undefined) return;
	const notices = await (await loadPolicy({ cwd, policyText })).notices();
	// A value that is only adjusted, such as one past its bound, gets its notice in the session.
	const faults = notices.filter((notice) => /^the host's policy:(\d+: unknown key|.*\nUntil that file)/s.test(notice));
	if (faults.length > 0) throw new Error(faults.map((fault) => fault.split("\n")[0]).join("\n"));
}
