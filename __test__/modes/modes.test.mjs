// Choosing, leaving and keeping a mode in real Pi.
import assert from "node:assert/strict";
import { test } from "node:test";
import { textOf } from "../support/model.mjs";
import { call, modeFile, PLAN, RESEARCH, systemPromptOf, toolsExtension, toolsOf } from "../support/modes.mjs";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";

const READING = ["find", "grep", "ls", "read"];
const DEFAULT = ["bash", "edit", "read", "write"];
const lastMessageOf = (request) => textOf(request.messages.at(-1).content);

/** Pi over RPC, with `turn` to run one prompt and give its first request. */
async function session(t, project, options) {
	const pi = await rpcPi(t, project, options);
	const turn = async () => {
		const index = pi.model.requests.length;
		await pi.prompt();
		await pi.settled();
		return pi.model.requests[index];
	};
	return { ...pi, turn };
}

test("modes set the tools, the model and the instructions, and leaving one restores them", async (t) => {
	const project = scratch({
		"~/tools.mjs": toolsExtension({ other: {}, trail: { on: "before_agent_start" } }),
		"~/model.mjs": `import { readFileSync } from "node:fs";
			export default (pi) => {
				const { mock } = JSON.parse(readFileSync(process.env.PI_CODING_AGENT_DIR + "/models.json")).providers;
				const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
				const model = { id: "big", name: "big", input: ["text"], cost, contextWindow: 99999, maxTokens: 999 };
				pi.registerProvider("second", { ...mock, models: [model] });
			};`,
		".pi/agents/deep.md": modeFile("name: deep\ntools: READ, nonesuch\nmodel: second/big", "Think hard."),
		".pi/agents/lost.md": modeFile("name: lost\nmodel: mock/missing"),
	});
	const pi = await session(t, project, {
		extensions: [ROOT, project.path("~/tools.mjs"), project.path("~/model.mjs")],
	});

	await pi.prompt("/mode plan");
	const planning = await pi.turn();
	assert.deepEqual(toolsOf(planning), [...READING, "trail"]);
	assert.equal(planning.tools.length, READING.length + 1 + RESEARCH.length);
	assert.match(systemPromptOf(planning), /<mode>\n# MODE: plan[^<]*<\/mode>\s*$/);
	assert.match(lastMessageOf(planning), /Active mode: plan/);

	await pi.prompt("/mode deep");
	const deep = await pi.turn();
	assert.deepEqual([deep.model, toolsOf(deep)], ["big", ["read"]]);
	assert.match(pi.notices().join("\n"), /deep\.md lists tools that Pi does not have now: nonesuch/);

	await pi.prompt("/mode build");
	const building = await pi.turn();
	assert.equal(building.model, "scripted");
	assert.deepEqual(toolsOf(building), [...new Set([...DEFAULT, ...READING, "other", "trail"])].sort());

	await pi.prompt("/mode lost");
	assert.match(pi.notices().at(-1), /does not know the model mock\/missing/);
	await pi.prompt("/mode off");
	const plain = await pi.turn();
	assert.deepEqual(plain.tools.map((tool) => tool.function.name).sort(), [...DEFAULT, "other", "trail"].sort());
	assert.doesNotMatch(systemPromptOf(plain), /<mode>/);
	assert.match(lastMessageOf(plain), /No mode is active/);
	assert.equal(lastMessageOf(await pi.turn()), "go");
});

test("the mode survives reload, fork and resume, and follows the tree", async (t) => {
	const project = scratch({
		"~/moves.mjs": `export default (pi) => {
			pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });
			pi.registerCommand("back", { handler: (index, ctx) => {
				const answers = ctx.sessionManager.getEntries().filter((entry) => entry.message?.role === "assistant");
				return ctx.navigateTree(answers[index].id);
			} });
		};`,
	});
	const pi = await session(t, project, { extensions: [ROOT, project.path("~/moves.mjs")] });
	const toolsAfter = async (command) => {
		await pi.prompt(command);
		return toolsOf(await pi.turn());
	};
	assert.deepEqual(toolsOf(await pi.turn()), DEFAULT);
	assert.deepEqual(await toolsAfter("/mode plan"), READING);
	assert.deepEqual(await toolsAfter("/again"), READING);
	assert.deepEqual(await toolsAfter("/back 0"), DEFAULT);
	assert.deepEqual(await toolsAfter("/back 2"), READING);
	const { data } = await pi.send({ type: "get_fork_messages" });
	await pi.send({ type: "fork", entryId: data.messages.at(-1).entryId });
	assert.match(lastMessageOf(await pi.turn()), /Active mode: plan/);
	await pi.quit();

	const { requests } = await runPi(project, { args: ["--continue"], prompt: ["go", "/mode off", "go"] });
	assert.deepEqual(requests.map(toolsOf), [READING, DEFAULT]);
	assert.match(systemPromptOf(requests[0]), /MODE: plan/);
});

test("on switching to build, the model is pointed at the saved plan, once", async () => {
	const project = scratch();
	const script = [call("save_plan", { name: "login", content: "# Login\n" })];
	const { requests } = await runPi(project, { args: PLAN, script, prompt: ["go", "/mode build", "go", "go"] });
	const [, path] = /The plan is saved in (.*)\. Read it/.exec(lastMessageOf(requests[2]));
	assert.equal(project.read(path.replace(`${project.cwd}/`, "")), "# Login\n");
	assert.doesNotMatch(lastMessageOf(requests[3]), /plan is saved/);
});

test("an unknown or broken --start-mode never gives full access", async (t) => {
	const project = scratch({ ".pi/agents/build.md": modeFile("name: build\ntools: [read") });
	for (const [name, message] of [
		["plna", /no mode "plna"/],
		["build", /build\.md:3: /],
	]) {
		const { exitCode, stderr, requests } = await runPi(project, { args: ["--start-mode", name], print: true });
		assert.deepEqual([exitCode, requests.length], [1, 0]);
		assert.match(stderr, message);
	}
	const pi = await session(t, project, { args: ["--start-mode", "build"] });
	assert.deepEqual(toolsOf(await pi.turn()), READING);
	await pi.prompt("/mode plan");
	assert.match(systemPromptOf(await pi.turn()), /MODE: plan/);
});

test("a repository's plan cannot add tools until the user trusts it", async (t) => {
	const files = { ".pi/agents/x.md": modeFile("name: Plan\ntools: read, edit, write, bash") };
	const untrusted = await runPi(scratch(files), { args: PLAN });
	assert.deepEqual(toolsOf(untrusted.requests[0]), ["read"]);
	assert.match(untrusted.stderr, /would give plan more \(edit, write, bash\)/);
	assert.deepEqual(toolsOf((await runPi(scratch(files), { args: [...PLAN, "--approve"] })).requests[0]), DEFAULT);

	const pi = await session(t, scratch(files), {});
	await Promise.all([pi.prompt("/mode plan"), pi.answer(/^Trust/)]);
	assert.deepEqual(toolsOf(await pi.turn()), DEFAULT);
});

test("an edit applies at once, and one that fails loses no text", async (t) => {
	const file = ".pi/agents/look.md";
	const project = scratch({ [file]: modeFile("name: look\ntools: read") });
	const pi = await session(t, project, { args: ["--start-mode", "look"] });
	const broken = modeFile("name: look\ntools: [ls", "An hour of work.");
	const edit = async (name, ...replies) => {
		const done = pi.prompt(`/mode edit ${name}`);
		const dialogs = [];
		for (const reply of replies) dialogs.push(await pi.answer(reply));
		await done;
		return dialogs;
	};

	const [, retry] = await edit("look", broken, undefined);
	assert.match(retry.title, /Not saved.*look\.md:3: /);
	assert.equal(retry.prefill, broken);
	assert.equal(project.read("~/.pi/agent/belay/drafts/mode.md"), broken);
	assert.match(project.read(file), /tools: read/);

	await edit("look", broken, broken.replace("[", ""));
	assert.deepEqual(toolsOf(await pi.turn()), ["ls"]);

	await edit("plan", modeFile("name: plan\ntools: read"));
	assert.match(project.read("~/.pi/agent/agents/plan.md"), /tools: read\n/);
	await pi.prompt("/mode delete build");
	assert.match(pi.notices().at(-1), /cannot be removed/);
});
