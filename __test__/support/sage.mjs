// Puts the stand-in `sage` into a scratch project.
import { chmodSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { scratch } from "./scratch.mjs";

export const skillText = (name) =>
	`---\nname: ${name}\ndescription: About ${name}\n---\nFirst do ${name}.\nThen stop.\n`;

/**
 * `plan` maps a pattern for a command line to how it misbehaves: `hangs`, `crashes`, `waitsFor` a file in `~/sage`,
 * `exitCode`, `stdout` or `stderr`. Pi knows the skill `review`, and only Sage knows `deep-audit`.
 */
export function withSage(plan = {}, files = {}) {
	const project = scratch({
		"~/sage/plan.json": plan,
		"~/sage/calls": "",
		"~/sage/skills/deep-audit/SKILL.md": skillText("deep-audit"),
		"~/.pi/agent/skills/review/SKILL.md": skillText("review"),
		...files,
	});
	const [folder, bin] = ["~/sage", "~/sage/sage"].map(project.path);
	const script = join(import.meta.dirname, "fake-sage.mjs");
	project.write("~/sage/sage", `#!/bin/sh\nexec "${process.execPath}" "${script}" "${folder}" "$@"\n`);
	chmodSync(bin, 0o755);
	/** The calls so far whose command line matches. */
	const calls = (pattern = /^/) =>
		project
			.read("~/sage/calls")
			.split("\n")
			.slice(0, -1)
			.map((line) => JSON.parse(line))
			.filter(({ line }) => pattern.test(line));
	const PATH = [folder, dirname(process.execPath), process.env.PATH].join(delimiter);
	return { ...project, bin, calls, PATH, lines: (pattern) => calls(pattern).map(({ line }) => line) };
}

export function isAlive(pid) {
	try {
		return process.kill(pid, 0);
	} catch {
		return false;
	}
}

export const toolNames = (request) => request.tools.map((tool) => tool.function.name);
