import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { openSync, readdirSync } from "node:fs";
import { buffer, text } from "node:stream/consumers";
import { describe, test } from "node:test";
import { setImmediate, setTimeout } from "node:timers/promises";
import { KEEPER } from "../../dist/extension/host/keeper.js";
import { Processes } from "../../dist/extension/host/processes.js";
import { Tree } from "../../dist/extension/host/tree.js";
import { run, supervisionLevel } from "../../index.js";
import { underFilter } from "../support/confined.mjs";
import { eventually, ROOT, scratch } from "../support/scratch.mjs";
import { allPids, LEVEL, marked, procFile, withoutProc } from "../support/survivors.mjs";

const shell = (command, options) => ({ program: "bash", args: ["-c", command], graceMs: 100, ...options });
const sh = (command, options) => run(shell(command, options));
/** Node's arguments for a script that has `run`. */
const script = (body) => ["--input-type=module", "-e", `import { run } from "pi-belay"; ${body}`];
const ownChildren = () => allPids().filter((pid) => procFile(pid, "status").includes(`\nPPid:\t${process.pid}\n`));

describe("run", { skip: withoutProc }, () => {
	test("gives the exit code, both outputs and the level in force", async () => {
		const { cwd } = scratch();
		const result = await sh('cat; pwd; echo "$A $HOME" >/dev/stderr; exit 3', { cwd, stdin: "é\n", env: { A: "a=b" } });
		const ending = { exitCode: 3, signal: null, timedOut: false, truncated: false };
		assert.deepEqual(result, { ...ending, stdout: `é\n${cwd}\n`, stderr: "a=b \n" });
		assert.equal((await sh("kill -SEGV $$")).signal, "SIGSEGV");
		assert.equal(supervisionLevel, LEVEL);
	});

	test("names what is missing or malformed", async () => {
		const project = scratch({ "notes.txt": "" });
		await assert.rejects(run({ program: "no-such-program" }), /program was not found: no-such-program/);
		await assert.rejects(sh("true", { cwd: project.path("gone") }), /directory does not exist: .*gone/);
		await assert.rejects(sh("true", { cwd: project.path("notes.txt") }), /not a directory: .*notes.txt/);
		await assert.rejects(run({ program: project.path("notes.txt") }), /notes.txt.*Permission denied/);
		await assert.rejects(run({ program: "echo", args: "a b" }), /`args`/);
		await assert.rejects(run({ program: "echo", args: ["x".repeat(3e6)] }), /too long/);
		await assert.rejects(sh("true", { timeoutMs: Number.NaN }), /`timeoutMs`/);
		await assert.rejects(sh("true", { env: { A: "\0B=1" } }), /variable A/);
		await assert.rejects(sh("true", { signal: AbortSignal.abort() }), { name: "AbortError" });
	});

	test("caps output, and lets the command finish", async () => {
		const { stdout, stderr, truncated } = await sh("seq 1000000; echo end >&2", { maxOutputBytes: 6 });
		assert.deepEqual([stdout, stderr, truncated], ["1\n2\n3\n", "end\n", true]);
	});

	test("the cap leaves no half character", async () => {
		assert.equal((await sh("printf ééé", { maxOutputBytes: 3 })).stdout, "é");
	});

	test("a script's missing interpreter is named, and so is a carriage return in it", async () => {
		const project = scratch();
		project.write("bin/saved-on-windows", "#!/bin/sh\r\necho hi\r\n", { mode: 0o755 });
		project.write("moved", "#! /gone/python -u\n", { mode: 0o755 });
		const options = { cwd: project.cwd, env: { PATH: project.path("bin") } };
		await assert.rejects(run({ ...options, program: "saved-on-windows" }), /interpreter of saved.*"\/bin\/sh\\r"/);
		await assert.rejects(run({ ...options, program: "./moved" }), /interpreter of \.\/moved.*"\/gone\/python"/);
		await assert.rejects(run({ ...options, program: "moved" }), /program was not found: moved/);
	});

	test("a command that has closed both outputs still gets all of its input", async () => {
		const project = scratch();
		await sh("exec >count 2>&1; sleep 0.1; wc -c", { cwd: project.cwd, stdin: Buffer.alloc(5e6) });
		assert.equal(Number(project.read("count")), 5e6);
	});

	test("input that is never read does no harm", async () => {
		assert.equal((await sh("true", { stdin: Buffer.alloc(5e6) })).exitCode, 0);
	});

	test("a cancelled tree gets SIGTERM first, and is gone when the call rejects", async (t) => {
		const [children, project, cancel] = [marked(t), scratch(), new AbortController()];
		const command = `trap 'echo bye >said; exit' TERM; ${children.everyKind} ${children.sleep} & wait`;
		const running = sh(command, { cwd: project.cwd, signal: cancel.signal, graceMs: 1000 });
		await children.alive(children.kinds + 1);
		cancel.abort(new Error("enough"));
		await assert.rejects(running, /enough/);
		assert.deepEqual([children.pids(), project.read("said")], [[], "bye\n"]);
	});

	test("a timeout ends a tree that keeps forking", async (t) => {
		const children = marked(t);
		const command = `trap '' TERM; while :; do setsid ${children.sleep} & sleep 0.005; done`;
		assert.equal((await sh(command, { timeoutMs: 400 })).timedOut, true);
		assert.deepEqual(children.pids(), []);
	});

	test("without subreapers, as on macOS, a timeout ends what ignores SIGTERM and spares what stays", async (t) => {
		const [stubborn, kept] = [marked(t), marked(t)];
		const command = `setsid ${kept.sleep} & trap '' TERM; ${stubborn.sleep}`;
		const options = JSON.stringify(shell(command, { timeoutMs: 1000, keep: [kept.sleep] }));
		const body = `import { supervisionLevel } from "pi-belay";
			import { Tree } from "./dist/extension/host/tree.js";
			const { signal } = await new Tree({ ...${options}, onOutput: () => true }).exited;
			console.log(supervisionLevel, signal);`;
		const [launcher, filter] = underFilter(scratch(), "no-subreaper");
		const limit = { cwd: ROOT, encoding: "utf8", timeout: 30_000 };
		assert.equal(spawnSync(launcher, [filter, process.execPath, ...script(body)], limit).stdout, "group SIGKILL\n");
		assert.deepEqual([stubborn.pids().length, kept.pids().length], [0, 1]);
	});

	test("signals to its own group, or SIGTERM to its keeper, do not set a tree free", async (t) => {
		const children = marked(t);
		await sh(`setsid ${children.sleep} & kill -TERM $PPID; wait`);
		assert.deepEqual(children.pids(), []);
		assert.equal((await sh("kill -KILL 0")).signal, "SIGKILL");
		await assert.rejects(sh("kill -KILL $PPID"), /keeper was killed/);
	});

	test("a child has three descriptors, default signals and no terminal", () => {
		const probe =
			"ls /proc/$$/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status; cut -d' ' -f6,7 /proc/$$/stat; echo $PPID";
		const stdio = ["ignore", "pipe", "inherit", ...Array(37).fill("ignore"), openSync("/dev/null")];
		const body = `process.stdout.write((await run(${JSON.stringify(shell(probe))})).stdout)`;
		const { stdout } = spawnSync(process.execPath, script(body), { cwd: ROOT, stdio, encoding: "utf8" });
		// It is in the keeper's own session, which has no terminal.
		assert.match(stdout, /^0\n1\n2\nSigBlk:\t0+\nSigIgn:\t\w{8}[08]0{7}\n(\d+) 0\n\1\n$/);
	});

	test("adopted work does not keep Node running, and ends with it", async (t) => {
		const children = marked(t);
		const body = `await run(${JSON.stringify(shell(children.everyKind))}); process.stdin.resume();`;
		const node = spawn(process.execPath, script(body), { cwd: ROOT });
		await children.alive(children.kinds);
		node.stdin.end();
		assert.deepEqual(await once(node, "exit"), [0, null]);
		await children.gone();
	});

	test("2,000 runs with cancels and timeouts leave no zombie and no descriptor", async () => {
		let seed = 1;
		const random = (limit) => {
			seed = (seed * 48271) % 2147483647;
			return seed % limit;
		};
		const endings = new Set();
		const one = () =>
			run({
				...[{ program: "true" }, { program: "echo" }, { program: "sleep", args: ["0.05"] }][random(3)],
				...[{}, { timeoutMs: 1 + random(30) }, { signal: AbortSignal.timeout(random(30)) }][random(3)],
			}).then(
				({ timedOut }) => endings.add(timedOut ? "timeout" : "exit"),
				(error) => endings.add(error.name),
			);
		const descriptors = () => readdirSync("/proc/self/fd").length;
		await run({ program: "true" });
		const before = descriptors();
		let left = 2000;
		const work = async () => {
			while (left-- > 0) await one();
		};
		await Promise.all(Array.from({ length: 50 }, work));
		assert.deepEqual([...endings].sort(), ["TimeoutError", "exit", "timeout"]);
		assert.deepEqual(ownChildren(), []);
		await eventually(() => descriptors() <= before);
	});
});

describe("a session's processes", { skip: withoutProc }, () => {
	test("late output is collected, and a chatty leftover neither holds the call nor dies of SIGPIPE", async () => {
		const [processes, project] = [new Processes(), scratch()];
		const leftover = "until [ -e go ]; do echo tick; sleep 0.01; done; seq 500000 && touch done";
		const { stdout } = await processes.run(shell(`seq 100000; (${leftover}) &`, { cwd: project.cwd }));
		assert.match(stdout, /\n100000\n/);
		project.write("go", "");
		await eventually(() => project.exists("done"));
	});

	test("one session's end leaves another's work running", async (t) => {
		const [one, other] = [1, 2].map(() => ({ processes: new Processes(), children: marked(t) }));
		for (const { processes, children } of [one, other]) {
			await processes.run(shell(children.everyKind));
			await children.alive(children.kinds);
		}
		await one.processes.endAll();
		assert.deepEqual(one.children.pids(), []);
		await other.children.alive(other.children.kinds);
		await other.processes.endAll();
	});

	test("streams are real pipes, and carry every byte in order", async () => {
		const data = randomBytes(20e6);
		const child = await new Processes().spawn(shell("test -p /dev/stdin -a -p /dev/stdout && cat"));
		child.stdin.end(data);
		const hash = (bytes) => createHash("sha1").update(bytes).digest("hex");
		assert.equal(hash(await buffer(child.stdout)), hash(data));
		assert.equal((await child.exited).exitCode, 0);
	});

	test("a reader that waits makes the command wait, and one that leaves lets it finish", async () => {
		const child = await new Processes().spawn(shell("head -c 100000000 /dev/zero; echo finished >&2"));
		await eventually(() => child.stdout.readableLength > 0);
		await setTimeout(300);
		assert.ok(child.stdout.readableLength < 5e6 && child.stderr.readableLength === 0);
		child.stdout.destroy();
		assert.equal(await text(child.stderr), "finished\n");
	});

	test("a flood that outruns its reader leaves the event loop its turns", async () => {
		let pieces = 0;
		const take = () => {
			pieces++;
			Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
			return true;
		};
		const floods = {
			listener: () => new Tree({ program: "yes", onOutput: take }),
			async stream() {
				const child = await new Processes().spawn({ program: "yes" });
				child.stdout.on("data", take);
				return child;
			},
		};
		for (const [name, start] of Object.entries(floods)) {
			const flood = await start();
			let mostInOneTurn = 0;
			for (pieces = 0; pieces < 150; ) {
				const before = pieces;
				await setImmediate();
				mostInOneTurn = Math.max(mostInOneTurn, pieces - before);
			}
			await flood.end();
			assert.ok(mostInOneTurn <= 32, `the ${name} got ${mostInOneTurn} pieces in one turn`);
		}
	});

	test("a write to a command that has gone fails with EPIPE", async () => {
		const child = await new Processes().spawn({ program: "true" });
		await child.exited;
		assert.equal((await new Promise((done) => child.stdin.write("late", done))).code, "EPIPE");
	});

	test("such a write fails at once, since nothing keeps Node running to answer it later", async () => {
		const tree = new Tree({ program: "true", hasStdin: true, onOutput: () => true });
		await tree.exited;
		assert.equal(await Promise.race([tree.write(Buffer.from("late")), "still waiting"]), false);
	});
});

describe("the keeper as a wrapper", { skip: withoutProc }, () => {
	test("passes stdio and the exit code through", () => {
		const wrap = (...args) => spawnSync(KEEPER, args, { input: "in", encoding: "utf8" });
		const { status, stdout, stderr } = wrap("--", "sh", "-c", "cat; echo err >&2; exit 7");
		assert.deepEqual([status, stdout, stderr], [7, "in", "err\n"]);
		assert.equal(wrap("--", "no-such-program").status, 127);
		assert.match(wrap("--help").stderr, /usage/);
	});

	test("ends the tree when its group is killed", async (t) => {
		const children = marked(t);
		const args = ["--", "bash", "-c", `${children.everyKind} wait`];
		const front = spawn(KEEPER, args, { detached: true, stdio: "ignore" });
		await children.alive(children.kinds);
		process.kill(-front.pid, "SIGKILL");
		await children.gone();
	});
});
