// The gate in real Pi with a person to ask.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { POLICY, scratch } from "../support/scratch.mjs";
import { terminalPi, withoutTmux } from "../support/tmux.mjs";

const FILES = { "src/app.js": "app\n", "docs/index.md": "docs\n" };

/** A project whose `origin` is a bare repository beside it. */
function withRemote() {
	const project = scratch(FILES);
	project.git("init", "-q", "--bare", project.path("~/origin.git"));
	project.git("remote", "add", "origin", project.path("~/origin.git"));
	project.git("commit", "-q", "--allow-empty", "-m", "start");
	return project;
}

test("over RPC: cancelling is no, a note reaches the model, and yes once is once", async (t) => {
	const project = scratch(FILES);
	const script = ["echo é; rm -r src", "rm -r src docs", "rm -r src", "rm -r src"].map(bash);
	const pi = await rpcPi(t, project, { script });
	await pi.prompt();
	const dialog = await pi.answer();
	assert.match(dialog.title, /echo é; »rm -r src«[\s\S]*deletes src and everything under it/);
	assert.deepEqual(dialog.options, [
		"Yes, once",
		"Yes, for this session",
		"Yes, always in this project",
		"No, with a note to the model",
		"No, and stop",
	]);
	await pi.answer(/^No/);
	assert.ok(project.exists("src"));
	await pi.answer("keep the docs");
	await pi.answer(/once/);
	await pi.answer();
	await pi.settled();
	assert.deepEqual(
		pi.toolResults().map((result) => result.isError),
		[true, true, false, true],
	);
	assert.match(pi.toolResults()[1].text, /The user said no[\s\S]*keep the docs/);
	assert.ok(!project.exists("src") && project.exists("docs"));
});

test("yes to a push for the session covers that push, and not a forced one", async (t) => {
	const project = withRemote();
	const script = ["git push origin main", "git push -q -u origin main 2>&1", "git push -f origin main"].map(bash);
	const pi = await rpcPi(t, project, { script });
	await pi.prompt();
	await pi.answer(/session/);
	assert.match((await pi.answer()).title, /»git push -f origin main«/);
	await pi.settled();
	assert.deepEqual(
		pi.toolResults().map((result) => result.isError),
		[false, false, true],
	);
	assert.match(project.git("ls-remote", "origin"), /refs\/heads\/main/);
	assert.ok((await runPi(project, { script: script.slice(0, 1) })).toolResults[0].isError);
});

test("always outlives the session, is kept outside the repository, and can be revoked", async (t) => {
	const project = withRemote();
	const script = [bash("git push origin main")];
	const isBlocked = async () => (await runPi(project, { script })).toolResults[0].isError;
	const pi = await rpcPi(t, project, { script });
	await pi.prompt();
	await pi.answer(/always/);
	await pi.settled();
	assert.ok(project.exists("~/.pi/agent/belay/consent.json") && !project.exists(".pi"));
	assert.equal(await isBlocked(), false);

	project.write(`~/${POLICY}`, {
		commandPolicy: { install: "ask", netwrok: "ask" },
		preset: "default",
		processes: { keep: ["shopd"] },
	});
	await pi.prompt("/belay all");
	assert.match(pi.notices().at(-1), /processes\.graceMs +1000 +built-in default/);
	await pi.prompt("/belay");
	assert.match(pi.notices().at(-1), /^Belay\n +On +gate, checkpoints[\s\S]*\nProblems\n.*netwrok[\s\S]*\/undo/);
	assert.match(
		pi.notices().at(-1),
		/from the defaults\n +commandPolicy\.install +ask +~.*\.json:3\n +processes\.keep +adds \["shopd"\] .*\n\n/,
	);
	assert.doesNotMatch(pi.notices().at(-1), /\nRules\n/);
	assert.match(pi.notices().at(-1), /1\. +always +git push origin main[\s\S]*approved +bash git push origin main/);
	await Promise.all([pi.prompt("/belay revoke"), pi.answer(/git push/)]);
	assert.equal(await isBlocked(), true);
});

test("no, and stop ends the run without asking the model again", async (t) => {
	const project = scratch(FILES);
	const pi = await rpcPi(t, project, { script: [[bash("rm -r src"), bash("rm -r docs")], bash("touch after")] });
	await pi.prompt();
	await pi.answer(/stop/);
	await pi.settled();
	assert.deepEqual(["src", "docs", "after"].map(project.exists), [true, true, false]);
	assert.deepEqual([pi.dialogs().length, pi.model.requests.length], [1, 1]);
	await pi.prompt();
	await pi.settled();
	assert.match(JSON.stringify(pi.model.requests[1]), /The user said no to this bash call.*rm -r src/);
});

test("an abort closes the prompt, and the call does not run", async (t) => {
	const project = scratch(FILES);
	const pi = await rpcPi(t, project, { script: [bash("rm -r src")] });
	await pi.prompt();
	await pi.until(() => pi.dialogs().length === 1);
	await pi.send({ type: "abort" });
	await pi.settled();
	assert.ok(project.exists("src"));
});

test("a command cannot redraw its prompt, and a long one is cut around the marked part", async (t) => {
	const command = `echo '\x1b[2J\u202e'\n${"echo filler\n".repeat(500)}rm -r src\n${"echo filler\n".repeat(500)}`;
	const pi = await rpcPi(t, scratch(FILES), { script: [bash(command)] });
	await pi.prompt();
	const { title } = await pi.answer();
	assert.match(title, /echo '\\u\{1b\}\[2J\\u\{202e\}'[\s\S]*not shown[\s\S]*»rm -r src«/);
	assert.ok(title.split("\n").length < 24);
});

test("trust is offered in the call's own prompt, and holds from then on", async (t) => {
	const project = scratch({ ...FILES, [POLICY]: { commandPolicy: { destructive: "allow" } } });
	const pi = await rpcPi(t, project, { script: [bash("rm -r src"), bash("rm -r docs")] });
	await pi.prompt();
	await pi.answer(/^Trust/);
	await pi.settled();
	assert.equal(pi.dialogs().length, 1);
	assert.ok(!project.exists("src") && !project.exists("docs"));
});

test("refusing to trust a policy that would lift a block is asked once", async (t) => {
	const project = scratch({ [POLICY]: { filePolicy: { redirect: "allow" } } });
	const script = [bash("echo 1 > a"), bash("echo 2 > b"), { text: "done" }, bash("echo 3 > c")];
	const pi = await rpcPi(t, project, { script });
	await pi.prompt();
	await pi.answer(/^No/);
	await pi.settled();
	await pi.prompt("/belay trust");
	await pi.prompt();
	await pi.settled();
	assert.equal(pi.dialogs().length, 1);
	assert.deepEqual(["a", "b", "c"].map(project.exists), [false, false, true]);
});

test("in a terminal: Escape is no, and Enter is yes once", { skip: withoutTmux }, async (t) => {
	const project = scratch(FILES);
	const script = [bash("ls && rm -r docs"), bash("ls && rm -r src"), { text: "All finished." }];
	const terminal = await terminalPi(t, project, { script });
	await terminal.submit("tidy up");
	await terminal.sees(/ls && »rm -r docs«[\s\S]*Yes, always in this project/);
	terminal.press("Escape");
	await terminal.sees(/ls && »rm -r src«/);
	terminal.press("Enter");
	await terminal.sees(/All finished/);
	assert.ok(project.exists("docs") && !project.exists("src"));
	await terminal.submit("/belay");
	await terminal.sees(/This session: 1 declined, 1 approved/);
});
