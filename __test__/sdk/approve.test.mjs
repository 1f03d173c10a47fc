// What a host's `approve` is told, for every kind of question.
import assert from "node:assert/strict";
import { test } from "node:test";
import { delegate, family, SUBAGENTS } from "../support/family.mjs";
import { bash } from "../support/model.mjs";
import { call } from "../support/modes.mjs";
import { POLICY } from "../support/scratch.mjs";
import { runHost } from "../support/sdk-host.mjs";
import { SHOP, withStandIn } from "../support/trail.mjs";

const HOST = `
import { writeFileSync } from "node:fs";
import * as pi from "@earendil-works/pi-coding-agent";
import { createBelay } from "pi-belay/sdk";
const reasons: string[] = [];
const belay = createBelay({
	policy: { rules: [{ id: "count", when: { program: "wc" }, action: "ask", message: "Counting is billed." }] },
	approve: ({ reason }) => (reasons.push(reason), false),
});
const options = await belay.sessionOptions({ additionalExtensionPaths: [${JSON.stringify(SUBAGENTS)}] });
const { session } = await pi.createAgentSession({ ...options, tools: ["read", "bash", "edit", "write", "subagent", "web_fetch"] });
await session.bindExtensions({});
session.setActiveToolsByName(["read", "bash", "edit", "write", "subagent", "web_fetch"]);
await session.prompt("go");
await belay.dispose();
writeFileSync(process.env.HOME + "/reasons.json", JSON.stringify(reasons));
process.exit(0);`;

test("the reason is what a person would be shown, with no advice for the model", async () => {
	const asks = {
		hookEventName: "PreToolUse",
		permissionDecision: "ask",
		permissionDecisionReason: "It is a skill step.",
	};
	const project = withStandIn({
		files: { ...SHOP, "~/.pi/agent/research.json": { allowedDomains: ["docs.invalid"] } },
		script: { hooks: { "pre-bash": [{ when: "echo step", reply: { hookSpecificOutput: asks } }] } },
	});
	const ground = (rule) => ` \\[${rule}, [^\\]]+\\]`;
	const removal = `\`rm -r web\`[^\\n]*${ground("commandPolicy.destructive")}`;
	const questions = [
		[bash("rm -r web"), removal],
		[bash("wc 'a\x1b[2Jb'"), `\`wc [^\\x1b\\n]*: Counting is billed.${ground('rule "count"')}`],
		[bash('"$UNSET"'), `[^\\n]*${ground("commandPolicy.opaque")}`],
		[call("write", { path: POLICY, content: "{}" }), `\`write\` changes[^\\n]*${ground("filePolicy.changeProtected")}`],
		[call("web_fetch", { url: "https://other.invalid/" }), `[^\\n]*is not listed.${ground("allowedDomains")}`],
		[bash("echo step"), "It is a skill step."],
		[delegate("worker", "child"), `In a subagent: ${removal}`],
		[
			call("subagent", { workflow: true, options: { gate: "rm -r web" } }),
			`This workflow script[^\\n]*${ground("commandPolicy.opaque")}\\n${removal}`,
		],
		[
			() => {
				project.write(`~/${POLICY}`, "{");
				return bash("touch a");
			},
			"`touch a` does more than read, and a policy file cannot be loaded. \\[[^\\n]*minimax-policy.json[^\\n]*\\]",
		],
	];
	const { options } = family({ parent: questions.map(([step]) => step), child: [bash("rm -r web")] });
	const { results } = await runHost(project, HOST, { script: options.script, env: project.env });
	const reasons = JSON.parse(project.read("~/reasons.json"));
	assert.equal(reasons.length, questions.length, results.join("\n\n"));
	for (const [index, [, pattern]] of questions.entries()) assert.match(reasons[index], new RegExp(`^${pattern}$`));
});
