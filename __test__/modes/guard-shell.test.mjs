// What a restricted session's shell may run without confinement. The commands are judged, never run.
import assert from "node:assert/strict";
import { test } from "node:test";
import { loadPolicy } from "#native";
import { scratch } from "../support/scratch.mjs";

const STANDING = { restriction: "a test", isListed: true, isReadOnly: false, isConfined: false, bindsChildren: false };

async function guarded({ tracksSecret = false } = {}) {
	const project = scratch({ "src/app.js": "x", ".env.example": "x", ".env": "x", "api/.env.local": "x" });
	project.git("add", "src", ...(tracksSecret ? [".env"] : []));
	const policy = await loadPolicy({ cwd: project.cwd, home: project.home });
	return async (command, more, tool = "bash") =>
		/guard (R\d)/.exec(await policy.guard({ tool, command }, { ...STANDING, ...more }))?.[1] ?? "runs";
}

async function assertAll(rule, expected, commands) {
	const wrong = [];
	for (const command of commands) if ((await rule(command)) !== expected) wrong.push(command);
	assert.deepEqual(wrong, []);
}

test("commands that only read run", async () => {
	await assertAll(await guarded(), "runs", [
		...["ls -la", "ls api", "pwd", "cat src/app.js | wc -l", "cat .env.example", "head src/*.js 2>/dev/null"],
		...["grep -rn x src", "rg x src", "cd src && grep -r x", "git status", "git log --oneline", "git diff"],
		...["find . -name '*.js'", "git log | grep fix", "du -sh ."],
	]);
});

test("anything else is refused", async () => {
	await assertAll(await guarded(), "R2", [
		...["npm test", "touch a", "echo x > /tmp/a", "sed -i s/a/b/ src/app.js", "ls; rm src/app.js", "$CMD", "./ls"],
		...["find . -delete", "git diff --output=a", "sort -o a src/app.js", "curl example.com", "ls 'unclosed"],
	]);
});

test("so is a read that may reach a secret", async () => {
	await assertAll(await guarded(), "R3", [
		...["cat .env", "cat .e*", "cd api && cat .env.local", "wc < .env", "grep -r KEY .", "grep -rn KEY", "rg -uu KEY"],
		...["grep -R KEY api", "grep -r KEY *", "diff -r api src", "find . -type f | xargs cat", 'cat "$FILE"'],
		...["find api -exec cat {} +", "git show HEAD:.env", "git diff --no-index api src", "env", "printenv"],
		...["cat /proc/self/environ", "grep -r KEY < src/app.js", "grep -rf src/app.js"],
	]);
});

test("git prints no content while it tracks a secret", async () => {
	const rule = await guarded({ tracksSecret: true });
	await assertAll(rule, "R3", ["git diff --cached", "git show", "git log -p", "git grep KEY", "git status -v"]);
	await assertAll(rule, "runs", ["git status", "git log --oneline", "git ls-files"]);
});

test("confinement opens a listed bash, and nothing else", async () => {
	const rule = await guarded();
	assert.equal(await rule("npm test", { isConfined: true }), "runs");
	assert.equal(await rule("ls", { isConfined: true, isListed: false }), "R2");
	assert.equal(await rule("npm test", { isConfined: true }, "powershell"), "R2");
});
