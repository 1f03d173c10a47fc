// What becomes of a background server's later output, and what /ps shows of it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { test } from "node:test";
import { Processes } from "../../dist/extension/host/processes.js";
import { fromLsof, listeningPorts } from "../../dist/extension/processes/ports.js";
import { bash } from "../support/model.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { eventually, scratch } from "../support/scratch.mjs";
import { marked, withoutProc } from "../support/survivors.mjs";

const options = { skip: withoutProc };
const SERVER = `
const fs = require("node:fs");
const server = require("node:http").createServer(({ url }, response) => {
	if (url === "/crash") throw "out of tea";
	if (url === "/flood") for (let line = 0; line < 5000; line++) console.log(String(line).padEnd(999, "."));
	process.stdout.write("\\x1b[32mhalf\\rGET " + url + "\\x1b[0m\\b\\n", () => response.end());
});
server.listen(0, "127.0.0.1", () => fs.writeFileSync("../port", String(server.address().port)));`;

const logOf = ({ text }) => /further output goes to (.*)/.exec(text)[1];
const logsIn = (project) => readdirSync(project.path("~/tmp")).filter((name) => name.endsWith(".log"));

test(
	"a server's log is private and bounded, outlasts a crash and a new session, and goes with Pi",
	options,
	async (t) => {
		const deadPid = spawnSync("true").pid;
		const project = scratch({ "server.cjs": SERVER, [`~/tmp/belay-${deadPid}-0123abcd.log`]: "left by a kill" });
		const script = [bash("echo plain"), bash("node server.cjs &"), { text: "Up." }, () => bash(`tail -n 1 ${log}`)];
		const pi = await rpcPi(t, project, { script });
		await pi.prompt();
		await pi.settled();
		const log = logOf(pi.toolResults()[1]);
		assert.deepEqual([statSync(log).mode & 0o777, logsIn(project).length], [0o600, 1]);
		const port = await eventually(() => project.exists("~/port") && project.read("~/port"));
		const get = (path) => fetch(`http://127.0.0.1:${port}${path}`);

		// The server must not have to wait for a Pi that is suspended.
		pi.child.kill("SIGSTOP");
		await get("/flood").finally(() => pi.child.kill("SIGCONT"));
		await eventually(() => readFileSync(log, "utf8").includes("GET /flood"));
		assert.ok(statSync(log).size <= 2 ** 20);
		const [cut, ...lines] = readFileSync(log, "utf8").split("\n").slice(0, -2);
		assert.equal(cut, "[Earlier output was dropped]");
		assert.ok(lines.length > 250);
		assert.deepEqual(
			lines,
			lines.map((_, index) => String(5000 - lines.length + index).padEnd(999, ".")),
		);

		await pi.prompt();
		await pi.settled();
		assert.match(pi.toolResults()[2].text, /GET \/flood/);
		await pi.prompt("/ps list");
		const end = `\n  │ 4999\\.{155}…\n  │ GET /flood\\\\u\\{8\\}\n  └ ${log}$`;
		assert.match(pi.notices().at(-1), new RegExp(`PORTS +COMMAND\n.* ${port} +node server.cjs &\n.*${end}`));
		const [, picked] = await Promise.all([pi.prompt("/ps"), pi.answer(/server/).then(() => pi.answer(/Leave/))]);
		assert.match(picked.title, new RegExp(`^node server.cjs &(\n.*){10}${end}`));

		await assert.rejects(get("/crash"));
		await pi.until(() => pi.events().findLast(({ method }) => method === "setStatus").statusText === undefined);
		assert.match(readFileSync(log, "utf8"), /out of tea/);
		await pi.send({ type: "new_session" });
		await pi.prompt("/ps");
		assert.match(pi.notices().at(-1), /nothing is running.*\n\nEnded: node server.cjs &\n {2}│ [\s\S]*Node\.js v/);
		await pi.quit();
		assert.deepEqual(logsIn(project), []);
	},
);

test(
	"a sandboxed command can read a log; kill -9 of Pi leaves none, and a released program can still write",
	options,
	async (t) => {
		const [project, plain, released] = [scratch(), marked(t), marked(t)];
		const chatty = `(until [ -e gone ]; do echo tick; sleep 0.2; done; seq 200000 && exec ${released.sleep}) &`;
		const read = bash('until grep -qs tick "$TMPDIR"/belay-*.log; do sleep 0.1; done');
		const script = [bash(chatty), bash(`${plain.sleep} &`), read];
		const pi = await rpcPi(t, project, { script, args: ["--belay-sandbox"] });
		await pi.prompt();
		await pi.settled();
		assert.equal(pi.toolResults()[2].isError, false);
		const logs = pi.toolResults().slice(0, 2).map(logOf);
		assert.deepEqual(logs.map(existsSync), [true, true]);
		await Promise.all([pi.prompt("/ps"), pi.answer(/until/).then(() => pi.answer(/Release/))]);
		pi.child.kill("SIGKILL");
		await eventually(() => logsIn(project).length === 0);
		project.write("gone", "");
		await Promise.all([released.alive(1), plain.gone()]);
	},
);

test("listening ports are found through /proc, and through lsof as on macOS", options, async (t) => {
	const servers = [createServer().listen(0, "127.0.0.1"), createServer().listen(0, "localhost")];
	await Promise.all(servers.map((server) => once(server, "listening")));
	t.after(() => servers.map((server) => server.close()));
	const ports = servers.map((server) => server.address().port).sort((one, other) => one - other);
	assert.deepEqual(await listeningPorts([process.pid], new Processes()), ports);
	assert.deepEqual(await listeningPorts([spawnSync("true").pid], new Processes()), []);
	if (spawnSync("lsof", ["-v"]).error) return t.skip("lsof is not installed");
	assert.deepEqual(new Set(await fromLsof([process.pid], new Processes())), new Set(ports));
});
