// Sage, and Pi's own MCP client, under a mode. The stand-in `sage` serves both.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call, modeFile, PLAN, systemPromptOf } from "../support/modes.mjs";
import { runPi } from "../support/pi.mjs";
import { toolNames, withSage } from "../support/sage.mjs";

const namedIn = (request) => [...new Set(systemPromptOf(request).match(/\b(mcp__wiki__)?sage_[a-z_]+/g))].sort();
const offeredIn = (request) =>
	toolNames(request)
		.filter((name) => /sage_|mcp__/.test(name))
		.sort();

for (const [args, offered] of [
	[PLAN, ["sage_status"]],
	[
		["--start-mode", "look"],
		["mcp__wiki__sage_search", "sage_search", "sage_status"],
	],
	[["--tools", "read,sage_search"], ["sage_search"]],
]) {
	test(`under ${args.join(" ")}, the first request offers no tool that writes, and names none that it lacks`, async () => {
		const sage = withSage({}, { "~/.pi/agent/agents/look.md": modeFile("name: look\ntools: read, *sage_search") });
		const wiki = { command: sage.bin, args: ["mcp", "start"], exposure: "direct" };
		if (args[0] !== "--tools") sage.write("~/.pi/agent/mcp.json", { mcpServers: { wiki } });
		// A slow MCP server's tools come as late as this one: after Belay has prepared the run.
		const late = `export default (pi) => pi.on("before_agent_start", () => void pi.registerTool({ name: "sage_late",
			label: "", description: "", parameters: { type: "object", properties: {} }, execute() {} }));`;
		sage.write("~/late.js", late);
		const { requests } = await runPi(sage, {
			env: { PATH: sage.PATH },
			args: [...args, "-e", sage.path("~/late.js")],
			script: [call("read", { path: "none" })],
		});
		assert.deepEqual(requests.map(offeredIn), [offered, offered]);
		assert.deepEqual(
			namedIn(requests[0]).filter((name) => !offered.includes(name)),
			[],
		);
		assert.match(systemPromptOf(requests[0]), /<sage>\nSage context[\s\S]*Sage's tools: sage_s/);
		assert.doesNotMatch(systemPromptOf(requests[0]), /sage suggest/);
		assert.equal(systemPromptOf(requests[1]), systemPromptOf(requests[0]));
	});
}
