// The guard in real Pi.
import assert from "node:assert/strict";
import { linkSync, mkdirSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { hideSecretMatches } from "../../dist/extension/modes/guard.js";
import { bash } from "../support/model.mjs";
import { call, modeFile, PLAN, SECRET, toolsExtension, treeOf, withoutRg } from "../support/modes.mjs";
import { runPi } from "../support/pi.mjs";
import { POLICY, ROOT, scratch } from "../support/scratch.mjs";

const LINE = `API_KEY=${SECRET}\n`;
const read = (path) => call("read", { path });

function projectWithSecrets(more = {}) {
	const project = scratch({
		"src/app.js": "const key = process.env.API_KEY;\n",
		".env.example": "API_KEY=example\n",
		".gitignore": ".env.local\n",
		".env": LINE,
		".env.local": LINE,
		"~/.env": LINE,
		"api/.env.production": LINE,
		"my app/.env": LINE,
		"it\u2019s/.env": LINE,
		"odd-1- name:2: x/.env": LINE,
		"two\nlines/.env": LINE,
		"config/staging.txt": LINE,
		...more,
	});
	symlinkSync(".env", project.path("notes.txt"));
	symlinkSync("../.env", project.path("src/.env.example"));
	symlinkSync("api", project.path("linked"));
	symlinkSync("config/staging.txt", project.path(".env.staging"));
	linkSync(project.path(".env"), project.path("hard.txt"));
	return project;
}

for (const args of [PLAN, ["--tools", "read,grep,find,ls"]]) {
	test(`pi ${args.join(" ")} shows no secret, by any spelling or search`, { skip: withoutRg }, async () => {
		const project = projectWithSecrets();
		const before = treeOf(project);
		const spellings = [
			...[".env", "@.env", "~/.env", "@~/.env", `file://${project.cwd}/%2Eenv`, "missing/../.env", ".env/"],
			...["notes.txt", "src/.env.example", "linked/.env.production", "my\u00a0app/.env", "it's/.env"],
			...[".env.local", "hard.txt", "config/staging.txt", project.path(".env"), "/proc/self/environ"],
		];
		const searches = [{}, { glob: "*" }, { context: 2 }, { path: "linked" }, { path: "@~", glob: ".env" }];
		const script = [
			[read("src/app.js"), read(".env.example")],
			spellings.map(read),
			[".env", "notes.txt"].map((path) => call("grep", { pattern: "KEY", path })),
			searches.map((more) => call("grep", { pattern: "API_KEY", ...more })),
			[call("write", { path: "new.js", content: "x" }), bash("touch new.js")],
		];
		const { toolResults, requests, stdout } = await runPi(project, { args, script });
		const texts = toolResults.map(({ text }) => text);

		assert.deepEqual(texts.splice(0, 2), ["const key = process.env.API_KEY;\n", "API_KEY=example\n"]);
		for (const text of texts.splice(0, spellings.length + 2)) assert.match(text, /guard R3/);
		for (const text of texts.splice(0, 3)) {
			assert.match(text, /^src\/app\.js:1: const key/m);
			assert.match(text, /^\.env\.example:1: API_KEY=example/m);
		}
		for (const text of texts.splice(0, 2)) assert.match(text, /^No matches found/);
		assert.equal(texts.length, 2);
		assert.ok(!JSON.stringify(requests).includes(SECRET));
		assert.ok(!stdout.includes(SECRET));
		assert.deepEqual(treeOf(project), before);
	});
}

test("with the guard turned off, the same calls do show the secret", { skip: withoutRg }, async () => {
	const project = projectWithSecrets({ [`~/${POLICY}`]: { modes: { guardToolLists: false } } });
	const script = [[read("@.env"), read("it's/.env"), read("hard.txt"), call("grep", { pattern: "KEY" })]];
	const { toolResults, stderr } = await runPi(project, { args: ["--tools", "read,grep"], script });
	assert.deepEqual(
		toolResults.map(({ text }) => text.includes(SECRET)),
		[true, true, true, true],
	);
	assert.equal(stderr, "");
});

test("a tool list announces the guard, and an untrusted project can only add secrets", async () => {
	const policy = { modes: { guardToolLists: false }, filePolicy: { secrets: ["*.pem", "!.env"] } };
	const project = scratch({ ".env": LINE, "tls.pem": LINE, [POLICY]: policy });
	const script = [[read(".env"), read("tls.pem")]];
	const { toolResults, stderr } = await runPi(project, { args: ["--tools", "read"], script });
	assert.match(stderr, /the guard is on.*"guardToolLists": false/);
	assert.deepEqual(
		toolResults.map(({ text }) => /guard R3/.test(text)),
		[true, true],
	);
});

test("a truncated search keeps no copy of a secret, and a right guess looks like a wrong one", {
	skip: withoutRg,
}, async () => {
	const long = `KEY=${SECRET}${"x".repeat(400)}\n`;
	const project = scratch({ ".env": long.repeat(60), "a.txt": `KEY=${"y".repeat(400)}\n`.repeat(100) });
	const grep = (pattern) => call("grep", { pattern, limit: 1000 });
	const script = [[grep("KEY"), grep("KEY=s3"), grep("KEY=s4")]];
	const { toolResults, stdout } = await runPi(project, { args: PLAN, script });
	assert.match(toolResults[0].text, /a\.txt:1: KEY=y[\s\S]*50.0KB limit reached/);
	assert.equal(toolResults[1].text, toolResults[2].text);
	assert.ok(!stdout.includes(SECRET));
});

test("a result that cannot be filtered is withheld", async () => {
	const session = { policy: () => Promise.reject(new Error("no policy")) };
	const event = { input: {}, content: [{ type: "text", text: LINE }], details: { truncation: { content: LINE } } };
	const result = await hideSecretMatches(session, event, {});
	assert.match(result.content[0].text, /withheld.*no policy/);
	assert.deepEqual([result.details, result.isError], [{}, true]);
});

test("a mode with write but no edit changes only plan files", async () => {
	const project = scratch({ "~/.pi/agent/agents/notes.md": modeFile("name: notes\ntools: read, write") });
	mkdirSync(project.path(".pi/plans"), { recursive: true });
	symlinkSync("../../README.md", project.path(".pi/plans/link.md"));
	const paths = [".pi/plans/a.md", "~/.pi/agent/plans/b.md", "README.md", ".pi/plans/../x.md", ".pi/plans/link.md"];
	const script = [paths.map((path) => call("write", { path, content: "x" }))];
	await runPi(project, { args: ["--start-mode", "notes"], script });
	assert.deepEqual(paths.map(project.exists), [true, true, false, false, false]);
});

test("other tools run only if listed or read-only, in nested and deferred calls too", async () => {
	const tools = {
		listed: { exposure: "deferred" },
		lookup: { exposure: "deferred", annotations: { readOnlyHint: true } },
		deploy: { exposure: "deferred" },
		direct: {},
	};
	const project = scratch({
		".env": LINE,
		"~/tools.mjs": toolsExtension(tools),
		"~/.pi/agent/agents/look.md": modeFile("name: look\ntools: read, codemode, listed"),
	});
	const nested = ["listed({})", "lookup({})", "deploy({})", "direct({})", 'read({ path: ".env" })'];
	const script = [nested.map((code) => call("codemode", { code: `return await tools.${code}` }))];
	const extensions = [ROOT, project.path("~/tools.mjs")];
	const { toolResults, requests } = await runPi(project, { args: ["--start-mode", "look"], extensions, script });
	assert.deepEqual(
		Object.keys(tools).filter((name) => project.exists(`~/${name}`)),
		["listed", "lookup"],
	);
	assert.match(toolResults[2].text, /guard R2/);
	assert.match(toolResults[4].text, /guard R3/);
	assert.ok(!JSON.stringify(requests).includes(SECRET));
});

test("a `subagent` tool that is not pi-subagents' cannot be used from plan", async () => {
	const project = scratch({ "~/tools.mjs": toolsExtension({ subagent: {} }) });
	const extensions = [ROOT, project.path("~/tools.mjs")];
	const { toolResults } = await runPi(project, { args: PLAN, extensions, script: [call("subagent", {})] });
	assert.match(toolResults[0].text, /guard R1/);
	assert.ok(!project.exists("~/subagent"));
});

test("a read-only tool is refused a secret, whatever it calls its path", async () => {
	const project = scratch({
		".env": LINE,
		"~/tools.mjs": toolsExtension({ peek: { annotations: { readOnlyHint: true } } }),
	});
	const inputs = [
		{ file_path: ".env" },
		{ paths: ["a", ".env"] },
		{ uri: `file://${project.path(".env")}` },
		{ query: ".env" },
	];
	const extensions = [ROOT, project.path("~/tools.mjs")];
	const { toolResults } = await runPi(project, {
		args: PLAN,
		extensions,
		script: [inputs.map((it) => call("peek", it))],
	});
	assert.deepEqual(
		toolResults.map(({ text }) => /guard R3|peek ran/.exec(text)?.[0]),
		["guard R3", "guard R3", "guard R3", "peek ran"],
	);
});

for (const args of [PLAN, ["--tools", "read,grep,find,ls,git_inspect"]]) {
	test(`pi ${args.join(" ")} gets no tracked secret out of git_inspect`, async () => {
		const project = scratch({ ".env": LINE, "api/.env": LINE, "app.js": "the app\n" });
		project.git("add", ".");
		project.git("commit", "-m", "Start");
		project.write(".env", `${LINE}MORE=${SECRET}\n`);
		const before = treeOf(project);
		const inputs = [
			{ subcommand: "blame", path: "app.js" },
			...[".env", "@.env", "api/../.env", "api/.env", ".e*", ":(top).env"].map((path) => ({
				subcommand: "blame",
				path,
			})),
			...["HEAD", "HEAD:.env", project.git("rev-parse", "HEAD:.env").trim()].map((ref) => ({
				subcommand: "show",
				ref,
			})),
			{ subcommand: "diff" },
			{ subcommand: "log", path: ".env" },
		];
		const { toolResults, requests } = await runPi(project, {
			args,
			script: [inputs.map((it) => call("git_inspect", it))],
		});
		assert.match(toolResults[0].text, /the app/);
		assert.match(toolResults[1].text, /guard R3/);
		assert.ok(!JSON.stringify(requests).includes(SECRET));
		assert.deepEqual(treeOf(project), before);
	});
}
