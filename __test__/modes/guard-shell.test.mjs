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
		...["gh pr view 3 --json title", "gh run list", "gh api repos/a/b/pulls", "gh api graphql -f query='{ a }'"],
		...["git -C src log -p", "git -C api --no-pager status", "find . -name '*.js' | xargs grep x"],
		...["gh auth status", "gh -R a/b pr list", "gh api user --jq .env", "jq '.env.a' src/app.js"],
		...['cat "$DIR/package.json"', "git ls-files | xargs wc -l", "git ls-files '*.js' | xargs cat"],
	]);
});

test("anything else is refused", async () => {
	await assertAll(await guarded(), "R2", [
		...["npm test", "touch a", "echo x > /tmp/a", "sed -i s/a/b/ src/app.js", "ls; rm src/app.js", "$CMD", "./ls"],
		...["find . -delete", "git diff --output=a", "sort -o a src/app.js", "curl example.com", "ls 'unclosed"],
		...["gh pr create", "gh api repos/a/b/issues -f title=a", "gh api https://example.com/a", "gh pr view --web"],
		...[
			"gh auth token",
			"gh pr view https://example.com/a/b/pull/1",
			"gh issue list -R example.com/a/b",
			"gh auth status -t",
			"gh auth status -a -t",
			"gh auth status -at",
			"glab api projects/1/variables",
			"gh pr --comment view close 3",
			"gh label --color list create x",
			"GH_HOST=example.com gh pr list",
			"arch -arm64 touch x",
		],
	]);
});

test("so is a read that may reach a secret", async () => {
	await assertAll(await guarded(), "R3", [
		...["cat .env", "cat .e*", "cd api && cat .env.local", "wc < .env", "grep -r KEY .", "grep -rn KEY", "rg -uu KEY"],
		...["grep -R KEY api", "grep -r KEY *", "diff -r api src", "find . -type f | xargs cat", 'cat "$FILE"'],
		...["find api -exec cat {} +", "git show HEAD:.env", "git diff --no-index api src", "env", "printenv"],
		...["cat /proc/self/environ", "grep -r KEY < src/app.js", "grep -rf src/app.js"],
		...["gh api user --jq env", "gh api user -q '$ENV.GH_TOKEN'", "jq -n env", "yq -n 'env(A)'"],
		...[
			"cat $(ls -A; echo x).md",
			'for f in $(ls -A).md; do cat "$f"; done',
			"git ls-files -o -x node_modules | xargs grep K",
		],
		...['cat "$DIR/config"', "find . -name '*.local' | xargs cat", "git -C api show HEAD:./.env.local"],
	]);
});

test("git prints no content while it tracks a secret", async () => {
	const rule = await guarded({ tracksSecret: true });
	await assertAll(rule, "R3", [
		"git diff --cached",
		"git show",
		"git log -p",
		"git grep KEY",
		"git status -v",
		"git -C src show",
	]);
	await assertAll(rule, "runs", ["git status", "git log --oneline", "git ls-files"]);
});

test("confinement opens a listed bash, and nothing else", async () => {
	const rule = await guarded();
	assert.equal(await rule("npm test", { isConfined: true }), "runs");
	assert.equal(await rule("ls", { isConfined: true, isListed: false }), "R2");
	assert.equal(await rule("npm test", { isConfined: true }, "powershell"), "R2");
});
