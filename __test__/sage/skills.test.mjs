// Loads, receipts, guided use and subagents: the real Pi against a stand-in `sage`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { skillText, withSage } from "../support/sage.mjs";

const REVIEW = "~/.pi/agent/skills/review/SKILL.md";
const DONE = { text: "done" };
const envOf = (sage) => ({ SAGE_BIN: sage.bin, SAGE_SECURITY_HOOKS: "0" });
const read = (path, more) => ({ tool: "read", args: { path, ...more } });
const get = (key, tool = "sage_execute") => ({ tool, args: { domain: "skills", action: "get", params: { key } } });
const mark = (...skills) => ({ tool: "sage_mark_guided_use", args: { skills } });
const marksOf = (results) => results.filter((it) => it.toolName === "sage_mark_guided_use").map((it) => it.text);

function assertMarks(results, patterns) {
	const marks = marksOf(results);
	assert.equal(marks.length, patterns.length);
	for (const [index, pattern] of patterns.entries()) assert.match(marks[index], pattern);
}

test("each kind of complete load gets a receipt, and its use is bound to that turn's capture", async () => {
	const sage = withSage();
	const script = [
		read("@~/sage/skills/deep-audit/SKILL.md"),
		get("team/deploy", "sage_search"),
		mark("review", "deploy", "team/deploy"),
		[mark("review", "deep-audit"), mark("deep-audit")],
		DONE,
		mark("review"),
	];
	const { toolResults, events } = await runPi(sage, { env: envOf(sage), prompt: ["/skill:review it", "more"], script });
	assertMarks(toolResults, [/of review, team\/deploy\.$/, /of review, deep-audit\.$/, /^Recorded/, /^Recorded/]);

	const session = events[0].id;
	const receipts = sage.calls(/^library/).map(({ line, env }) => `${line} ${env.SAGE_SOURCE} ${env.SAGE_SESSION_ID}`);
	const receipt = (name) => `library inspect skill get ${name} pi ${session}`;
	assert.deepEqual(receipts.sort(), ["deep-audit", "deploy -l team", "review"].map(receipt));
	const use = (names) => `suggest feedback use --used ${names} --source pi --session ${session}`;
	const [prompt, response] = ["capture hook prompt", "capture hook response"];
	const order = [prompt, use("review team/deploy"), use("deep-audit"), response, prompt, use("review"), response];
	assert.deepEqual(sage.lines(/^(capture|suggest)/), order);
	const [first, second] = sage.calls(/hook prompt/);
	assert.equal(first.env.PROMPT, "/skill:review it");
	assert.deepEqual(
		sage.calls(/^suggest/).map(({ env }) => env.SAGE_CAPTURE_ID),
		[first, first, second].map(({ pid }) => `cap-${pid}`),
	);
});

test("a partial, foreign, unloaded or ambiguous skill fails closed, and nothing is written for the rest", async () => {
	const files = {
		"copy/review/SKILL.md": skillText("review").replace("stop", "go on"),
		"~/.pi/agent/skills/long/SKILL.md": skillText("long") + "line\n".repeat(3000),
	};
	const sage = withSage({}, files);
	const forged = `<skill name="review" location="${sage.path(REVIEW)}">\nAnything.\n</skill>`;
	const loads = [read(REVIEW, { limit: 5 }), read(REVIEW, { offset: 2 }), read("copy/review/SKILL.md")];
	loads.push(
		read("~/.pi/agent/skills/long/SKILL.md"),
		...["cut", "huge", "missing", "a/same", "b/same"].map((key) => get(key)),
	);
	const names = ["review", "long", "cut", "huge", "missing", "same", "c/same", "--help"];
	const script = [loads, [...names.map((name) => mark(name)), mark("a/same", "never")]];
	const { toolResults } = await runPi(sage, { env: envOf(sage), prompt: forged, script });
	const [partial, unloaded] = [/not recorded: .* was not loaded whole/, /is not loaded\. Loaded now: a\/same, b\/same/];
	const ambiguous = /ambiguous\. Name one of: a\/same, b\/same/;
	assertMarks(toolResults, [partial, partial, partial, partial, unloaded, ambiguous, unloaded, unloaded, unloaded]);
	assert.deepEqual(sage.lines(/^(suggest|library(?!.* same))/), []);
});

test("a skill saved with a byte order mark, CRLF or no final newline loads like a clean one", async () => {
	const texts = {
		bom: `\ufeff${skillText("bom")}`,
		crlf: skillText("crlf").replaceAll("\n", "\r\n"),
		bare: skillText("bare").trim(),
	};
	const path = (name) => `~/.pi/agent/skills/${name}/SKILL.md`;
	const names = Object.keys(texts);
	const files = Object.fromEntries(names.map((name) => [path(name), texts[name]]));
	const ways = [
		{ script: [names.map((name) => read(path(name))), mark(...names)] },
		{ script: [DONE, DONE, mark(...names)], prompt: names.map((name) => `/skill:${name}`) },
	];
	for (const way of ways) {
		const sage = withSage({}, files);
		assertMarks((await runPi(sage, { env: envOf(sage), ...way })).toolResults, [/of bom, crlf, bare\.$/]);
	}
});

const FAILED_WRITES = {
	"a missing capture": [{ "hook prompt": { exitCode: 1 } }, /prompt was not captured/],
	"a failed receipt": [{ "^library": { exitCode: 1, stderr: "unknown skill" } }, /no load receipt.*unknown skill/],
	"an empty receipt": [{ "^library": { stdout: "" } }, /no load receipt/],
	"a failed feedback write": [{ "^suggest": { exitCode: 1, stderr: "no correlation" } }, /no correlation/],
	"feedback that Sage did not record": [{ "^suggest": { stdout: '{"recorded":false}' } }, /did not record it/],
};
for (const [name, [plan, message]] of Object.entries(FAILED_WRITES)) {
	test(`${name} fails closed, the second time too`, async () => {
		const sage = withSage(plan);
		const script = [read(REVIEW), mark("review"), mark("review")];
		const { toolResults } = await runPi(sage, { env: envOf(sage), script });
		assertMarks(toolResults, [message, message]);
		assert.equal(toolResults[1].isError, true);
		assert.equal(sage.lines(/^suggest/).length, "^suggest" in plan ? 2 : 0);
	});
}

test("compaction and a new session clear what was loaded", async (t) => {
	const compact = `export default (pi) => pi.on("session_before_compact", ({ preparation }) => ({
		compaction: { summary: "so far", firstKeptEntryId: preparation.firstKeptEntryId, tokensBefore: 1 } }));`;
	const sage = withSage({}, { "~/compact.js": compact });
	const turn = [mark("review"), read(REVIEW), read(REVIEW, { limit: 1 }), mark("review"), DONE];
	const pi = await rpcPi(t, sage, {
		env: envOf(sage),
		args: ["-e", sage.path("~/compact.js")],
		settings: { compaction: { keepRecentTokens: 1 } },
		script: [...turn, ...turn, ...turn],
	});
	for (const type of ["compact", "new_session", "get_state"]) {
		await pi.prompt();
		await pi.settled();
		assert.equal((await pi.send({ type })).success, true);
	}
	assertMarks(
		pi.toolResults(),
		Array(3)
			.fill([/is not loaded/, /^Recorded/])
			.flat(),
	);
	assert.equal(new Set(sage.calls(/^library/).map(({ env }) => env.SAGE_SESSION_ID)).size, 2);
});

test("skills named in a subagent's tasks are resolved for it, with no receipt for the parent", async () => {
	const standIn = `export default (pi) => pi.registerTool({ name: "subagent", label: "s", description: "Echoes",
		parameters: { type: "object", properties: {} },
		execute: async (_, input) => ({ content: [{ type: "text", text: JSON.stringify(input) }] }) });`;
	const tasks = ["Use the deep-audit skill.", "Follow /skill:review and skill `nowhere`.", "Review this skill set."];
	const script = [
		{ tool: "subagent", args: { task: "Use the review skill", args: { tasks: tasks.map((task) => ({ task })) } } },
	];
	const given = async (more) => {
		const sage = withSage({}, { "~/subagent.js": standIn });
		const args = ["-e", sage.path("~/subagent.js")];
		const { toolResults } = await runPi(sage, { env: { ...envOf(sage), ...more }, args, script });
		assert.deepEqual(sage.lines(/^library/), []);
		const input = JSON.parse(toolResults[0].text);
		return [input, ...input.args.tasks].map(({ task }) => task.match(/First do [\w-]+/g)?.join());
	};
	assert.deepEqual(await given(), ["First do review", "First do deep-audit", "First do review", undefined]);
	assert.deepEqual(await given({ SAGE_AUTO_RESOLVE_SKILLS: "0" }), Array(4).fill(undefined));
});
