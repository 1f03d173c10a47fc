import type { Description } from "#native";
import { run, supervisionLevel } from "../../extension/api/run.js";
import { confinementAbility, type Enforcement, lacks, type Profile } from "../../extension/host/confinement.js";
import { messageOf } from "../../extension/host/text.js";
import { type Finding, ok, problem, switchedOff, warning } from "./finding.js";

const SUPERVISION = {
	subreaper: "subreaper: no descendant of a command can outlive Pi.",
	job: "job: no descendant of a command can outlive Pi.",
	group: "group: a command's session ends with Pi, and so do the descendants that were seen before they left it.",
};

const NAMESPACES = "User namespaces would give the level full: see docs/sandbox.md.";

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
	if (ability.level === "none") {
		return warning(
			"none",
			`A restricted mode's shell cannot be confined (${ability.reason}), so it runs only commands that read.`,
			"To run tests in `review`, use macOS, or Linux 5.19 or later with Landlock on.",
		);
	}
	const [code, network] = ability.level === "full" ? ["isolated", "a loopback of its own"] : ["closed", "no TCP"];
	return ok(code, `A restricted mode's shell is confined, with ${network}.${notHeld(ability, "review")}`);
}

export async function sandbox({ settings }: Description): Promise<Finding> {
	const isSet = (name: string) => settings.some(({ key, value }) => key === `sandbox.${name}` && value === true);
	const [ability, isOn] = [await confinementAbility(), isSet("enabled") || isSet("required")];
	if (ability.level === "none") {
		const result = isSet("required")
			? "The policy requires one, so no command runs."
			: "Scripts run with all your rights.";
		const remedy = "Use macOS, or Linux 5.19 or later with Landlock on; or run Pi in a container.";
		return (isSet("required") ? problem : warning)(
			"none",
			`There is no sandbox (${ability.reason}). ${result}`,
			remedy,
		);
	}
	const state = isOn ? "It is on" : "It is off until --belay-sandbox, `belay run` or sandbox.enabled turns it on";
	const better = ability.level === "basic" ? ` ${NAMESPACES}` : "";
	return ok(ability.level, `${state}. Its level is ${ability.level}.${notHeld(ability, "work")}${better}`);
}

function notHeld(ability: Enforcement, profile: Profile): string {
	const lacking = lacks(ability, profile);
	return lacking.length > 0 ? ` It does not hold: ${lacking.join("; ")}.` : "";
}
