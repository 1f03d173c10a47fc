import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { preparePolicies } from "#native";
import { checkpoints } from "./checkpoints/index.js";
import { gate } from "./gate/index.js";
import { RUN_VARIABLE, TAKEN } from "./host/errand.js";
import type { Hooks, Wiring } from "./host/hooks.js";
import { requireUsablePi } from "./host/oldest-pi.js";
import type { HostOptions } from "./host/options.js";
import { type PiValues, Session } from "./host/session.js";
import { modes } from "./modes/index.js";
import { processes } from "./processes/index.js";
import { references } from "./references/index.js";
import { research } from "./research/index.js";
import type { Run } from "./run/index.js";
import { glove, sage } from "./sage/index.js";
import { sandbox } from "./sandbox/index.js";
import { trail } from "./trail/index.js";
import { verify } from "./verify/index.js";

/** Sets up every feature. In each phase of a call, their hooks run in the order of the list at the end. */
async function wire(session: Session, host: Hooks, run: Run | undefined): Promise<Wiring> {
	const { holds, aftermath, hooks: undo } = checkpoints(session);
	const policy = gate(session, holds);
	const { restrictions, hooks: guard } = modes(session);
	await glove(session);
	const ledger = verify(session, aftermath, run && { errand: run, recorder: undo });
	const { confiner, hooks: shell } = processes(session);
	const web = research(session);
	const texts = references(session);
	const hooks = [
		host,
		guard,
		policy,
		sandbox(session),
		undo,
		ledger,
		shell,
		web,
		texts,
		await sage(session),
		trail(session),
	];
	if (run) hooks.push(run.attach(session));
	return { restrictions, confiner, hooks };
}

/** Puts Belay into one of Pi's sessions. `host` is an SDK host's own part in each call. */
export async function install(
	pi: ExtensionAPI,
	values: PiValues,
	options: HostOptions = {},
	host: Hooks = {},
): Promise<Session> {
	requireUsablePi(pi, values.agent.VERSION);
	// On a worker, while Pi goes on starting. If it fails, so will loading the policy, which reports it.
	preparePolicies().catch(() => {});
	const socket = process.env[RUN_VARIABLE];
	const run = socket && socket !== TAKEN ? await (await import("./run/index.js")).Run.join(socket) : undefined;
	const given = run ? { ...options, policyText: run.brief.policyText } : options;
	return Session.open(pi, values, given, (session) => wire(session, host, run));
}
