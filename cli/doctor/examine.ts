import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Description } from "#native";
import { isOlderThanOldest, OLDEST_PI, UPDATE_PI } from "../../extension/host/oldest-pi.js";
import { packageFile } from "../../extension/host/package-files.js";
import { messageOf } from "../../extension/host/text.js";
import { clashes } from "./clashes.js";
import { type Finding, firstLine, ok, type Place, problem } from "./finding.js";
import { manifestAround, readConfiguration } from "./settings.js";

export type Report = Array<Finding & { topic: string }>;

/** Looks at everything. What needs the addon is imported only once that has loaded. */
export async function examine(place: Place): Promise<Report> {
	const root = dirname(packageFile("package.json"));
	const own = manifestAround(root);
	if (!own) throw new Error(`${root} has no readable package.json`);
	const isCheckout = existsSync(join(own.root, "Cargo.lock")) && !own.root.includes("node_modules");
	const repair = isCheckout ? `Run \`npm run build\` in ${own.root}.` : "Install pi-belay again.";
	const about = `Belay ${own.version} for ${process.platform} ${process.arch}, on Node ${process.versions.node}`;
	const { cwd, agentDir, policyFile, approve: trusted } = place;
	let description: Description;
	try {
		const { loadPolicy } = await import("#native");
		description = await (await loadPolicy({ cwd, agentDir, policyFile, trusted })).describe();
	} catch (error) {
		const message = `${about}, cannot load its addon, so little else can be checked.`;
		const hasOwnRemedy = Object(error).code === "BELAY_NO_ADDON";
		const remedy = hasOwnRemedy ? messageOf(error) : `${firstLine(messageOf(error))}. ${repair}`;
		return gather({
			addon: () => problem("cannot-load", message, remedy),
			clashes: () => clashes(readConfiguration(place, undefined).entries),
		});
	}

	const [{ askPi }, { loading }, system, files, adapters] = await Promise.all([
		import("./pi.js"),
		import("./loading.js"),
		import("./system.js"),
		import("./files.js"),
		import("./adapters.js"),
	]);
	let noAnswer = problem("absent", "There is no `pi` on PATH to ask whether it loads Belay.", "Put Pi on PATH.");
	const pi = await askPi(place).catch((error: unknown) => {
		noAnswer = problem("no-answer", firstLine(messageOf(error)), "Mend that, to learn whether Pi loads Belay.");
		return undefined;
	});
	// A fork may number its versions anew, so one that loads Belay is given the benefit of the doubt.
	const isTooOld = pi !== undefined && !pi.hasBelay && isOlderThanOldest(pi.version);
	return gather({
		pi() {
			if (!pi) return noAnswer;
			const found = `${pi.version}, at ${pi.program}.`;
			return isTooOld
				? problem("too-old", `${found} Belay needs ${OLDEST_PI} or later.`, UPDATE_PI)
				: ok("found", found);
		},
		loading: () => (pi && !isTooOld ? loading(place, pi, readConfiguration(place, pi), own) : []),
		clashes: () => clashes(readConfiguration(place, pi).entries),
		addon: () => ok("loaded", `${about}.`),
		supervision: () => system.supervision(description, repair),
		confinement: () => system.confinement(description),
		sandbox: () => system.sandbox(description),
		policy: () => files.layers(description),
		consent: () => files.consent(description),
		modes: () => files.modes(description, place),
		research: () => files.research(description, place),
		sage: () => adapters.sage(description, place),
		trail: () => adapters.trail(description, place),
		glove: () => adapters.glove(description),
	});
}

/** A topic that throws is a finding of its own, and costs none of the others. */
async function gather(topics: Record<string, () => Finding | Finding[] | Promise<Finding | Finding[]>>) {
	const reports = Object.entries(topics).map(async ([topic, look]) => {
		const failed = (error: unknown) => problem("unchecked", messageOf(error), "Mend that, and run this again.");
		const findings = await Promise.resolve().then(look).catch(failed);
		return [findings].flat().map((finding) => ({ topic, ...finding }));
	});
	return (await Promise.all(reports)).flat();
}
