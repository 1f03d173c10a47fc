import { type Description, readResearchConfig } from "#native";
import { messageOf } from "../../extension/host/text.js";
import { Catalog, foldersOf } from "../../extension/modes/catalog.js";
import { type Finding, firstLine, ok, type Place, problem, switchedOff, warning } from "./finding.js";

const TRUST = "Run `/belay trust` in Pi, or start it with `--approve`.";
const isAboutTrust = (notice: string) => notice.startsWith("This project is not trusted");
const isAboutConsent = (notice: string) => /[\\/]belay[\\/]consent\.json:/.test(notice);

export function layers(policy: Description): Finding[] {
	const findings = policy.layers.map(({ scope, file, onlyTightens }) =>
		ok(scope, `${file} (${scope}${onlyTightens ? ", can only tighten" : ""})`),
	);
	for (const notice of policy.notices.filter((it) => !isAboutTrust(it) && !isAboutConsent(it))) {
		const isRefused = notice.includes("\nUntil that file is mended");
		findings.push(
			isRefused
				? problem("broken", firstLine(notice), "Mend that file. Until then it is left out, and only reads run unasked.")
				: warning("unknown-key", notice, "Mend or delete that key."),
		);
	}
	if (findings.length === 0) findings.push(ok("defaults", "The defaults hold. `belay init` writes a policy."));
	const gate = switchedOff(policy, "gate");
	if (gate) findings.push(warning("gate-off", `No call is judged. ${gate.message}`, "Delete that key."));
	return [...findings, ok("profiles", `Profiles: ${policy.profiles.join(", ")}.`)];
}

export function consent({ trusted, notices, projectApprovals }: Description): Finding[] {
	const broken = notices.find(isAboutConsent);
	if (broken) return [warning("broken", broken, "Mend that file, or delete it and answer again.")];
	const count = projectApprovals.length;
	const remembered = count === 0 ? "" : ` Approvals kept for it: ${count}. \`/belay\` lists them.`;
	if (trusted) return [ok("trusted", `This project is trusted, so its files may loosen your policy.${remembered}`)];
	const withheld = notices.find(isAboutTrust)?.replace(/ Run \/belay trust.*/, "");
	if (withheld) return [warning("withheld", withheld + remembered, TRUST)];
	return [ok("untrusted", `This project is not trusted, so its files can only tighten your policy.${remembered}`)];
}

export async function modes(policy: Description, { cwd, agentDir }: Place): Promise<Finding[]> {
	const switched = switchedOff(policy, "modes");
	if (switched) return [switched];
	const catalog = await Catalog.load(foldersOf(cwd, agentDir), policy.trusted === true);
	const cutDown = catalog.modes.flatMap(({ file, withheld }) =>
		withheld ? warning("withheld", `${file} goes without ${withheld.join(", ")}.`, TRUST) : [],
	);
	return [
		ok("listed", `${catalog.modes.map(({ name }) => name).join(", ")}.`),
		...catalog.problems.map((it) => problem("broken", it, "Mend that file. Until then its mode cannot be used.")),
		...cutDown,
	];
}

/** Only what is wrong with `research.json`. */
export async function research(policy: Description, { agentDir }: Place): Promise<Finding[]> {
	if (switchedOff(policy, "research")) return [];
	return readResearchConfig(agentDir).then(
		({ warnings }) => warnings.map((it) => warning("unknown-key", it, "Mend or delete that key.")),
		(error: unknown) => [problem("broken", messageOf(error), "Mend that file. Until then the web tools fail.")],
	);
}
