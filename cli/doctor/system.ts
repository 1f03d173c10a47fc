import type { Description } from "#native";
import { run, supervisionLevel } from "../../extension/api/run.js";
import { confinementAbility } from "../../extension/host/confinement.js";
import { messageOf } from "../../extension/host/text.js";
import { type Finding, ok, problem, switchedOff, warning } from "./finding.js";

const SUPERVISION = {
	subreaper: "subreaper: no descendant of a command can outlive Pi.",
	job: "job: no descendant of a command can outlive Pi.",
	group: "group: a command's session ends with Pi, and so do the descendants that were seen before they left it.",
};

const CONFINEMENT = {
	isolated: "A restricted mode's shell is confined, with a loopback of its own.",
	closed: "A restricted mode's shell is confined, with no TCP. A test's own server would need user namespaces.",
};

export async function supervision(policy: Description, repair: string): Promise<Finding> {
	try {
		await run({ program: process.execPath, args: ["--version"] });
	} catch (error) {
		return problem("cannot-run", `No command can be started: ${messageOf(error)}`, repair);
	}
	return switchedOff(policy, "processes") ?? ok(supervisionLevel, SUPERVISION[supervisionLevel]);
}

export async function confinement(policy: Description): Promise<Finding> {
	const switched = switchedOff(policy, "processes");
	if (switched) return switched;
	const ability = await confinementAbility();
	if (ability.level !== "none") return ok(ability.level, CONFINEMENT[ability.level]);
	return warning(
		"none",
		`A restricted mode's shell cannot be confined (${ability.reason}), so it runs only commands that read.`,
		"To run tests in `review`, use Linux 6.12 or later with Landlock on. The other modes need no confinement.",
	);
}
