// A parent and its subagents on one scripted model, with the real pi-subagents package.
import { join } from "node:path";
import { textOf } from "./model.mjs";
import { call } from "./modes.mjs";
import { CACHED_CODE } from "./pi.mjs";
import { ROOT } from "./scratch.mjs";

export const SUBAGENTS = join(ROOT, "node_modules/pi-subagents");

/** A `subagent` call that runs in the foreground. The child plays the script named `role`. */
export const delegate = (agent, role, more) => call("subagent", { agent, task: `ROLE:${role}`, async: false, ...more });

/**
 * Gives the options for Pi, and what each conversation was told. Requests interleave, so each plays the step of its own
 * script: `parent`, or the one that its task names. A child that has run out of steps gives an answer.
 */
export function family(scripts) {
	const seen = Object.fromEntries(Object.keys(scripts).map((role) => [role, { steps: 0, results: [] }]));
	const step = (request) => {
		const prompt = textOf(request.messages.find(({ role }) => role === "user").content);
		const role = /ROLE:(\w+)/.exec(prompt)?.[1] ?? "parent";
		const own = seen[role];
		own.request = request;
		own.results = request.messages.filter(({ role }) => role === "tool").map(({ content }) => textOf(content));
		const next = scripts[role][own.steps++] ?? { text: `${role} answers` };
		own.isDone = own.steps > scripts[role].length;
		return typeof next === "function" ? next(request) : next;
	};
	return { seen, options: { script: Array(200).fill(step), extensions: [ROOT, SUBAGENTS], env: CACHED_CODE } };
}
