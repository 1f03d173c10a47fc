// Rules and profiles.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { test } from "node:test";
import { judged } from "../support/policy.mjs";
import { POLICY } from "../support/scratch.mjs";

const withRules = (rules, files) =>
	judged({ ...files, [POLICY]: { rules: rules.map((rule, id) => ({ id: `r${id}`, ...rule })) } }, { trusted: true });

async function assertActions(project, expected) {
	const actual = {};
	for (const command of Object.keys(expected)) actual[command] = await project.action(command);
	assert.deepEqual(actual, expected);
}

test("commandRegex means what it means in JavaScript", async () => {
	const project = await judged();
	const patterns = [
		"(?<!p)npm (?!ci)",
		"(?<=^echo .*)[\\w-.]+\\.js$",
		"(\\w+) \\1\\b",
		"[&&|] *ls",
		"\\<b\\>",
		"a[^]b",
		"x{",
		"\\/tmp",
	];
	const commands = [
		"npm i",
		"pnpm i",
		"npm ci",
		"echo a-b.js",
		"echo go go",
		"true && ls",
		"echo '<b>'",
		"echo b",
		"echo 'a\nb'",
		"echo x{",
		"ls /tmp",
	];
	for (const commandRegex of patterns) {
		project.write(`~/${POLICY}`, { rules: [{ id: "a", when: { commandRegex }, action: "block" }] });
		const expected = commands.map((command) => [command, new RegExp(commandRegex).test(command) ? "block" : "allow"]);
		assert.ok(expected.some(([, action]) => action === "block"));
		await assertActions(project, Object.fromEntries(expected));
	}
});

test("a pattern that runs past its budget counts as a match", async () => {
	const project = await withRules([{ when: { commandRegex: "(a+)+\\1(?=b)c" }, action: "block" }]);
	assert.match((await project.verdict(`echo ${"a".repeat(60)}`)).reason, /within its budget/);
	await assertActions(project, { [`echo ${"a".repeat(60)}`]: "block", "echo aa": "allow" });
});

test("program and args match a parsed command, however it is wrapped or ordered", async () => {
	const project = await withRules([{ when: { program: "git", args: ["commit", "--no-verify|-n"] }, action: "block" }]);
	await assertActions(project, {
		"git -C app commit -m x --no-verify": "block",
		"sudo sh -c '/usr/bin/git commit -anm x'": "block",
		"git commit -m --no-verify": "allow",
		"echo git commit --no-verify": "allow",
	});
});

test("an allowing rule covers only the command that it matches, and a blocking one beats it", async () => {
	const rules = [
		{ when: { commandRegex: "^git push.*" }, action: "allow" },
		{ when: { program: "git", args: "push --force" }, action: "block" },
		{ when: { program: "npm", args: "run release" }, action: "allow" },
		{ when: { program: "rm", path: "scratch/**" }, action: "allow" },
		{ when: { commandRegex: '^eval "\\$\\(pyenv init -\\)"$' }, action: "allow" },
	];
	await assertActions(await withRules(rules, { "package.json": { scripts: { release: "npm publish" } } }), {
		"cd . && git push origin main": "allow",
		"git push && rm -r src": "ask",
		"git push $(rm -r src)": "ask",
		"git push --force": "block",
		"npm run release": "allow",
		"npm publish": "ask",
		"rm -r scratch": "allow",
		"rm -r scratch/a src": "ask",
		"rm -r scratch/../src": "ask",
		'eval "$(pyenv init -)"': "allow",
		'eval "$(other)"': "ask",
	});
});

test("a path rule holds for every spelling, through links, and in the shell", async () => {
	const project = await withRules([{ when: { path: "db/applied/**" }, action: "block" }], { "db/applied/1.sql": "" });
	symlinkSync("db/applied", project.path("link"));
	for (const path of [
		"db/applied/1.sql",
		"@./x/../db/applied/2.sql",
		"link/1.sql",
		`file://${project.cwd}/db/%61pplied/1.sql`,
	]) {
		assert.equal((await project.onFile("write", path)).action, "block", path);
	}
	assert.equal((await project.onFile("write", "db/new.sql")).action, "allow");
	await assertActions(project, { "sed -i s/a/b/ link/1.sql": "block", "sed -i s/a/b/ db/new.sql": "allow" });
});

test("a rule names the branch that a command really affects", async () => {
	const examples = {
		match: ["git push origin HEAD:main", "git push"],
		noMatch: ["git push origin topic", "git commit"],
	};
	const project = await withRules([
		{ when: { branch: ["main", "release/*"] }, action: "block", examples },
		{ when: { args: "push", branch: "topic" }, action: "allow" },
	]);
	await assertActions(project, {
		"git push": "block",
		"git push -u origin HEAD": "block",
		"git commit -m a": "block",
		"git push origin +topic:refs/heads/release/2": "block",
		"git push origin :main": "block",
		"git push --all": "block",
		'git push origin "$B"': "block",
		"git switch topic; git commit -m a": "block",
		"git switch -c topic && git commit -m a && git push": "allow",
		"git push origin main:topic": "allow",
		"git push origin topic other": "ask",
		"git push --dry-run; git log main; git status": "allow",
	});
	project.git("switch", "-qc", "topic");
	await assertActions(project, {
		"git commit -m main && git push": "allow",
		"git push origin HEAD:main": "block",
		"git checkout main && git merge topic": "block",
	});
});

test("a rule that stops a push by its words stops its other spellings", async () => {
	const project = await withRules([{ when: { program: "git", args: "push .. main" }, action: "block" }]);
	await assertActions(project, { "git push": "block", "git push up a:main": "block", "git push origin main:a": "ask" });
});

test("access narrows a path rule to one use of the file, through any tool", async () => {
	const project = await withRules([{ when: { path: "a.lock", access: ["write"] }, action: "block" }]);
	await assertActions(project, {
		"sed -i s/a/b/ a.lock": "block",
		"jq . b > a.lock": "block",
		"echo a >> a.lock": "block",
		"cat a.lock; git add a.lock; tool a.lock; rm a.lock": "allow",
	});
	const onFile = async (tool) => (await project.onFile(tool, "a.lock")).action;
	assert.deepEqual(await Promise.all(["edit", "write", "read"].map(onFile)), ["block", "block", "allow"]);
});

test("a tool that Belay does not know runs unless a rule names it", async () => {
	const { policy } = await withRules([{ when: { tool: "mcp__db__*" }, action: "ask" }]);
	assert.equal((await policy.evaluate({ tool: "mcp__docs__search", input: { command: "rm -r src" } })).action, "allow");
	assert.equal((await policy.evaluate({ tool: "mcp__db__drop", input: {} })).action, "ask");
});

test("a rule that warns does not loosen, and filesExistAny narrows it", async () => {
	const project = await withRules([
		{ when: { program: "git", filesExistAny: ["FROZEN"] }, action: "warn", message: "Frozen." },
	]);
	assert.deepEqual((await project.verdict("git push")).warnings, []);
	project.write("FROZEN", "");
	const { action, warnings } = await project.verdict("git push");
	assert.deepEqual([action, warnings.length], ["ask", 1]);
});

test("a misspelled condition neither allows everything nor blocks everything", async () => {
	await assertActions(await withRules([{ when: { comandRegex: "x" }, action: "allow" }]), { "rm -r src": "ask" });
	await assertActions(await withRules([{ when: { comandRegex: "x" }, action: "block" }]), { ls: "allow", make: "ask" });
});

test("plain go build is blocked where Wails is, until a policy amends the rule", async () => {
	const project = await judged({ "app/wails.json": {}, "app/cmd/main.go": "" });
	await assertActions(project, {
		"go build": "allow",
		"cd app && go build ./...": "block",
		"cd app/cmd && CGO_ENABLED=1 go build": "block",
		"cd app && go test ./... && wails build -clean": "allow",
	});
	assert.match((await project.verdict("cd app && go build")).reason, /wails build -clean.*profiles\/wails\.json/);
	project.write(`~/${POLICY}`, { rules: [{ id: "wails-no-plain-go-build", action: "ask" }] });
	assert.equal(await project.action("cd app && go build"), "ask");
});

test("installing warns only where two package managers have lock files", async () => {
	const project = await judged({ "package.json": {}, "package-lock.json": {} });
	assert.deepEqual((await project.verdict("npm i zod")).warnings, []);
	project.write("yarn.lock", "");
	assert.match((await project.verdict("npm i zod")).warnings[0], /several package managers/);
});
