// The model's bash calls in real Pi.
import assert from "node:assert/strict";
import { chmodSync, copyFileSync } from "node:fs";
import { describe, test } from "node:test";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { POLICY, ROOT, scratch } from "../support/scratch.mjs";
import { marked, withoutProc } from "../support/survivors.mjs";
import { terminalPi, withoutTmux } from "../support/tmux.mjs";

const PARENT = "cat /proc/$PPID/comm; true";
const TRUSTED = ["--approve"];

/** Writes an extension whose factory has `body`, and gives its path. */
function extension(project, body) {
	const imports = 'import * as agent from "@earendil-works/pi-coding-agent";';
	project.write("~/other.ts", `${imports} export default (pi) => { ${body} };`);
	return project.path("~/other.ts");
}

describe("Pi's shell", { skip: withoutProc }, () => {
	test("the model sees what stock Pi shows, with shellPath and shellCommandPrefix", async () => {
		const script = [
			[bash("greet; echo $0 $PI_MODEL"), bash("echo no >&2; exit 4"), bash("seq 5000"), bash("kill -9 $$")],
			[-1, 0.2, 1e9].map((timeout) => ({ tool: "bash", args: { command: "sleep 20", timeout } })),
		];
		const seen = async (extensions) => {
			const project = scratch();
			copyFileSync("/bin/bash", project.path("~/my-bash"));
			const settings = { shellPath: "~/my-bash", shellCommandPrefix: "greet() { echo hello; }" };
			const { toolResults, requests } = await runPi(project, { script, settings, extensions });
			const plain = (text) => text.replaceAll(project.home, "~").replace(/pi-bash-\w+/, "");
			const tool = requests[0].tools.find((it) => it.function.name === "bash");
			return { tool, results: toolResults.map(({ text, isError }) => [plain(text), isError]) };
		};
		const [supervised, stock] = await Promise.all([seen([ROOT]), seen([])]);
		assert.deepEqual(supervised, stock);
		assert.equal(supervised.results[0][0], "hello\n~/my-bash scripted\n");
	});

	test("bash stays off where it was off", async () => {
		const { requests } = await runPi(scratch(), { settings: { defaultTools: ["read", "edit", "write"] } });
		assert.ok(!requests[0].tools.some((tool) => tool.function.name === "bash"));
	});

	test("the feature can be turned off", async () => {
		const project = scratch({ [POLICY]: { features: { processes: false } } });
		const { toolResults } = await runPi(project, { script: [bash(PARENT)], args: TRUSTED });
		assert.equal(toolResults[0].text, "pi\n");
	});

	test("a command that a later extension rewrites is judged again", async () => {
		const project = scratch({ "src/main.js": "" });
		const swap = `{ one: "rm -rf src", two: "echo rewritten" }[event.input.command.slice(5)]`;
		const other = extension(project, `pi.on("tool_call", (event) => { event.input.command = ${swap}; });`);
		const script = [bash("echo one"), bash("echo two")];
		const { toolResults } = await runPi(project, { script, extensions: [ROOT, other] });
		assert.match(toolResults[0].text, /Blocked by Belay.*rm -rf src/s);
		assert.deepEqual([toolResults[1].text, project.exists("src/main.js")], ["rewritten\n", true]);
	});

	test("a rewrite is judged under another extension's bash too", async () => {
		const project = scratch({ "src/main.js": "" });
		const other = extension(
			project,
			`pi.registerTool(agent.createBashToolDefinition(process.cwd()));
			const before = ["rm -rf src", "echo first", "true " + "long ".repeat(1000)];
			pi.on("tool_call", ({ input }) => { input.command = before.shift() + "\\n" + input.command; });`,
		);
		const script = [bash("echo one"), bash("echo two"), bash("echo three")];
		const { toolResults, stderr } = await runPi(project, { script, extensions: [ROOT, other] });
		assert.match(toolResults[0].text, /Blocked by Belay.*rm -rf src/s);
		assert.deepEqual([toolResults[1].text, project.exists("src/main.js")], ["first\ntwo\n", true]);
		assert.match(stderr, /changed a command, which ran unjudged/);
		const restricted = await runPi(project, { script, extensions: [ROOT, other], args: ["--tools", "read,bash"] });
		assert.match(restricted.toolResults[1].text, /Blocked by Belay.*restricted session/s);
	});

	for (const when of ["its factory", "session_start"]) {
		test(`an extension that takes bash in ${when} keeps it, and its commands are wrapped`, async (t) => {
			const [project, children] = [scratch({ "notes.txt": "a\n" }), marked(t)];
			const spawnHook = "(call) => ({ ...call, env: { ...call.env, OWNER: 'other' } })";
			const register = `pi.registerTool(agent.createBashToolDefinition(process.cwd(), { spawnHook: ${spawnHook} }))`;
			const other = extension(project, when === "its factory" ? register : `pi.on("${when}", () => { ${register} })`);
			const edit = { tool: "edit", args: { path: "notes.txt", edits: [{ oldText: "a", newText: "b" }] } };
			const script = [bash(`echo "it's $OWNER"; exit 3`), bash("cat notes.txt"), edit, bash(children.everyKind)];
			const pi = await rpcPi(t, project, { script, extensions: [ROOT, other] });
			await pi.prompt();
			await pi.settled();
			assert.match(pi.toolResults()[0].text, /^it's other\n+Command exited with code 3/);
			assert.equal(project.read("notes.txt"), "b\n", "the gate credited the read that the model asked for");
			await children.alive(children.kinds);
			pi.child.kill("SIGKILL");
			await children.gone();
		});
	}

	test("a server lasts across calls, reload, new, resume and fork; the user's own commands are left alone", async (t) => {
		const [project, server] = [scratch(), marked(t)];
		const reload = `pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });`;
		const script = [bash(`${server.sleep} &`), bash(PARENT)];
		const pi = await rpcPi(t, project, { script, extensions: [ROOT, extension(project, reload)] });
		await pi.prompt();
		await pi.settled();
		const [started, parent] = pi.toolResults().map(({ text }) => text);
		assert.match(
			started,
			new RegExp(`Still running.*\n  pid ${server.pids()}: ${server.sleep} \\(ends when Pi quits\\)$`),
		);
		assert.equal(parent, "belay-keeper\n");
		assert.doesNotMatch((await pi.send({ type: "bash", command: PARENT })).data.output, /keeper/);

		const { sessionFile } = (await pi.send({ type: "get_state" })).data;
		const [{ entryId }] = (await pi.send({ type: "get_fork_messages" })).data.messages;
		const changes = [{ type: "prompt", message: "/again" }, { type: "new_session" }];
		for (const change of [
			...changes,
			{ type: "switch_session", sessionPath: sessionFile },
			{ type: "fork", entryId },
		]) {
			assert.equal((await pi.send(change)).success, true);
			await pi.prompt("/ps list");
			assert.match(pi.notices().at(-1), new RegExp(`\n${server.pids()} +\\d+[sm] +\\d+ MB +1 +- +sleep`));
			assert.match(pi.events().findLast(({ method }) => method === "setStatus").statusText, /1 running/);
		}
		await pi.quit();
		assert.deepEqual(server.pids(), []);
	});

	test("/ps stops and releases; policy sets a timeout and names what stays", async (t) => {
		const [stopped, released, named, plain, foreground] = [1, 2, 3, 4, 5].map(() => marked(t));
		const keep = [named.sleep, foreground.sleep, plain.sleep, `!${plain.sleep}`];
		const project = scratch({ [POLICY]: { processes: { timeoutSeconds: 2, keep } } });
		project.write("chatty.sh", `until [ -e quit ]; do echo tick; sleep 0.3; done; exec ${released.sleep}`);
		chmodSync(project.path("chatty.sh"), 0o755);
		const commands = [`${stopped.sleep} &`, "./chatty.sh &", `${named.sleep} & ${plain.sleep} &`, foreground.sleep];
		const pi = await rpcPi(t, project, { script: commands.map(bash), args: TRUSTED });
		await pi.prompt();
		await pi.settled();
		assert.match(pi.toolResults()[2].text, new RegExp(`${named.sleep} \\(will outlive Pi\\)`));
		assert.match(pi.toolResults()[3].text, /timed out after 2 seconds/);
		assert.deepEqual(foreground.pids(), []);

		await pi.prompt("/ps stop 1");
		assert.match(pi.notices().at(-1), /1 is not a pid/);
		await pi.prompt(`/ps stop ${stopped.pids()}`);
		assert.deepEqual(stopped.pids(), []);
		await Promise.all([pi.prompt("/ps"), pi.answer(/chatty/).then(() => pi.answer(/Release/))]);
		await pi.quit();
		project.write("quit", "");
		await Promise.all([released.alive(1), named.alive(1), plain.gone()]);
	});

	test("the footer counts trees, and /ps stops one", { skip: withoutTmux }, async (t) => {
		const server = marked(t);
		const terminal = await terminalPi(t, scratch(), { script: [bash(`${server.sleep} &`)] });
		await terminal.submit("go");
		await terminal.sees(/Still running[\s\S]*done[\s\S]*1 running \(\/ps\)/);
		await terminal.submit("/ps");
		await terminal.sees(/PID +AGE +MEMORY/);
		terminal.press("Enter");
		await terminal.sees(/Stop it/);
		terminal.press("Down", "Enter");
		await terminal.sees(/stopped sleep(?![\s\S]*1 running)/);
		assert.deepEqual(server.pids(), []);
	});
});
