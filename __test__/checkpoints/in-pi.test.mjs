// Undo in real Pi, and from the shell afterwards.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { test } from "node:test";
import { kept, packed, stateOf, storeOf, storesOf, summary } from "../support/checkpoints.mjs";
import { belay } from "../support/cli.mjs";
import { delegate, family, SUBAGENTS } from "../support/family.mjs";
import { bash, textOf } from "../support/model.mjs";
import { call, PLAN } from "../support/modes.mjs";
import { launch, runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { eventually, POLICY, ROOT, scratch } from "../support/scratch.mjs";
import { terminalPi, withoutTmux } from "../support/tmux.mjs";
import { DONE, read, reportsOf, write } from "../support/verify.mjs";

const CLEAN = bash("sh clean.sh");
const NO_LOOP = { [`~/${POLICY}`]: { verifyPolicy: { maxRounds: 0 } } };

async function shop(files) {
	const project = await packed(
		scratch({ ...NO_LOOP, ".gitignore": ".env\n", "clean.sh": "rm .env notes.md\n", "a.js": "1\n", ...files }),
	);
	project.write(".env", "KEY=hush\n");
	project.write("notes.md", "my notes\n");
	return project;
}

test("the report names what a script deleted, and the shell's commands list it, show it and take it back", async () => {
	const project = await shop();
	const start = stateOf(project.cwd);
	const refused = `git push --force origin ${"long-".repeat(40)}name`;
	const { stderr } = await runPi(project, {
		print: true,
		prompt: "Tidy up",
		script: [CLEAN, bash(refused), write("b.js", "2\n")],
	});
	assert.match(stderr, /Changed too +\.env \(deleted\)[\s\S]*Undo +belay undo 1 takes it back; belay diff 1 shows it/);

	const { stdout: log } = await belay(project, ["log"]);
	assert.match(
		log,
		/^1 .* Tidy up\n +ran +bash sh clean\.sh\n +ran +write b\.js\n +deleted +\.env \(ignored\)\n +added +b\.js\n +deleted +notes\.md\n/,
	);
	assert.ok(log.includes(refused));
	const { stdout: diff } = await belay(project, ["diff"]);
	assert.match(diff, /Secret files a\/\.env[\s\S]*^-my notes$/m);
	assert.doesNotMatch(diff, /hush/);

	const unasked = await belay(project, ["undo"]);
	assert.deepEqual([unasked.status, project.exists(".env")], [1, false]);
	assert.match(unasked.stderr, /bring back +\.env[\s\S]*add --yes/);
	const one = await belay(project, ["undo", "--yes", "--json", "--cwd", project.path("filler"), "../.env"], {
		cwd: project.home,
	});
	assert.deepEqual(summary(JSON.parse(one.stdout).files), ["added .env"]);
	project.write("b.js", "mine");
	const rest = await belay(project, ["undo", "--yes"]);
	assert.equal(rest.status, 2);
	assert.match(rest.stdout, /left +b\.js: it has changed since\n.*belay undo 1 --force/);
	assert.equal((await belay(project, ["undo", "1", "--force", "--yes"])).status, 0);
	assert.deepEqual(stateOf(project.cwd), start);
	await belay(project, ["redo", "--yes"]);
	assert.equal(project.read("b.js"), "mine");
});

test("/undo asks, goes further back each time, and the model, the ledger and read-before-edit follow", async (t) => {
	const project = await shop({ "package.json": { scripts: { test: "true" } } });
	const edit = call("edit", { path: "a.js", edits: [{ oldText: "1", newText: "3" }] });
	const pi = await rpcPi(t, project, { script: [read("a.js"), write("a.js", "2\n"), DONE, CLEAN, DONE, edit] });
	for (const prompt of ["first", "second"]) await pi.prompt(prompt).then(pi.settled);
	const undo = async (line, reply) => (await Promise.all([pi.answer(reply), pi.prompt(line)]))[0];

	assert.match((await undo("/undo", false)).message, /bring back +\.env\n +bring back +notes\.md/);
	assert.equal(project.exists(".env"), false);
	assert.match((await undo("/undo", true)).title, /Undo prompt 2 \(second\)/);
	assert.match((await undo("/undo", true)).title, /Undo prompt 1 \(first\)/);
	assert.deepEqual([".env", "a.js"].map(project.read), ["KEY=hush\n", "1\n"]);

	await pi.prompt("third").then(pi.settled);
	const told = pi.model.requests.at(-1).messages.map(({ content }) => textOf(content));
	assert.equal(
		told.filter((text) => /used undo or redo[\s\S]*restored: .*\.env[\s\S]*restored: .*a\.js/.test(text)).length,
		1,
	);
	assert.match(pi.toolResults().at(-1).text, /has not been read/);
	assert.deepEqual(reportsOf(pi.events()).at(-1).changed, []);
	await pi.prompt("/redo --yes");
	assert.equal(project.read("a.js"), "2\n");
	await pi.prompt("/changes 1");
	assert.match(pi.notices().at(-1), /^-1\n\+2$/m);
});

test("an edit that the user makes while a prompt is open is not the batch's", async (t) => {
	const project = await shop();
	const pi = await rpcPi(t, project, { script: [[CLEAN, bash("git push")]] });
	await pi.prompt();
	await pi.until(() => pi.dialogs().length > 0);
	project.write("a.js", "mine");
	await pi.answer();
	await pi.settled();
	assert.deepEqual(summary((await (await kept(project)).list())[0].files), ["deleted .env", "deleted notes.md"]);
});

test("after kill -9 in mid-call, a new Pi without a UI brings the files back, and a resumed one tells the model", async () => {
	const project = await shop({ "clean.sh": "rm .env notes.md; echo 2 > a.js; touch ../started; sleep 60\n" });
	const { child, exited } = await launch(project, ["-p"], { script: [CLEAN], args: ["--", "go"] });
	await eventually(() => project.exists("~/started"));
	child.kill("SIGKILL");
	await exited;
	const { stderr } = await runPi(project, { print: true, prompt: "/undo", args: ["--no-session"] });
	assert.match(stderr, /left +a\.js: Pi died in mid-call/);
	assert.deepEqual([".env", "notes.md", "a.js"].map(project.read), ["KEY=hush\n", "my notes\n", "2\n"]);
	const { requests } = await runPi(project, { args: ["--continue"] });
	assert.match(JSON.stringify(requests[0].messages), /restored: [^ ]*notes\.md/);
});

test("what subagents change, in the foreground or later in the background, belongs to their parent's prompt", async () => {
	const project = await shop();
	const start = stateOf(project.cwd);
	const { seen, options } = family({
		parent: [
			delegate("delegate", "foreground"),
			delegate("delegate", "background", { async: true }),
			() => eventually(() => seen.background.isDone && DONE),
		],
		foreground: [write("fore.txt", "1"), write("fore.txt", "2")],
		background: [CLEAN, write("fore.txt.bak", "3")],
	});
	await runPi(project, { ...options, extensions: [], settings: { packages: [ROOT, SUBAGENTS] } });
	const store = await kept(project);
	assert.equal((await store.list()).length, 1);
	assert.deepEqual((await store.undo()).left, []);
	assert.deepEqual(stateOf(project.cwd), start);
});

test("reading costs nothing, the feature can be turned off, and a damaged store gives one notice", async () => {
	const project = await shop();
	await runPi(project, { script: [read("a.js"), bash("ls; git status")] });
	assert.equal(project.exists("~/.pi/agent/belay/checkpoints"), false);
	project.write("~/off.json", { features: { checkpoints: false } });
	await runPi(project, { script: [write("b.js", "")], args: ["--belay-policy", "../off.json"] });
	assert.equal(project.exists("~/.pi/agent/belay/checkpoints"), false);

	project.write("~/.pi/agent/belay/checkpoints", "not a folder");
	const { stderr, events } = await runPi(project, { script: [write("c.js", ""), CLEAN] });
	assert.equal(stderr.match(/A checkpoint could not be saved/g).length, 1);
	assert.deepEqual(
		[project.exists("c.js"), project.exists(".env"), reportsOf(events).at(-1).undo],
		[true, false, undefined],
	);
});

test("the model cannot change the store or undo unasked, and a restricted mode cannot read it", async () => {
	const project = await shop();
	const undoing = [
		"belay undo --yes",
		"npx pi-belay redo --yes",
		`echo > ${storesOf(project)}/x`,
		`rm -r ${storesOf(project)}`,
	];
	const { toolResults } = await runPi(project, { script: [CLEAN, undoing.map(bash)] });
	for (const { text } of toolResults.slice(1)) assert.match(text, /^Blocked by Belay/);
	project.write("~/blob", "KEY=hush\n");
	const id = project.git("hash-object", "../blob").trim();
	const copy = `${storeOf(project)}/objects/${id.slice(0, 2)}/${id}`;
	assert.equal(readFileSync(copy, "utf8"), "KEY=hush\n");
	for (const args of [PLAN, ["--start-mode", "review"]]) {
		const script = [
			[read(copy), call("grep", { pattern: "KEY", path: "~/.pi" }), bash(`grep -r KEY ~/.pi/agent/belay`)],
		];
		const { requests } = await runPi(project, { script, args });
		assert.doesNotMatch(JSON.stringify(requests), /hush/);
	}
});

test("no list of paths is added to the session by a checkpoint", async (t) => {
	const project = await shop({ [`~/${POLICY}`]: { features: { verify: false } } });
	const pi = await rpcPi(t, project, { script: [bash("mkdir many; cd many; seq 3000 | xargs touch")] });
	await pi.prompt().then(pi.settled);
	assert.equal((await (await kept(project)).list())[0].files.length, 3001);
	assert.ok(statSync((await pi.send({ type: "get_state" })).data.sessionFile).size < 20_000);
});

test("/fork offers to bring the files to that point", async (t) => {
	const project = await shop();
	const pi = await rpcPi(t, project, { script: [write("b.js", ""), DONE, CLEAN] });
	for (const prompt of ["first", "second"]) await pi.prompt(prompt).then(pi.settled);
	const { messages } = (await pi.send({ type: "get_fork_messages" })).data;
	await Promise.all([pi.send({ type: "fork", entryId: messages[1].entryId }), pi.answer(/^Yes/)]);
	assert.deepEqual([".env", "notes.md", "b.js"].map(project.exists), [true, true, true]);
});

test("in the terminal, /undo and /tree bring back what a script deleted, and /tree goes forward again", {
	skip: withoutTmux,
}, async (t) => {
	const project = await shop();
	const start = stateOf(project.cwd);
	const pi = await terminalPi(t, project, { script: [CLEAN, { text: "All tidy" }] });
	await pi.submit("Tidy up");
	await pi.sees(/Undo +\/undo 1 takes it back/);
	await pi.submit("/undo 1");
	await pi.sees(/Undo prompt 1 \(Tidy up\)\?[\s\S]*bring back +\.env/);
	pi.press("Enter");
	await pi.sees(/Changed 2 files\. \/redo reverses this/);
	assert.deepEqual(stateOf(project.cwd), start);
	await pi.submit("/redo --yes");
	await eventually(() => !project.exists("notes.md"));

	const visit = async (search, action) => {
		await pi.submit("/tree");
		await pi.sees(/Session Tree/);
		pi.type(search);
		await pi.sees(new RegExp(`search: ${search}`, "i"));
		pi.press("Enter");
		await pi.sees(/No summary/);
		pi.press("Enter");
		await pi.sees(new RegExp(`different at that point[\\s\\S]*${action} +\\.env`));
		pi.press("Enter");
	};
	await visit("user tidy", "bring back");
	await pi.sees(/the files are as they were at that point/);
	assert.deepEqual(stateOf(project.cwd), start);
	pi.press("C-u");
	await visit("assistant tidy", "remove");
	await eventually(() => !project.exists(".env"));
});
