// Who owns Trail's sync, and what a restricted mode may start. Real Pi, against the stand-in.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { eventually } from "../support/scratch.mjs";
import { edit, footers, isRunning, read, sentIn, TAX, trail, withStandIn } from "../support/trail.mjs";

const LOCK = "graft/.cache/.sync.lock";
const STATS = "graft/.cache/stats.json";
const stats = (project) => JSON.parse(project.read(STATS));

/** A session whose run has ended ahead of its `post-edit`, and whose sync then started and is held. */
async function syncing(t, script) {
	const project = withStandIn({ script });
	const [releaseHook, releaseSync] = ["post-edit", "sync"].map(project.hold);
	const steps = [read(TAX), edit(TAX, "total() {}", "total() {}\nexport function zeroTax() {}")];
	const pi = await rpcPi(t, project, { env: project.env, script: steps });
	await pi.prompt();
	await pi.settled();
	releaseHook();
	const { pid } = await pi.until(() => project.log().find((entry) => entry.sync));
	await pi.until(() => footers(pi).at(-1).includes("syncing"));
	return { project, pi, pid, releaseSync };
}

describe("the sync", { concurrency: 2 }, () => {
	test("outlives its hook, and the footer follows it", async (t) => {
		const { project, pi, releaseSync } = await syncing(t);
		releaseSync();
		await pi.until(() => footers(pi).at(-1).includes("10 nodes · synced"));
		assert.equal(project.exists(LOCK), false);
	});

	const endings = {
		"Pi quits": [(pi) => pi.quit()],
		"Pi quits, after a hook that exited by itself": [(pi) => pi.quit(), { hooks: { stop: [{ exits: true }] } }],
		"the session is replaced": [(pi) => pi.send({ type: "new_session" })],
		"Pi is killed": [(pi) => pi.child.kill("SIGKILL")],
	};
	for (const [name, [end, script]] of Object.entries(endings)) {
		test(`is killed, and its lock and flag cleared, when ${name}`, async (t) => {
			const { project, pi, pid } = await syncing(t, script);
			assert.deepEqual([isRunning(pid), project.exists(LOCK)], [true, true]);
			await end(pi);
			await eventually(() => !isRunning(pid) && !project.exists(LOCK));
			assert.deepEqual(stats(project), { dirty: true, syncing: false });
		});
	}

	test("of another agent keeps its lock", async (t) => {
		const { project, pi } = await syncing(t);
		// No process has this id, as none has that of the hook in a real lock.
		project.write(LOCK, { pid: 2 ** 30 });
		await pi.quit();
		assert.deepEqual([project.exists(LOCK), stats(project).syncing], [true, true]);
	});
});

test("hooks that are still queued when the session is replaced are dropped, and Pi goes on", async (t) => {
	const project = withStandIn();
	project.hold("post-edit");
	const script = [read(TAX), edit(TAX, "total", "sum"), edit(TAX, "sum", "all")];
	const pi = await rpcPi(t, project, { env: project.env, script });
	await pi.prompt();
	await pi.settled();
	const { pid } = await pi.until(() => project.hooks("post-edit")[0]);
	await pi.send({ type: "new_session" });
	assert.equal(isRunning(pid), false);
	await pi.prompt();
	await pi.settled();
	assert.deepEqual([(await pi.quit()).exitCode, pi.output.stderr, pi.notices()], [0, "", []]);
	assert.equal(project.hooks("post-edit").length, 1);
});

describe("a restricted mode", { concurrency: 2 }, () => {
	const args = ["--tools", "read,trail"];

	test("runs no hook or build, and queries with --no-refresh", async () => {
		const project = withStandIn();
		const script = [read(TAX), trail({ command: "callers", query: "applyTax" }), trail({ command: "build" })];
		const { toolResults, requests } = await runPi(project, {
			env: project.env,
			args,
			script,
			prompt: "explain applyTax",
		});
		const started = project.log().map(({ argv, event }) => event ?? [argv[0], argv.includes("--no-refresh")]);
		assert.deepEqual(started, [
			["ask", true],
			["callers", true],
		]);
		assert.match(toolResults[2].text, /which this mode forbids/);
		assert.match(sentIn(requests.at(-1)), /starting points[\s\S]*blast radius/);
		assert.equal(project.exists("graft/.cache"), false);
	});

	test("does not index when it is the mode that Pi starts in", async () => {
		const project = withStandIn({ indexed: false });
		const { toolResults } = await runPi(project, {
			env: project.env,
			args: ["--start-mode", "plan"],
			script: [trail({ command: "map" })],
		});
		assert.match(toolResults[0].text, /There is no graph.*Use grep, find and read/);
		assert.deepEqual(project.log(), []);
	});
});
