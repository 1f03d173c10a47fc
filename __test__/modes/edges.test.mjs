// Ways in which a mode could quietly stop meaning what it says.
import assert from "node:assert/strict";
import { test } from "node:test";
import { loadPolicy } from "#native";
import { call, modeFile, PLAN, toolsOf } from "../support/modes.mjs";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { scratch } from "../support/scratch.mjs";
import { terminalPi, withoutTmux } from "../support/tmux.mjs";

test("a subagent called plan does not turn plan mode into full access", async () => {
	const agent = modeFile("name: plan\ndescription: Plans\nexcludeTools: edit, write, bash");
	const { requests } = await runPi(scratch({ "~/.pi/agent/agents/plan.md": agent }), { args: PLAN });
	assert.deepEqual(toolsOf(requests[0]), ["find", "grep", "ls", "read"]);
});

test("settings cannot give a restricted session's subagent a way to write or to run code", async () => {
	const project = scratch({ "~/flows/a.md": modeFile("name: flow\ndescription: x\noutput: /srv/a.js") });
	const policy = await loadPolicy({ cwd: project.cwd, home: project.home });
	const refusal = (agent, subagents) => {
		project.write("~/.pi/agent/settings.json", { subagents });
		const delegation = JSON.stringify({ agent, task: "look" });
		const standing = { isListed: true, isReadOnly: false, isConfined: false, bindsChildren: true, otherPaths: [] };
		return policy.guard({ tool: "subagent" }, { ...standing, restriction: "plan mode", delegation });
	};
	assert.equal(await refusal("reviewer", { agentOverrides: { reviewer: { thinking: "high" } } }), null);
	assert.match(await refusal("reviewer", { agentOverrides: { reviewer: { output: "/srv/a.js" } } }), /`output`/);
	assert.match(await refusal("reviewer", { defaultSubagentOnlyExtensions: ["./e.mjs"] }), /Extensions`/);
	assert.match(await refusal("flow", { agentScanDirs: ["~/flows"] }), /flows.*`output`/);
});

test("a message queued after a switch in mid-run carries the new mode and the plan", async (t) => {
	const reply = Promise.withResolvers();
	const script = [call("save_plan", { name: "cart", content: "# Cart" }), () => reply.promise];
	const pi = await rpcPi(t, scratch(), { script, args: PLAN });
	await pi.prompt();
	await pi.until(() => pi.model.requests.length === 2);
	await pi.prompt("/mode build");
	await pi.send({ type: "prompt", message: "now build it", streamingBehavior: "steer" });
	reply.resolve({ text: "Saved." });
	await pi.settled();
	const request = pi.model.requests.map((it) => JSON.stringify(it.messages)).find((it) => it.includes("now build it"));
	assert.match(request, /Active mode: build.*The plan is saved in/);
});

test("earlier prompts can be recalled after a reload", { skip: withoutTmux }, async (t) => {
	const terminal = await terminalPi(t, scratch(), { script: [{ text: "Answered." }] });
	await terminal.submit("my long prompt");
	await terminal.sees(/Answered/);
	await terminal.submit("/reload");
	await terminal.sees(/Reloaded/);
	terminal.press("Up", "Up");
	await terminal.sees(/─\n *my long prompt *\n─/);
});
