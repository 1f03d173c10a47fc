// `belay run` as a user gets it: installed from the packed tarball, outside the checkout, with a Pi that lacks Belay.
// It starts Pi many times, so `npm test` leaves it to CI.
import assert from "node:assert/strict";
import { realpathSync } from "node:fs";
import { describe, test } from "node:test";
import { BROKEN, belayRun, MEND, MENDED, prepareRun, startRun } from "../run/support.mjs";
import { execute } from "../support/cli.mjs";
import { withoutLandlock } from "../support/confined.mjs";
import { succeed } from "../support/install.mjs";
import { bash } from "../support/model.mjs";
import { POLICY, ROOT, scratch } from "../support/scratch.mjs";
import { marked, withoutProc } from "../support/survivors.mjs";
import { committed, DONE } from "../support/verify.mjs";

const shelf = scratch();
const packing = { cwd: ROOT, env: { BELAY_SKIP_BUILD: "1" } };
const [packed] = JSON.parse(
	(await succeed("npm", ["pack", "--json", "--pack-destination", shelf.home], packing)).stdout,
);
const installing = ["install", "--global", "--prefix", shelf.path("~/global"), shelf.path(`~/${packed.filename}`)];
await succeed("npm", installing, { cwd: shelf.cwd });
const bin = realpathSync(shelf.path("~/global/bin/belay"));
const INSTALLED = shelf.path("~/global/lib/node_modules/pi-belay");

const SANDBOX = withoutLandlock ? ["--no-sandbox", "--approve"] : [];
const PUSH = bash("git push --force origin main");
const run = (project, args, options) =>
	belayRun(project, ["Mend the failing test", ...SANDBOX, ...args], { bin, ...options });

/** Takes the run back with the command that its screen gives. */
async function assertUndone(project, { stdout, env }) {
	const [, undo] = /^ {2}Undo it +(belay undo .*)/m.exec(stdout) ?? assert.fail(stdout);
	assert.notEqual(project.git("status", "--porcelain"), "");
	const { status, stderr } = await execute(project, "sh", ["-c", `${undo} --yes`], { env });
	assert.deepEqual([status, project.git("status", "--porcelain")], [0, ""], stderr);
}

describe("each exit code", () => {
	test("0: the work is verified", async () => {
		const project = committed({ ...BROKEN, "old/a.txt": "a\n" });
		const result = await run(project, [], { script: [...MEND, bash("rm -r old"), DONE] });
		assert.deepEqual([result.status, project.exists("old")], [0, false], result.all);
		assert.match(result.stdout, /^Verified [\s\S]*Tests +2 passed in `npm test`/m);
		await assertUndone(project, result);
	});

	test("3: the tests still fail", async () => {
		const project = committed(BROKEN);
		const result = await run(project, [], { script: [bash("touch new.js"), { text: "All is well." }] });
		assert.equal(result.status, 3, result.all);
		assert.match(result.stdout, /^Not verified: a check fails[\s\S]*1 passed, 1 failed/m);
		await assertUndone(project, result);
	});

	test("4: it is verified, and a call waits", async () => {
		const project = committed(BROKEN);
		const result = await run(project, [], { script: [...MEND, PUSH, DONE] });
		assert.equal(result.status, 4, result.all);
		assert.match(result.stdout, /Waiting +git push --force origin main\n/);
		await assertUndone(project, result);
	});

	test("1: there is no Pi", async () => {
		const { status, stderr } = await execute(scratch(), process.execPath, [bin, "run", "go"], { env: { PATH: "" } });
		assert.equal(status, 1);
		assert.match(stderr, /no `pi` on PATH/);
	});

	// A stand-in for a copy from before `belay run`, which clashes as that would.
	const old = {
		"~/.pi/agent/extensions/old.js": 'export default (pi) => pi.registerFlag("belay-policy", { type: "string" });',
	};
	const off = { "~/off.json": { features: { checkpoints: false } } };
	for (const [name, files, piArgs, why] of [
		["there is no key", {}, ["--model", "openai/gpt-4o"], /No API key/],
		["Pi has an older Belay", old, [], /an older Belay, from \S+old\.js/],
		["the mode is read-only", {}, ["--start-mode", "plan"], /Add --no-check/],
		["Pi is given a second prompt", {}, ["more"], /Pi would take "more" for a prompt/],
		["the policy is broken", { [POLICY]: "{" }, [], /Mend the policy first.*minimax-policy\.json/],
		["checkpoints are off", off, ["--belay-policy", "../off.json"], /nothing could be undone/],
	]) {
		test(`1: ${name}`, async () => {
			const { status, requests, all } = await run(committed({ ...MENDED, ...files }), ["--", ...piArgs]);
			assert.deepEqual([status, requests.length], [1, 0], all);
			assert.match(all, why);
		});
	}
});

describe("an early end gives the report, leaves nothing running, and can be undone", { skip: withoutProc }, () => {
	async function assertStopped(t, args, stop, headline) {
		const { sleep, alive, pids } = marked(t);
		const project = committed(BROKEN);
		const script = [...MEND, bash(`touch half-done; setsid ${sleep} & ${sleep}`)];
		const { child, ended } = await startRun(project, ["go", ...SANDBOX, ...args], { bin, script });
		await alive(2);
		stop(child);
		const result = await ended;
		assert.deepEqual([result.status, pids()], [3, []], result.all);
		assert.match(result.stdout, headline);
		assert.match(result.stdout, /half-done[\s\S]*Unverified .*sum\.js/);
		await assertUndone(project, result);
	}

	// Many times what Pi needs to reach the call.
	test("a timeout", (t) => assertStopped(t, ["--timeout", "20s"], () => {}, /^Not verified: the time ran out/m));

	test("Ctrl-C", (t) =>
		assertStopped(t, [], (child) => process.kill(-child.pid, "SIGINT"), /^Not verified: it was interrupted/m));
});

describe("Belay is loaded once, in the run and by the command to carry on", () => {
	for (const [name, packages, piArgs] of [
		["where Pi lacks it", [], []],
		["where Pi has this copy", [INSTALLED], []],
		["where Pi has another", [ROOT], []],
		["where -ne leaves out the one that Pi has", [INSTALLED], ["-ne"]],
	]) {
		test(name, async (t) => {
			const [project, options] = [scratch(), { bin, script: [PUSH], settings: { packages } }];
			const { status, json, all } = await run(project, ["--json", "--", ...piArgs], options);
			assert.deepEqual([status, json.waiting.length], [4, 1], all);
			assert.equal(json.next.resume.includes(" -e "), packages.length === 0 || piArgs.length > 0);

			const { model, env } = await prepareRun(project, options);
			t.after(model.close);
			const { stderr } = await execute(project, "sh", ["-c", `${json.next.resume} -p again`], { env });
			assert.equal(stderr.match(/belay: blocked bash/g)?.length, 1, stderr);
			assert.equal(model.requests[0].messages.filter(({ role }) => role === "user").length, 2);
		});
	}
});
