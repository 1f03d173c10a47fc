// What must hold on every system. It needs only Node and git, and starts no shell but Pi's own.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { Tree } from "../../dist/extension/host/tree.js";
import { readBounded, run, supervisionLevel } from "../../index.js";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { judged } from "../support/policy.mjs";
import { eventually, POLICY, ROOT, scratch, underWine } from "../support/scratch.mjs";

const node = (code, ...args) => ({ program: process.execPath, args: ["-e", code, "--", ...args] });

function isAlive(pid) {
	try {
		return process.kill(pid, 0);
	} catch {
		return false;
	}
}

/** A command with a detached child, which writes down its pid. Whatever is left of it ends with the test `t`. */
function withChild(t, { exits = false } = {}) {
	// macOS's keeper has to see the child while its parent lives.
	const leave = `setInterval(() => require("fs").existsSync("pid") && setTimeout(process.exit, 1000), 50)`;
	const project = scratch({
		"start.cjs": `require("child_process").spawn(process.execPath, ["child.cjs"], { detached: true, stdio: "ignore" });
			${exits ? leave : ""}`,
		"child.cjs": `const fs = require("fs");
			fs.writeFileSync("new", String(process.pid)); fs.renameSync("new", "pid"); setTimeout(() => {}, 3e5)`,
	});
	const pid = () => Number(project.read("pid"));
	t.after(() => project.exists("pid") && isAlive(pid()) && process.kill(pid(), "SIGKILL"));
	return {
		project,
		options: { program: process.execPath, args: ["start.cjs"], cwd: project.cwd },
		started: () => eventually(() => project.exists("pid") && pid()),
		gone: () => eventually(() => !isAlive(pid())),
	};
}

test("the API judges commands", async () => {
	const { action, verdict, path } = await judged({ "src/a.js": "a", "package.json": {}, "node_modules/a/a.js": "a" });
	const expected = { "rm -r src": "ask", "git push --force": "ask", "echo a > src/b.js": "block" };
	for (const [command, wanted] of Object.entries({ ...expected, "ls src": "allow", "rm -rf node_modules": "allow" })) {
		assert.equal(await action(command), wanted, command);
	}
	assert.deepEqual((await verdict("touch src/b.js")).writes, [path("src/b.js")]);
});

test("a bounded read stays beneath its folder", async () => {
	const { cwd } = scratch({ "docs/a.md": "text", "private.md": "no" });
	const read = (path) => readBounded({ root: join(cwd, "docs"), path });
	assert.equal(await read("a.md"), "text");
	for (const path of ["../private.md", "..\\private.md", join(cwd, "private.md"), "a.md::$DATA"]) {
		await assert.rejects(read(path), { code: /escaping|malformed/ }, path);
	}
});

test("the CLI reads a policy with Windows's line ends, and gives its verdict as the exit code", () => {
	const { cwd, home } = scratch({ "src/a": "", [POLICY]: '\ufeff{\r\n"commandPolicy": {"deploy": "block"}\r\n}\r\n' });
	const options = { cwd, env: { ...process.env, HOME: home, USERPROFILE: home } };
	const check = (command) => spawnSync(process.execPath, [join(ROOT, "dist/cli/belay.js"), "check", command], options);
	assert.deepEqual(
		["ls", "rm -r src", "git push"].map((command) => check(command).status),
		[0, 2, 3],
	);
});

test("run carries arguments, input, the environment, both outputs and the exit code", async () => {
	// qemu-user has no subreapers.
	assert.match(supervisionLevel, { linux: /^(subreaper|group)$/, darwin: /^group$/, win32: /^job$/ }[process.platform]);
	const args = ["a b", 'a "b"', "end\\", "", "%PATH% $HOME", "é✓"];
	const code = `console.error(JSON.stringify([process.argv.slice(1), process.env.WORD]));
		process.stdin.pipe(process.stdout); process.exitCode = 7`;
	const stdin = "line ✓\n".repeat(100_000);
	const { exitCode, stdout, stderr } = await run({ ...node(code, ...args), stdin, env: { ...process.env, WORD: "é" } });
	assert.deepEqual([exitCode, JSON.parse(stderr), stdout === stdin], [7, [args, "é"], true]);
});

test("run finds a script by its bare name, as npm installs one", async () => {
	const project = scratch({ "bin/hello.cmd": "@echo %1\r\n" });
	project.write("bin/hello", '#!/bin/sh\necho "$1"\n', { mode: 0o755 });
	const { stdout } = await run({ program: "hello", args: ["there"], env: { PATH: project.path("bin") } });
	assert.equal(stdout.trim(), "there");
});

const emulated = process.platform === "linux" && supervisionLevel === "group";

test("run names a missing program or directory", {
	skip: emulated && "qemu-user hides why a start failed",
}, async () => {
	await assert.rejects(run({ program: "no-such-program" }), /not found: no-such-program/);
	await assert.rejects(run({ ...node(""), cwd: scratch().path("gone") }), /does not exist: .*gone/);
});

test("a timeout ends the command", async () => {
	assert.equal((await run({ ...node("setTimeout(() => {}, 3e5)"), timeoutMs: 500 })).timedOut, true);
});

test("an abort ends a detached child", async (t) => {
	const [family, abort] = [withChild(t), new AbortController()];
	const running = run({ ...family.options, signal: abort.signal });
	await family.started();
	abort.abort();
	await assert.rejects(running, { name: "AbortError" });
	await family.gone();
});

test("what a command leaves behind is listed, and can be ended", async (t) => {
	const family = withChild(t, { exits: true });
	const tree = new Tree({ ...family.options, onOutput: () => true });
	const [pid] = await Promise.all([family.started(), tree.exited]);
	const member = (await tree.members()).find((it) => it.pid === pid);
	// Wine 8 does not tell another process's arguments.
	assert.match(member.command, underWine ? /node/ : /node.* child\.cjs/);
	await tree.end();
	await family.gone();
});

test("killing the owner ends what its command left behind", async (t) => {
	const family = withChild(t, { exits: true });
	const code = `const { run } = await import(process.argv[1]);
		await run(JSON.parse(process.argv[2])); console.log("ran"); setTimeout(() => {}, 3e5)`;
	const args = [
		"--input-type=module",
		"-e",
		code,
		pathToFileURL(join(ROOT, "index.js")),
		JSON.stringify(family.options),
	];
	const owner = spawn(process.execPath, args);
	t.after(() => owner.kill("SIGKILL"));
	await Promise.race([once(owner.stdout, "data"), once(owner, "exit")]);
	assert.ok(isAlive(await family.started()));
	owner.kill("SIGKILL");
	await family.gone();
});

test("real Pi stops a harmful command and a protected write, and makes an ordinary one", async () => {
	const project = scratch({ "src/a.js": "a" });
	const write = (path) => ({ tool: "write", args: { path, content: "b" } });
	const script = [bash("rm -r src"), write(join(".git", "hooks", "pre-commit")), write(join("src", "b.js"))];
	const { toolResults, stderr } = await runPi(project, { script });
	assert.match(toolResults[0]?.text ?? stderr, /deletes src and everything under it/);
	assert.match(toolResults[1].text, /filePolicy\.changeProtected/);
	assert.deepEqual(["src/a.js", ".git/hooks/pre-commit", "src/b.js"].map(project.exists), [true, false, true]);
});

test("real Pi's shell runs an ordinary command, and ends one that runs out of time", async () => {
	const endless = { tool: "bash", args: { command: "while :; do :; done", timeout: 1 } };
	const script = [bash(`for file in *.js; do echo "found $file"; done; exit 3`), endless];
	const { toolResults } = await runPi(scratch({ "a b.js": "" }), { script });
	assert.match(toolResults[0].text, /^found a b\.js$.*code 3/ms);
	assert.match(toolResults[1].text, /timed out/);
});

test("/verify runs the project's check in Pi's shell", async () => {
	const project = scratch({ [`~/${POLICY}`]: { validationCommands: [". ./check"] }, check: "echo checked > proof" });
	const { stdout, stderr } = await runPi(project, { prompt: "/verify", args: ["--approve"] });
	assert.ok(project.exists("proof"), stdout + stderr);
	assert.equal(project.read("proof"), "checked\n");
});

const windows = { skip: process.platform !== "win32" && "Pi has PowerShell only on Windows" };

test("what Pi's PowerShell starts ends with Pi", windows, async (t) => {
	const family = withChild(t, { exits: true });
	const script = [{ tool: "powershell", args: { command: "node start.cjs; 'é' + \"✓\"" } }];
	const { toolResults } = await runPi(family.project, { script, args: ["--tools", "powershell,edit,write"] });
	assert.match(toolResults[0].text, /^é✓\s/);
	await family.started();
	await family.gone();
});

// On Linux, __test__/sandbox runs the same checks at every level.
test("under Seatbelt, the boundary of both profiles holds", { skip: process.platform !== "darwin" }, async () => {
	const { home } = scratch({}, "/var/tmp");
	const env = { PATH: "/usr/bin:/bin", HOME: join(home, "home"), EXPECTED_LEVEL: "seatbelt" };
	const { stdout, stderr } = await run({
		program: process.execPath,
		args: [join(ROOT, "__test__/sandbox/boundary.mjs")],
		env,
	});
	assert.match(stdout, /The boundary holds/, stderr);
});
