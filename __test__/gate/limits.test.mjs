// Input that is too long, too deep or malformed gets a verdict, and never takes the process down.
import assert from "node:assert/strict";
import { test } from "node:test";
import { judged } from "../support/policy.mjs";

const project = await judged();
const nested = (open, close, depth) => `${open.repeat(depth)}ls${close.repeat(depth)}`;

async function assertOpaque(command, cause) {
	const { action, opaque, reason } = await project.verdict(command);
	assert.deepEqual([action, opaque], ["ask", true], command.slice(0, 40));
	assert.match(reason, cause);
	assert.ok(reason.length < 2000);
}

test("a command over 4 MiB is opaque", async () => {
	await assertOpaque(`echo ${"a".repeat(4 << 20)}`, /4 MiB/);
	await assertOpaque(`echo ${"é".repeat(3 << 20)}`, /4 MiB/);
});

test("a long command arrives whole", async () => {
	for (const padding of ["", " "]) {
		const name = "😀".repeat(40_000);
		assert.deepEqual((await project.verdict(`${padding}touch "$X${name}"`)).writes, [`$X${name}`]);
	}
});

test("nesting past 64 levels is opaque, and a long flat list is not", async () => {
	for (const [open, close] of [
		["echo $(", ")"],
		["( ", " )"],
		["{ ", "; }"],
		["if true; then ", "; fi"],
		["nice ", ""],
		["eval ", ""],
	]) {
		assert.equal((await project.verdict(nested(open, close, 60))).opaque, false, open);
		await assertOpaque(nested(open, close, 66), /64 levels/);
		await assertOpaque(nested(open, close, 20_000), /64 levels|too intricate|64 MiB/);
	}
	assert.deepEqual((await project.verdict(Array(300).fill("ls").join(" && "))).categories, ["safeRead"]);
});

test("text that grows without bound, or that the grammar labours over, is opaque", async () => {
	await assertOpaque(`a=x; ${"a=$a$a; ".repeat(60)}`, /64 MiB|too intricate/);
	await assertOpaque("a|".repeat(1 << 20), /too intricate/);
});

test("text that crashes the bare grammar gets a verdict", async () => {
	for (const command of ["echo {\u{e0067}", "echo {\u{10ffff}", "echo '\ud800'", ""]) {
		assert.equal(await project.action(command), "allow");
	}
	await assertOpaque("ls\0;", /does not parse/);
});

test("a call without a command is opaque", async () => {
	for (const call of [{ tool: "bash" }, { tool: "bash", input: { command: 1 } }, { tool: "powershell" }]) {
		const { action, opaque } = await project.policy.evaluate(call);
		assert.deepEqual([action, opaque], ["ask", true]);
	}
	await assert.rejects(project.policy.evaluate({ input: {} }), /needs `tool`/);
});

test("a command is not let through for having more objections than are reported", async () => {
	const many = Array.from({ length: 300 }, (_, index) => `git push origin b${index}`).join("; ");
	assert.equal(await project.action(`${many}; echo x > y`), "block");
});
