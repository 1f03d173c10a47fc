// Verification with a person there: /verify, Escape, tree navigation, and what the model is told.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash, textOf } from "../support/model.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { eventually, POLICY } from "../support/scratch.mjs";
import { terminalPi, withoutTmux } from "../support/tmux.mjs";
import { committed, DONE, RIGHT, read, reportsOf, SHOP, verifiedPi, WRONG, write } from "../support/verify.mjs";

const edit = (content) => [read("sum.js"), write("sum.js", content)];
const SLOW = {
	"slow.js":
		'import fs from "node:fs";\nfs.writeFileSync("../pid", `${process.pid}`);\nconsole.log("still testing");\nsetInterval(() => {}, 1000);\n',
	"package.json": { type: "module", scripts: { test: "node slow.js" } },
};

async function assertEnded(project) {
	const isAlive = () => {
		try {
			return process.kill(Number(project.read("~/pid")), 0);
		} catch {
			return false;
		}
	};
	await eventually(() => !isAlive());
}

test("/verify asks before it runs an untrusted project's code, and reports without the model", async (t) => {
	const project = committed({ ...SHOP, "sum.js": WRONG });
	const pi = await rpcPi(t, project, {});
	const declined = pi.prompt("/verify");
	assert.match((await pi.answer(false)).message, /npm test/);
	await declined;
	assert.deepEqual(reportsOf(pi.events()), []);
	await Promise.all([pi.prompt("/verify"), pi.answer(true)]);
	const [{ checks }] = await pi.until(() => reportsOf(pi.events()).length > 0 && reportsOf(pi.events()));
	assert.deepEqual([checks[0].command, checks[0].outcome, pi.model.requests.length], ["npm test", "failed", 0]);
});

test("/verify cancel ends the check's processes", async (t) => {
	const project = committed(SLOW);
	const pi = await rpcPi(t, project, { args: ["--approve"] });
	const running = pi.prompt("/verify");
	await eventually(() => project.exists("~/pid"));
	await Promise.all([pi.prompt("/verify cancel"), running]);
	await pi.until(() => reportsOf(pi.events()).length > 0);
	assert.equal(reportsOf(pi.events())[0].checks[0].outcome, "unknown");
	await assertEnded(project);
});

test("tree navigation and a fork rebuild the ledger of their branch", async (t) => {
	const mover = `export default (pi) => pi.registerCommand("to", { handler: (id, ctx) => ctx.navigateTree(id) });`;
	const project = committed({
		...SHOP,
		"~/mover.js": mover,
		// Checkpoints would ask whether to move the files too.
		"~/.pi/minimax-policy.json": { verifyPolicy: { maxRounds: 0 }, features: { checkpoints: false } },
	});
	const script = [write("one.js", ""), DONE, write("two.js", ""), DONE, write("three.js", ""), DONE];
	const pi = await rpcPi(t, project, { script, args: ["-e", project.path("~/mover.js")] });
	for (const prompt of ["first", "second", "third"]) {
		await pi.prompt(prompt);
		await pi.settled();
	}
	const unverified = async () => {
		const count = reportsOf(pi.events()).length;
		await pi.prompt("/verify status");
		return (await pi.until(() => reportsOf(pi.events())[count])).unverified;
	};
	assert.deepEqual(await unverified(), ["one.js", "three.js", "two.js"]);
	const { messages } = (await pi.send({ type: "get_fork_messages" })).data;
	await pi.prompt(`/to ${messages[2].entryId}`);
	assert.deepEqual(await unverified(), ["one.js", "two.js"]);
	await pi.send({ type: "fork", entryId: messages[1].entryId });
	assert.deepEqual(await unverified(), ["one.js"]);
});

test("in the terminal, Escape stops a round and a check, and the report shows", { skip: withoutTmux }, async (t) => {
	const project = committed({ ...SHOP, ...SLOW });
	const script = [...edit(RIGHT), DONE, () => new Promise(() => {})];
	const terminal = await terminalPi(t, project, { script, args: ["--approve"] });
	await terminal.submit("swap the operands");
	await terminal.sees(/Belay: not verified yet.*\s+No check has passed since you changed sum\.js/);
	await eventually(() => terminal.model.requests.length === 4);
	terminal.press("Escape");
	await terminal.sees(/Belay: unverified, after 1 round\s+Changed +sum\.js\s+Unverified +sum\.js: not checked/);
	await terminal.submit("/verify");
	const progress = await terminal.sees(/Verifying 1\/1: `npm test`.*\s+still testing/);
	terminal.press("Escape");
	const screen = await terminal.sees(/No result +`npm test`: It did not finish/);
	if (process.env.SHOW_SCREEN) t.diagnostic(progress + screen);
	await assertEnded(project);
	assert.equal(terminal.model.requests.length, 4);
});

test("the system prompt stays the same while skills are routed in messages", async () => {
	const skill = (name, description) => [
		`~/.pi/agent/skills/${name}/SKILL.md`,
		`---\nname: ${name}\ndescription: ${description}\n---\n`,
	];
	const skills = Object.fromEntries([
		skill("pdf-tools", "Extract text from PDF files"),
		skill("charts", "Draw charts"),
	]);
	const scripts = { test: "true", lint: "true" };
	const script = [read("package.json"), write("package.json", JSON.stringify({ scripts })), bash("npm test"), DONE];
	const { requests } = await verifiedPi(committed({ ...SHOP, ...skills }), script, {
		prompt: ["add a script", "extract the text of this PDF"],
	});
	const systems = requests.map(({ messages }) =>
		JSON.stringify(messages.filter(({ role }) => /system|developer/.test(role))),
	);
	assert.equal(new Set(systems).size, 1);
	assert.match(systems[0], /Checks: `npm test`\./);
	const said = ({ messages }) => messages.map(({ content }) => textOf(content)).join("\n");
	assert.deepEqual(said(requests.at(-1)).match(/The skill \S+/g), ["The skill pdf-tools"]);
	assert.doesNotMatch(said(requests.at(-1)), /belay: verified|Changed +package/i);
});

test("workflow keys advise the model or are reported, and drift can stop the loop", async () => {
	const workflow = { requireDiagnosisBeforeEdit: true, stopOnPopupError: true, stopOnTaskDrift: true };
	const policy = {
		workflow,
		extensionPolicy: { preferInstalledExtensions: true },
		verifyPolicy: { profileGuidance: true },
	};
	const script = [write(".github/workflows/ci.yml", "on: push\n")];
	const run = await verifiedPi(committed({ ...SHOP, [POLICY]: policy }), script, { prompt: "fix the crash in sum" });
	assert.match(
		textOf(run.requests[0].messages[0].content),
		/Find the cause[\s\S]*lock file[\s\S]*Prefer what is installed.*\/belay/,
	);
	assert.match(run.stderr, /workflow\.stopOnPopupError is not supported/);
	assert.match(run.toolResults[0].text, /outside the task.*Stop here/);
	assert.deepEqual(
		[run.report.drift, run.rounds],
		[[".github/workflows/ci.yml (deployment, in a task about fix)"], []],
	);
});

test("a restricted mode gets no round, and runs no check", async (t) => {
	const restrict = async () => {
		await pi.prompt("/mode plan");
		return DONE;
	};
	const pi = await rpcPi(t, committed(SHOP), { script: [...edit(RIGHT), restrict], args: ["--approve"] });
	await pi.prompt();
	await pi.settled();
	assert.deepEqual([pi.model.requests.length, reportsOf(pi.events())[0].status], [3, "unverified"]);
	await pi.prompt("/verify");
	await pi.until(() => pi.notices().some((notice) => /none runs in a restricted mode/.test(notice)));
});

test("with the feature off there is no prompt text, round or report", async (t) => {
	const project = committed({ ...SHOP, "~/.pi/minimax-policy.json": { features: { verify: false } } });
	const pi = await rpcPi(t, project, { script: edit(RIGHT) });
	await pi.prompt();
	await pi.settled();
	assert.deepEqual([pi.model.requests.length, reportsOf(pi.events())], [3, []]);
	assert.doesNotMatch(JSON.stringify(pi.model.requests), /<belay>/);
});

test("a hidden status is recovered under Pi's own bash tool too", async () => {
	const project = committed({ ...SHOP, [POLICY]: { features: { processes: false } } });
	const { report } = await verifiedPi(project, [...edit(WRONG), bash("npm test | tail -1")]);
	assert.equal(report.status, "failing");
});
