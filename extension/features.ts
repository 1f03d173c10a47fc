import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { preparePolicies } from "#native";
import { gate } from "./gate/index.js";
import type { HostOptions } from "./host/options.js";
import { type PiValues, Session } from "./host/session.js";
import { modes } from "./modes/index.js";
import { processes } from "./processes/index.js";
import { references } from "./references/index.js";
import { research } from "./research/index.js";
import { glove, sage } from "./sage/index.js";
import { trail } from "./trail/index.js";
import { verify } from "./verify/index.js";

/** Every feature, in the order in which it registers. The gate comes first, so that nothing runs ahead of it. */
const FEATURES: ReadonlyArray<(session: Session) => void | Promise<void>> = [
	gate,
	modes,
	glove,
	verify,
	processes,
	research,
	references,
	sage,
	trail,
];

/** Puts Belay into one of Pi's sessions. */
export async function install(pi: ExtensionAPI, values: PiValues, options?: HostOptions): Promise<Session> {
	// On a worker, while Pi goes on starting. If it fails, so will loading the policy, which reports it.
	preparePolicies().catch(() => {});
	const session = new Session(pi, values, options);
	for (const feature of FEATURES) await feature(session);
	session.processes.endAtShutdown(pi);
	return session;
}
