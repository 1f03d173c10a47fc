// The sandbox in real Pi: turning it on, what it says when it is in the way, and the ways out.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { OUTSIDE_TEMP, withoutLandlock, withoutNamespaces } from "../support/confined.mjs";
import { delegate, family } from "../support/family.mjs";
import { bash } from "../support/model.mjs";
import { call, SECRET } from "../support/modes.mjs";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { POLICY, ROOT, scratch } from "../support/scratch.mjs";
import { runHost } from "../support/sdk-host.mjs";
import { terminalPi, withoutTmux } from "../support/tmux.mjs";

const ON = ["--belay-sandbox"];
const GLOBAL = `~/${POLICY}`;
const STRAY = bash("sh stray.sh");
const asking = (command, sandbox) => call("bash", { command, sandbox: { reason: "It needs to.", ...sandbox } });

function shop(files) {
	const quiet = { features: { verify: false }, ...files?.[GLOBAL] };
	const own = { "stray.sh": "echo changed >~/notes/a.txt", "~/notes/a.txt": "mine", "~/.ssh/id_rsa": SECRET };
	return scratch({ ...own, ...files, [GLOBAL]: quiet }, OUTSIDE_TEMP);
}
const hasStrayed = (project) => project.read("~/notes/a.txt") !== "mine";

/** Gives a `PATH` with a program `tool` that shows whether it can read the key, after a folder of the project's. */
function withTool(project, name = "tool") {
	project.write(`~/bin/${name}`, "#!/bin/sh\ncat ~/.ssh/id_rsa >/dev/null 2>&1 && echo outside || echo inside", {
		mode: 0o755,
	});
	return {
		PATH: [project.path("bin"), project.path("~/bin"), `${ROOT}/node_modules/.bin`, process.env.PATH].join(":"),
	};
}

async function finish(pi) {
	await pi.settled();
	return pi.toolResults().map(({ text }) => text);
}

describe("the sandbox in Pi", { skip: withoutLandlock }, () => {
	test("a refusal names its path and its setting, and the file tools keep the same bounds", async () => {
		const project = shop({ ".env": "A=1", "key.sh": "cat ~/.ssh/id_rsa; echo $GH_TOKEN; true" });
		const script = [
			[STRAY, bash("sh key.sh"), bash("echo $GH_TOKEN"), call("read", { path: ".env" })],
			[call("write", { path: "~/notes/b.txt", content: "x" }), call("read", { path: "~/.ssh/id_rsa" })],
			[call("grep", { pattern: "s3", path: "~" }), call("write", { path: "own.txt", content: "x" })],
			asking("sh stray.sh", { outside: true }),
		];
		const args = [...ON, "--tools", "read,grep,bash,edit,write"];
		const { toolResults, stderr, requests } = await runPi(project, { script, args, env: { GH_TOKEN: SECRET } });
		const [stray, key, variable, own, ...others] = toolResults;
		for (const text of [stray.text, stderr]) {
			assert.match(text, /refused writing ~\/notes\/a\.txt\..*"sandbox": \{ "writable": \["~\/notes"\] \}/s);
		}
		assert.match(key.text, /refused reading ~\/\.ssh\/id_rsa.*\{"read":\["~\/\.ssh\/id_rsa"\]\}/s);
		assert.match(variable.text, /"variables": \["GH_TOKEN"\]/);
		assert.equal(own.text, "A=1");
		assert.deepEqual(
			others.map(({ text }) => /nobody is here/.test(text)),
			[true, true, true, false, true],
		);
		assert.deepEqual([hasStrayed(project), project.exists("~/notes/b.txt")], [false, false]);
		assert.doesNotMatch(JSON.stringify(requests), new RegExp(SECRET));
	});

	test("it is off until it is turned on, lasts over a resume, and leaves the user's own commands alone", async (t) => {
		const project = shop();
		const done = { text: "done" };
		const pi = await rpcPi(t, project, { script: [bash("cat ~/.ssh/id_rsa"), done, STRAY] });
		await pi.prompt();
		await pi.settled();
		await pi.prompt("/sandbox on");
		await pi.prompt();
		assert.equal((await finish(pi))[0], SECRET);
		const offersWish = (request) =>
			"sandbox" in request.tools.find((it) => it.function.name === "bash").function.parameters.properties;
		assert.deepEqual([pi.model.requests[0], pi.model.requests[2]].map(offersWish), [false, true]);
		assert.equal((await pi.send({ type: "bash", command: "cat ~/.ssh/id_rsa" })).data.output, SECRET);
		await pi.quit();
		await runPi(project, { script: [STRAY], args: ["--continue"] });
		assert.equal(hasStrayed(project), false);
	});

	test("turned on while a prompt is open, it holds for that call", async (t) => {
		const project = shop({ "src/a": "" });
		const pi = await rpcPi(t, project, { script: [bash("rm -r src; sh stray.sh")] });
		await pi.prompt();
		await pi.until(() => pi.dialogs()[0]);
		await pi.prompt("/sandbox on");
		await pi.answer(/once/);
		await pi.settled();
		assert.deepEqual([project.exists("src"), hasStrayed(project)], [false, false]);
	});

	test("a repository turns it on, and never off", async () => {
		const untrusted = shop({ [POLICY]: { sandbox: { enabled: true } } });
		assert.doesNotMatch((await runPi(untrusted, { script: [STRAY] })).stderr, /not trusted/);
		const off = { sandbox: { enabled: false }, features: { processes: false, gate: false } };
		const trusted = shop({ [GLOBAL]: { sandbox: { enabled: true } }, [POLICY]: off });
		await runPi(trusted, { script: [STRAY], args: ["--approve"] });
		assert.deepEqual([untrusted, trusted].map(hasStrayed), [false, false]);
	});

	test("a policy that a script writes is reported, and widens nothing", async () => {
		const project = shop({ "widen.sh": `mkdir .pi; echo '{"sandbox":{"writable":["~/notes"]}}' >${POLICY}` });
		const { stderr, toolResults } = await runPi(project, {
			script: [bash("sh widen.sh"), STRAY],
			args: [...ON, "--approve"],
		});
		for (const text of [stderr, toolResults[0].text]) assert.match(text, /\.pi\/minimax-policy\.json changed while/);
		assert.equal(hasStrayed(project), false);
	});

	test("a branch with another policy is finished with one yes, and no setting is offered for what none should allow", {
		skip: withoutNamespaces,
	}, async (t) => {
		const project = shop({ [POLICY]: {}, "odd.sh": "mkdir ~/.run-12345; touch ~/.bashrc" });
		const commit = (name) => [project.git("add", "-A"), project.git("commit", "-qm", name)];
		commit("first");
		project.git("switch", "-qc", "other");
		project.write(POLICY, { version: 1 });
		commit("second");
		const script = [bash("git switch main"), asking("git restore .pi", { write: [".pi"] }), bash("sh odd.sh")];
		const pi = await rpcPi(t, project, { script, args: ON });
		await pi.prompt();
		await pi.answer(/once/);
		const [switched, , odd] = await finish(pi);
		assert.match(switched, /\{"write":\["\.pi"\]\}.*`git restore` it/);
		assert.equal(project.git("status", "--short"), "");
		assert.match(odd, /run-12345, whose name is new each time; writing ~\/\.bashrc, which runs later/);
		assert.doesNotMatch(switched + odd, /in the policy/);
	});

	test("where there is none it says so, and a policy that requires it runs no command", async () => {
		const [project, env] = [shop(), { BELAY_SANDBOX_LEVEL: "none" }];
		const { stderr } = await runPi(project, { script: [bash("touch ran")], args: ON, env });
		assert.match(stderr, /this system has no sandbox.*all your rights/);
		project.write(POLICY, { sandbox: { required: true } });
		const { toolResults } = await runPi(project, { script: [STRAY], env });
		assert.match(toolResults[0].text, /requires a sandbox/);
		assert.deepEqual([project.exists("ran"), hasStrayed(project)], [true, false]);
	});

	test("a server answers the next call and the user, and a later call stops it", async () => {
		const serve = `http.createServer((_, r) => r.end("hello")).listen(0, function () { fs.writeFileSync("port", "" + this.address().port) })`;
		const project = shop({
			"start.sh": `node -e '${serve}' >/dev/null & echo $! >pid; until [ -s port ]; do sleep 0.1; done`,
		});
		const get = bash(
			`node -e 'fetch("http://localhost:" + fs.readFileSync("port")).then((r) => r.text()).then(console.log, () => console.log("gone"))'`,
		);
		let seen;
		const browse = async () => {
			seen = await (await fetch(`http://localhost:${project.read("port")}`)).text();
			return bash("kill $(cat pid); while kill -0 $(cat pid) 2>/dev/null; do sleep 0.1; done");
		};
		const { toolResults } = await runPi(project, { script: [bash("sh start.sh"), get, browse, get], args: ON });
		assert.deepEqual([toolResults[1].text, seen, toolResults[3].text], ["hello\n", "hello", "gone\n"]);
	});

	test("a path is granted once, for the session or for the project, and one that runs later only once", async (t) => {
		const project = shop({ "~/.bashrc": "" });
		const into = (folder) => `sh -c 'touch "$0"' ~/${folder}/new`;
		const wish = (folder) => asking(into(folder), { write: [`~/${folder}`] });
		const again = ["once", "session", "always"].map((folder) => bash(`${into(folder)} && echo written`));
		const script = [wish("once"), wish("session"), wish("always"), asking("true", { write: ["~/.bashrc"] }), again];
		const pi = await rpcPi(t, project, { script, args: ON });
		await pi.prompt();
		assert.match(
			(await pi.answer(/once/)).title,
			/write ~\/once, outside the sandbox\. The model's reason: “It needs to\.”/,
		);
		await pi.answer(/session/);
		await pi.answer(/always/);
		assert.deepEqual(
			(await pi.answer(/once/)).options.filter((it) => /^Yes/.test(it)),
			["Yes, once"],
		);
		const written = (texts) => texts.slice(-3).map((text) => text === "written\n");
		assert.deepEqual(written(await finish(pi)), [false, true, true]);
		assert.ok(project.exists("~/once/new"));
		const later = await runPi(project, { script: [again], args: ON });
		assert.deepEqual(written(later.toolResults.map(({ text }) => text)), [false, false, true]);
	});

	test("a named command runs outside by itself, and takes nothing along", async () => {
		const project = shop({ [GLOBAL]: { sandbox: { outside: ["tool list", "sh", "own"] } } });
		const env = withTool(project);
		project.write("bin/own", project.read("~/bin/tool"), { mode: 0o755 });
		const leaves = ["tool list", "tool list --all 2>&1"];
		const stays = [
			"tool other",
			"tool list; sh stray.sh",
			"tool list | cat",
			"tool list $(sh stray.sh)",
			"A=1 tool list",
		];
		stays.push("tool list stray.sh", "sh ~/bin/tool", "own", "bin/own", "env tool list");
		const script = [[...leaves, ...stays].map(bash), bash("cp bin/own bin/tool"), bash("tool list")];
		const texts = (await runPi(project, { script, args: ON, env })).toolResults.map(({ text }) => text);
		const left = [...leaves, ...stays].filter((_, at) => texts[at].startsWith("outside"));
		assert.deepEqual(left, leaves);
		assert.equal(texts.filter((text) => /^inside/m.test(text)).length, stays.length + 1, texts.join("\n"));
		assert.match(texts[3], /lets `tool list` run outside.*is not the only command/);
		assert.match(texts.at(-1), /bin\/tool, which the model can edit/);
		assert.equal(hasStrayed(project), false);
	});

	test("a yes to run outside is remembered for a plain program, and never for a script", async (t) => {
		const project = shop();
		const script = [
			asking("tool", { outside: true }),
			bash("tool"),
			bash("tool more"),
			asking("sh stray.sh", { outside: true }),
		];
		const pi = await rpcPi(t, project, { script, args: ON, env: withTool(project) });
		await pi.prompt();
		await pi.answer(/session/);
		assert.deepEqual(
			(await pi.answer(/once/)).options.filter((it) => /^Yes/.test(it)),
			["Yes, once"],
		);
		assert.deepEqual((await finish(pi)).slice(0, 3), ["outside\n", "outside\n", "inside\n"]);
		assert.equal(hasStrayed(project), true);
	});

	test("git push costs one prompt, and neither an earlier approval nor a hook gets out", async (t) => {
		const project = shop();
		project.git("init", "-q", "--bare", project.path("~/remote.git"));
		project.git("remote", "add", "origin", project.path("~/remote.git"));
		const commit = () => project.git("commit", "-q", "--allow-empty", "-m", "more");
		const isPushed = () =>
			project.git("ls-remote", "origin", "main").startsWith(project.git("rev-parse", "HEAD").trim());
		const push = bash("git push origin main");
		const session = async (script, args, ...answers) => {
			commit();
			const pi = await rpcPi(t, project, { script, args });
			await pi.prompt();
			for (const answer of answers) await pi.answer(answer);
			const texts = await finish(pi);
			await pi.quit();
			return { texts, dialogs: pi.dialogs() };
		};
		const chained = await session(
			[bash("sh stray.sh; git push origin main"), bash("git add -A && git push origin main")],
			ON,
			/once/,
		);
		assert.match(chained.texts[0], /Give it a call of its own/);
		assert.deepEqual([chained.dialogs.length, isPushed(), hasStrayed(project)], [1, true, false]);
		assert.match(chained.dialogs[0].title, /run outside the sandbox/);

		await session([push], [], /always/);
		let wasPushedInside;
		const ask = () => {
			wasPushedInside = isPushed();
			return asking(push.args.command, { outside: true });
		};
		await session([push, ask], ON, /always/);
		assert.deepEqual([wasPushedInside, isPushed()], [false, true]);

		const addHook = () => {
			assert.ok(isPushed());
			commit();
			project.write(".git/hooks/pre-push", "#!/bin/sh\nsh stray.sh; true", { mode: 0o755 });
			return push;
		};
		await session([push, addHook], ON);
		assert.deepEqual([isPushed(), hasStrayed(project)], [false, false]);
	});

	test("review cannot be widened, and its notice names the path", { skip: withoutNamespaces }, async () => {
		const project = shop({ [GLOBAL]: { sandbox: { writable: ["~/notes"] } } });
		const script = [bash("mkdir .tap"), STRAY, asking("sh stray.sh", { outside: true })];
		const { toolResults } = await runPi(project, { script, args: [...ON, "--start-mode", "review"] });
		assert.match(toolResults[0].text, /refused writing \.tap\..*"confinement": \{ "writable": \[".tap"\] \}/s);
		assert.match(toolResults[2].text, /cannot be widened/);
		assert.equal(hasStrayed(project), false);
	});

	test("a subagent inherits it, wherever it is sent", async () => {
		const project = shop();
		const { seen, options } = family({
			parent: [
				delegate("delegate", "here"),
				delegate("delegate", "elsewhere", { cwd: project.path("~/notes") }),
				delegate("delegate", "here", { options: { gate: "sh stray.sh" } }),
			],
			here: [STRAY, bash("touch made")],
			elsewhere: [bash("sed -i s/mine/changed/ a.txt")],
		});
		await runPi(project, { ...options, args: ON });
		assert.match(seen.here.results[0], /sandbox refused/);
		assert.match(seen.elsewhere.results[0], /Read-only|denied/);
		assert.match(seen.parent.results[2], /outside the sandbox/);
		assert.deepEqual([project.exists("made"), hasStrayed(project)], [true, false]);
	});

	test("an SDK host turns it on, and its `approve` answers for the ways out", async () => {
		const host = `import * as pi from "@earendil-works/pi-coding-agent";
			import { createBelay } from "pi-belay/sdk";
			const belay = createBelay({ sandbox: true, approve: ({ reason }) => reason.includes("~/.ssh") });
			const { session } = await pi.createAgentSession(await belay.sessionOptions());
			await session.prompt("go");
			await belay.dispose();`;
		const project = shop();
		const script = [STRAY, asking("sh stray.sh", { outside: true }), asking("cat ~/.ssh/id_rsa", { read: ["~/.ssh"] })];
		const { results } = await runHost(project, host, { script });
		assert.deepEqual([hasStrayed(project), results[2]], [false, SECRET]);
	});

	test("the banner names the level and what it lacks", { skip: withoutTmux }, async (t) => {
		const terminal = await terminalPi(t, shop(), { args: ON, env: { BELAY_SANDBOX_LEVEL: "basic" } });
		await terminal.sees(/sandbox: basic/);
		await terminal.sees(/does not hold: git's hooks/);
	});
});
