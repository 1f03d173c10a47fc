// However a run ends, nothing outlives it and its changes can be undone.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { test } from "node:test";
import { bash } from "../support/model.mjs";
import { eventually } from "../support/scratch.mjs";
import { marked, withoutProc } from "../support/survivors.mjs";
import { withoutTmux } from "../support/tmux.mjs";
import { committed, DONE } from "../support/verify.mjs";
import { BROKEN, MEND, prepareRun, startRun, TRUSTING } from "./support.mjs";

const skip = withoutProc;
/** An extension that tells which process Pi is. */
const PID = `import { writeFileSync } from "node:fs";
export default () => writeFileSync(process.env.HOME + "/pid", String(process.pid));`;

test("SIGTERM during Belay's own check ends it and the model's leftovers, with the report", { skip }, async (t) => {
	const { sleep, alive, pids } = marked(t);
	const project = committed({ ...BROKEN, "slow.sh": `setsid ${sleep} &\n${sleep}\n` });
	const script = [...MEND, bash(`setsid ${sleep} >/dev/null 2>&1 &`), DONE];
	const run = await startRun(project, ["go", "--json", "--no-sandbox", "--check", "sh slow.sh"], { script });
	await alive(3);
	run.child.kill("SIGTERM");
	const { status, json, requests } = await run.ended;
	assert.deepEqual([status, json.stoppedBy, json.report.unverified], [3, "interrupt", ["sum.js"]]);
	assert.deepEqual([pids(), requests.length, json.next.undo], [[], script.length, "belay undo 1"]);
});

test("if Pi is killed, the report still has the changes and the waiting call", { skip }, async (t) => {
	const { sleep, alive, pids } = marked(t);
	const project = committed({ ...BROKEN, "~/pid.js": PID });
	const script = [...MEND, bash("git push --force"), bash(sleep)];
	const run = await startRun(project, ["go", ...TRUSTING, "--", "-e", project.path("~/pid.js")], { script });
	await alive(1);
	process.kill(Number(project.read("~/pid")), "SIGKILL");
	const { status, stdout } = await run.ended;
	assert.deepEqual([status, pids()], [1, []]);
	assert.match(stdout, /Pi was ended by SIGKILL[\s\S]*sum\.js[\s\S]*Waiting +git push --force[\s\S]*belay undo 1/);
});

test("if the command is killed, Pi and all that it started go too", { skip }, async (t) => {
	const { sleep, alive, gone } = marked(t);
	const project = committed({ ...BROKEN, "~/pid.js": PID });
	const args = ["go", ...TRUSTING, "--", "-e", project.path("~/pid.js")];
	const run = await startRun(project, args, { script: [bash(`setsid ${sleep} & ${sleep}`)] });
	await alive(2);
	run.child.kill("SIGKILL");
	await Promise.all([run.ended, gone()]);
	await eventually(() => spawnSync("ps", ["-p", project.read("~/pid")]).status !== 0);
});

test("a terminal shows the current call and the time, and Ctrl-C gives the report", {
	skip: withoutTmux,
}, async (t) => {
	const project = committed(BROKEN);
	const { model, env } = await prepareRun(project, { script: [...MEND, bash(`sleep 100 # ${"宽".repeat(90)}`)] });
	const server = ["-u", "-f", "/dev/null", "-S", project.path("~/tmux.sock")];
	const tmux = (...args) => execFileSync("tmux", [...server, ...args], { env: { ...env, LANG: "C.UTF-8" } }).toString();
	const line = `trap : INT; belay run go ${TRUSTING.join(" ")}; echo "exit $?"; read _`;
	tmux("new-session", "-d", "-x", "80", "-y", "40", "-c", project.cwd, "sh", "-c", line);
	t.after(() => {
		spawnSync("tmux", [...server, "kill-server"]);
		model.close();
	});
	const screen = () => tmux("capture-pane", "-p");
	const sees = (pattern) => eventually(() => [screen()].find((text) => pattern.test(text)), screen);
	const live = /^ +\d+:\d\d {2}\(\d+:(?!00)\d\d\) bash sleep 100/m;
	assert.equal((await sees(live)).match(/\(\d+:\d\d\) /g).length, 1);
	tmux("send-keys", "C-c");
	const last = await sees(/exit \d/);
	assert.match(last, /Not verified: it was interrupted[\s\S]*sum\.js +\+1 -1[\s\S]*belay undo 1[\s\S]*exit 3/);
	assert.doesNotMatch(last, live);
});
