import type { Description } from "#native";
import { openGloveChannel } from "../../extension/api/glove.js";
import { Processes } from "../../extension/host/processes.js";
import { messageOf } from "../../extension/host/text.js";
import { SageCli } from "../../extension/sage/cli.js";
import { locate } from "../../extension/sage/locate.js";
import { readSettings } from "../../extension/sage/settings.js";
import { findTrail } from "../../extension/trail/find.js";
import { type Finding, off, ok, type Place, problem, switchedOff, warning } from "./finding.js";

export async function sage(policy: Description, { cwd }: Place): Promise<Finding[]> {
	const switched = switchedOff(policy, "sage");
	if (switched) return [switched];
	const { SAGE_BIN, SAGE_SECURITY_HOOKS } = process.env;
	const slips: Finding[] = [];
	const { scans, captures, profile } = readSettings((slip) => slips.push(warning("bad-switch", slip, "Set it so.")));
	const program = locate(SAGE_BIN || "sage");
	if (!program) {
		if (!SAGE_BIN && !(SAGE_SECURITY_HOOKS && scans)) return [off("absent", "Not installed.")];
		const message = `${SAGE_BIN ? "SAGE_BIN" : "SAGE_SECURITY_HOOKS"} is set, but there is no program ${SAGE_BIN || "sage"}`;
		return [
			problem("not-found", `${message}, so nothing is scanned.`, "Install Sage, or mend or unset that variable."),
		];
	}
	const cli = new SageCli({ processes: new Processes(), program, cwd, source: "pi", profile, sessionId: "" });
	const remedy = "If it is Sage Protocol's, set SAGE_BIN to its path.";
	try {
		if (!SAGE_BIN && !(await cli.isGenuine())) return [off("namesake", `${program} is another program.`, remedy)];
	} catch (error) {
		return [warning("unidentified", `${program} is not used: ${messageOf(error)}.`, remedy)];
	}
	const state = (isOn: boolean) => (isOn ? "on" : "off");
	return [ok("found", `${program}, with scanning ${state(scans)} and capture ${state(captures)}.`), ...slips];
}

export function trail(policy: Description, { cwd }: Place): Finding {
	const switched = switchedOff(policy, "trail");
	if (switched) return switched;
	const install = findTrail(process.env, policy.trusted ? cwd : undefined);
	if (install) return ok("found", `${install.name} ${install.version ?? "of an unknown version"}, in ${install.root}.`);
	const program = locate("trail");
	if (!program) return off("absent", "Not installed.");
	const message = `${program} leads to no package with Trail's formatter, so it is not used.`;
	return warning("unusable", message, "If you mean to use Trail, run `npm install -g @trailhq/trail-code`.");
}

/** It sends no request, since one that fails would disable an inherited channel for Pi too. */
export function glove(policy: Description): Finding {
	const switched = switchedOff(policy, "glove");
	if (switched) return switched;
	const isInherited = process.env.GLOVE_LOCAL_SERVICE_FDS_V1 !== undefined;
	if (isInherited && process.env.BELAY_GLOVE_PID) return off("held", "The Pi above this command holds the channel.");
	try {
		if (!openGloveChannel()) return off("absent", "Not inside a Glove sandbox.");
	} catch (error) {
		const remedy = "Set all the variables of one of Glove's two modes, and none of the other's.";
		return problem("bad-settings", `There is no wallet tool: ${messageOf(error)}.`, remedy);
	}
	const mode = isInherited ? "inherited" : "legacy";
	return ok(mode, `The variables declare a channel in ${mode} mode. No request was sent.`);
}
