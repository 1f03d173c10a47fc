import type { Proposal } from "./proposals.js";
import type { Survey } from "./survey.js";

/** JSON on one line, spaced as a person would write it. */
const inline = (value: unknown) => JSON.stringify(value, null, 1).replace(/(?<=\[)\n *|\n *(?=\])|(\n) */g, space);
const space = (_: string, kept: string | undefined) => (kept ? " " : "");

/** The policy's text. Every member ends in a comma, so any suggestion can be uncommented by itself. */
export function policyText({ profiles, checks }: Survey, secrets: string[], proposals: Proposal[]): string {
	const rules = proposals.flatMap(({ why, rule }) => [
		`// ${why}`,
		"{",
		...Object.entries(rule).map(([key, value]) => `\t"${key}": ${inline(value)},`),
		"},",
	]);
	const members = [
		'"version": 1,',
		"",
		"// By default, destructive, deploy, database and opaque commands ask, and the rest run. To be stricter:",
		'// "preset": "strict",',
		'// "commandPolicy": { "deploy": "block" },',
		"",
		'"sandbox": {',
		"\t// Commands can write only the project, temp and the package managers' caches, and cannot see your keys.",
		'\t"enabled": true,',
		"\t// With consent, these commands run outside it:",
		'\t// "outside": ["gh", "docker"],',
		"},",
		"",
		'"filePolicy": {',
		"\t// Files that a read-only mode may not read, besides .env and the usual credential stores.",
		secrets.length > 0 ? `\t"secrets": ${inline(secrets)},` : '\t// "secrets": ["*.pem"],',
		"\t// Files that nothing may change without asking you.",
		'\t// "protected": [".github/workflows/**"],',
		"},",
		"",
		'"rules": [',
		...rules.map((line) => `\t${line}`),
		"\t// A rule that allows needs consent.",
		'\t// { "id": "push-branches", "when": { "commandRegex": "^git push origin (feature|fix)/[\\\\w-]+$" }, "action": "allow" },',
		"],",
		"",
		checks.length > 0
			? "// By default, a passing test run verifies a change. With consent, this requires every one of them:"
			: "// Belay found no checks. With consent, this names the commands that must pass after a change:",
		`// "validationCommands": ${inline(checks.length > 0 ? checks : ["./test.sh"])},`,
		"",
		"// With consent, the confined shell of `review` may reach what the tests need:",
		'// "confinement": { "ports": [5432], "variables": ["DATABASE_URL"] },',
	];
	return [
		`// Belay's policy${profiles.length > 0 ? ` for this project (${profiles.join(", ")})` : ""}. Its keys are in pi-belay's docs/policy.md.`,
		"// Whatever tightens holds at once. The rest of a project's policy needs each user's consent: /belay trust, in Pi.",
		"// Try a command with `belay check '<command>'`.",
		"{",
		...members.map((line) => line && `\t${line}`),
		"}",
		"",
	].join("\n");
}
