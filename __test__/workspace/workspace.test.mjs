// The one view of the project's files, against real git.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { linkSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { kept, packed, sessionIn, summary } from "../support/checkpoints.mjs";
import { judged } from "../support/policy.mjs";
import { POLICY, roomFor, scratch } from "../support/scratch.mjs";
import { handOver, reachableRoot, USER } from "../support/unprivileged.mjs";
import { committed, SHOP, tracked } from "../support/verify.mjs";

test("a call that names its file needs no walk, and a batch of scripts one before and one after", async () => {
	const project = committed(SHOP);
	const ledger = await tracked(project);
	await ledger.write("a.js", "");
	await ledger.tracker.catchUp();
	assert.equal(await ledger.workspace.walks(), 0);
	const batch = [];
	for (const name of ["b", "c", "d"])
		batch.push([name, await ledger.begin({ tool: "bash", command: `./make-${name}` })]);
	for (const [name, call] of batch) {
		project.write(`${name}.js`, "");
		await call.finish();
	}
	assert.equal(await ledger.workspace.walks(), 2);
	assert.deepEqual(Object.keys(await ledger.standings()), ["a.js", "b.js", "c.js", "d.js"]);
});

test("a check does not vouch for what a script beside it changed, whichever ends first", async () => {
	for (const order of [
		["./generate", "npm test"],
		["npm test", "./generate"],
	]) {
		const project = committed(SHOP);
		const ledger = await tracked(project);
		const calls = [];
		for (const command of order) calls.push(await ledger.begin({ tool: "bash", command }));
		project.write("made.js", "");
		for (const call of calls) await call.finish();
		assert.deepEqual(await ledger.standings(), { "made.js": "unchecked" }, order[0]);
	}
});

test("a file that is only touched is no change, whatever git does to its line endings", async () => {
	for (const setting of ["* text eol=crlf", "autocrlf"]) {
		const project = scratch({ "a.js": "a\r\nb\r\n", ".gitattributes": setting });
		if (setting === "autocrlf") project.git("config", "core.autocrlf", "true");
		const ledger = await tracked(await packed(project));
		await ledger.run("touch a.js filler/*");
		assert.deepEqual(await ledger.standings(), {}, setting);
	}
});

test("a linked work tree has its repository's excludes, and a later `git add -f` is seen", async () => {
	const project = committed({ ...SHOP, ".git/info/exclude": "*.gen.js\n" });
	project.git("worktree", "add", "-q", "../linked");
	const ledger = await tracked(project, "~/linked");
	await ledger.run("touch a.gen.js b.gen.js");
	assert.deepEqual(await ledger.standings(), {});
	await ledger.run("git add -f a.gen.js");
	await ledger.run("./none; echo 1 | tee -a *.gen.js");
	assert.deepEqual(Object.keys(await ledger.standings()), [project.path("~/linked/a.gen.js")]);
});

test("under reftable, a branch with a dot in its name is no file to discard", async (t) => {
	const project = await judged({ "a.js": "" });
	try {
		project.git("refs", "migrate", "--ref-format=reftable");
	} catch {
		return t.skip("this git has no reftable");
	}
	project.git("add", "-A");
	project.git("commit", "-qm", "Start");
	const branches = Array.from({ length: 400 }, (_, index) => `create refs/heads/feat/x${index}.js HEAD\n`);
	execFileSync("git", ["update-ref", "--stdin"], { cwd: project.cwd, input: branches.join("") });
	project.git("branch", "-D", "feat/x7.js");
	const actions = await Promise.all([0, 399, 7].map((index) => project.action(`git checkout feat/x${index}.js`)));
	assert.deepEqual(actions, ["allow", "allow", "ask"]);
});

test("what cannot be read is not taken for absent", async () => {
	const project = committed({ "folder/a.js": "1", "b.js": "2" });
	handOver(project);
	const support = join(reachableRoot(), "__test__/support/checkpoints.mjs");
	const code = `const { kept, sessionIn } = await import(${JSON.stringify(support)});
		const project = ${JSON.stringify({ cwd: project.cwd, home: project.home })};
		const session = await sessionIn(project);
		await session.script("chmod 000 folder b.js");
		session.prompt("again");
		await session.script("chmod 755 folder b.js");
		const store = await kept(project);
		await store.undo({ force: true });
		console.log(JSON.stringify((await store.list()).flatMap(({ files }) => files)));`;
	const node = join(reachableRoot(), "node_modules/.bin/node");
	const files = JSON.parse(execFileSync(node, ["--input-type=module", "-e", code], { ...USER, cwd: project.cwd }));
	assert.deepEqual(new Set(summary(files)), new Set(["modified b.js", "modified folder/"]));
	execFileSync("chmod", ["755", project.path("folder")]);
	assert.deepEqual(["folder/a.js", "b.js"].map(project.read), ["1", "2"]);
});

test("a verdict does not depend on how many files git tracks", async () => {
	const project = await judged({ "package.json": {}, "a.txt": "" });
	const id = project.git("hash-object", "-w", "a.txt").trim();
	const entries = Array.from(
		{ length: 100_000 },
		(_, index) => `100644 ${id}\tp${index % 50}/m${index % 2000}/f${index}.ts\n`,
	);
	execFileSync("git", ["update-index", "--index-info"], {
		cwd: project.cwd,
		input: `${entries.join("")}100644 ${id}\tp49/dist/a\n`,
	});
	const folders = Array.from({ length: 50 }, (_, index) => `p${index}/dist`);
	for (const folder of folders) for (const name of ["a", "../package.json"]) project.write(`${folder}/${name}`, "{}");
	assert.equal(await project.action(`rm -rf ${folders.slice(0, 49).join(" ")}`), "allow");
	for (const operands of [folders.join(" "), "*/dist"]) {
		assert.match((await project.verdict(`rm -rf ${operands}`)).reason, /git tracks files there/);
	}
});

test("what was not judged gets the strictest action in force, and is never allowed", async () => {
	const command = `${"ls;".repeat(100_000)} git push --force`;
	const rule = (action, when) => ({ rules: [{ id: "rule", when, action }] });
	for (const [policy, expected] of [
		[{ commandPolicy: { opaque: "allow" } }, "ask"],
		[rule("allow", { tool: "bash" }), "ask"],
		[{ commandPolicy: { deploy: "block", opaque: "allow" } }, "block"],
		[rule("block", { program: "git", args: ["push"] }), "block"],
		[rule("block", { commandRegex: "git push" }), "block"],
	]) {
		assert.equal(await (await judged({ [`~/${POLICY}`]: policy })).action(command), expected, JSON.stringify(policy));
	}
});

test("a tree of more than 300,000 files is not followed, and named files still are", async () => {
	const project = scratch({ "a.txt": "a" }, roomFor(300_000));
	for (let folder = 0; folder < 6; folder++) {
		mkdirSync(project.path(`f${folder}`));
		project.write(`f${folder}/first`, "");
		// Links are much quicker to make than files.
		const [first, start] = [project.path(`f${folder}/first`), project.path(`f${folder}/`)];
		for (let index = 0; index < 50_100; index++) linkSync(first, start + index);
	}
	const session = await sessionIn(project);
	await session.call(() => project.write("a.txt", "b"), { tool: "bash", command: "sed -i s/a/b/ a.txt" });
	assert.equal(await session.workspace.walks(), 1);
	await (await kept(project)).undo();
	assert.equal(project.read("a.txt"), "a");
	execFileSync("rm", ["-rf", project.cwd]);
});
