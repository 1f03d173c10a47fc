import { type Finding, ok, problem, warning } from "./finding.js";
import { type Entry, isPackage, removal } from "./settings.js";

/** The extensions that Belay replaces: how a source spells each, and what happens beside it. */
const REPLACED = [
	{
		name: "pi-modekit",
		spelling: /\bpi-modekit\b/,
		report: problem,
		effect: "Both register --start-mode, which stops Pi from starting",
	},
	{
		name: "pi-minimax-pack",
		spelling: /\bpi-minimax-pack\b/,
		report: problem,
		effect: "Both judge each call by the same policy files, and both send the model back to verify",
	},
	{
		name: "@sage-protocol/pi-adapter",
		spelling: /\bsage-(protocol\/)?pi-adapter\b/,
		report: problem,
		effect: "Each turn is captured twice, and each call scanned twice",
	},
	{
		name: "@peachlife/ppie-trail",
		spelling: /\bppie-trail\b/,
		report: problem,
		effect: "Both offer the trail tool, and each of Trail's hooks runs twice",
	},
	{
		name: "@aefree/pi-package-references",
		spelling: /\bpi-package-references\b/,
		report: warning,
		effect: "Belay leaves read_package_reference to it. Packages that publish references work without it",
	},
];

export function clashes(entries: Entry[]): Finding[] {
	const findings = REPLACED.flatMap(({ name, spelling, report, effect }) =>
		entries
			.filter((entry) => !entry.isDisabled && isPackage(entry, name, spelling))
			.map((entry) => report(name, `${name} is in ${entry.namedIn}. ${effect}.`, `${removal(entry)}.`)),
	);
	return findings.length > 0 ? findings : [ok("none", "None of the five extensions that Belay replaces is set up.")];
}
