// Every kind of child under every ending, in real Pi, as an ordinary user.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, scratch } from "../support/scratch.mjs";
import { marked, procFile, withoutProc } from "../support/survivors.mjs";
import { unprivilegedPi } from "../support/unprivileged.mjs";

/** Gives Pi once every kind runs: with `foreground`, in a call that has not returned. */
async function piWithChildren(t, { foreground, timeout, ...options }) {
	const children = marked(t);
	const command = `${children.everyKind} ${foreground ? children.sleep : "true"}`;
	const script = [{ tool: "bash", args: { command, timeout } }];
	const pi = await unprivilegedPi(t, scratch(), { script, ...options });
	pi.send({ type: "prompt", message: "go" });
	const result = () => eventually(() => pi.output().includes('"tool_execution_end"'), pi.output);
	await eventually(() => children.pids().length > 0, pi.output);
	await children.alive(children.kinds + (foreground ? 1 : 0));
	assert.doesNotMatch(procFile(children.pids()[0], "status"), /^Uid:\t0\t/m);
	if (!foreground) await result();
	return { pi, children, result };
}

const options = { skip: withoutProc };

test("a timeout leaves nothing by the time that it is reported", options, async (t) => {
	const { pi, children, result } = await piWithChildren(t, { foreground: true, timeout: 5 });
	await result();
	assert.deepEqual(children.pids(), []);
	assert.match(pi.output(), /Command timed out after 5 seconds/);
});

test("an abort leaves nothing by the time that it is reported", options, async (t) => {
	const { pi, children, result } = await piWithChildren(t, { foreground: true });
	pi.send({ type: "abort" });
	await result();
	assert.deepEqual(children.pids(), []);
	assert.match(pi.output(), /Command aborted/);
});

test("a normal exit leaves nothing by the time that Pi is gone", options, async (t) => {
	const { pi, children } = await piWithChildren(t, { foreground: false });
	pi.child.stdin.end();
	await pi.exited;
	assert.deepEqual(children.pids(), []);
});

for (const signal of ["SIGTERM", "SIGHUP", "SIGINT", "SIGKILL"]) {
	test(`${signal} to Pi leaves nothing`, options, async (t) => {
		const { pi, children } = await piWithChildren(t, { foreground: true });
		pi.child.kill(signal);
		await children.gone();
	});
}

test("SIGKILL to Pi leaves nothing of a call that had returned", options, async (t) => {
	const { pi, children } = await piWithChildren(t, { foreground: false });
	pi.child.kill("SIGKILL");
	await children.gone();
});

test("without Belay, the same children all survive a normal exit", options, async (t) => {
	const { pi, children } = await piWithChildren(t, { foreground: false, extensions: [] });
	pi.child.stdin.end();
	await pi.exited;
	assert.ok(children.pids().length >= children.kinds - 1);
});
