// The ways in which checkpoint systems are known to have hurt their users.
import assert from "node:assert/strict";
import { chmodSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { bytesIn, kept, packed, sessionIn, stateOf, storeOf, storesOf, summary } from "../support/checkpoints.mjs";
import { scratch } from "../support/scratch.mjs";

async function opened(files) {
	const project = await packed(scratch({ "a.txt": "a\n", ...files }));
	return { ...project, session: await sessionIn(project), store: await kept(project) };
}

test("the user's untracked output is not deleted, whenever it was made", async () => {
	const { session, store, write, read } = await opened();
	write("results/before.csv", "1");
	await session.script("echo b > a.txt");
	write("results/after.csv", "2");
	await store.undo();
	assert.deepEqual(["a.txt", "results/before.csv", "results/after.csv"].map(read), ["a\n", "1", "2"]);
});

test("undoing a change to .gitignore exposes nothing to deletion", async () => {
	const { session, store, write, cwd } = await opened({ ".gitignore": "hidden/\nmany/\nnode_modules/\n" });
	for (const name of ["hidden/a", "shown/a", "node_modules/x/a"]) write(name, "mine");
	for (let index = 0; index < 2100; index++) write(`many/${index}`, "");
	const start = stateOf(cwd);
	await session.script("echo shown/ > .gitignore");
	assert.deepEqual(summary((await store.undo()).files), ["modified .gitignore"]);
	assert.deepEqual(stateOf(cwd), start);
});

test("no commit, branch, index or stash is moved, and the commands that are shown go back", async () => {
	for (const format of ["files", "reftable"]) {
		const project = scratch({ "a.txt": "a\n" });
		try {
			if (format === "reftable") project.git("refs", "migrate", "--ref-format=reftable");
		} catch {
			continue; // Git before 2.46 has no reftable to offer.
		}
		const { git, write } = await packed(project);
		const [session, store] = [await sessionIn(project), await kept(project)];
		git("branch", "old");
		const gitState = () => [git("for-each-ref"), git("symbolic-ref", "HEAD"), git("ls-files", "-s")];
		const start = gitState();
		await session.script(
			"echo b > a.txt; git commit -qam B; git branch -D old; git switch -qc 'it;s'; echo c > a.txt; git stash",
		);
		const end = gitState();
		const undone = await store.undo();
		assert.deepEqual([gitState(), project.read("a.txt")], [end, "a\n"]);
		assert.equal(undone.git.length, 5, JSON.stringify(undone.git));
		await session.script(undone.git.map(({ command }) => command).join("\n"));
		assert.deepEqual([gitState(), git("status", "--short")], [start, ""]);

		session.prompt("again");
		await session.script("echo d > a.txt; git add a.txt");
		assert.deepEqual((await store.list())[0].git, [
			{ what: "What is staged changed", command: "git reset -- :/a.txt" },
		]);
		write("mine.txt", "");
		git("add", "-A");
		git("commit", "-qm", "The user's own");
		const committed = gitState();
		await store.undo();
		assert.deepEqual(gitState(), committed);
	}
});

test("when the saved content is missing or damaged, undo deletes and overwrites nothing", async () => {
	const project = await opened();
	const { session, store, write, read } = project;
	write("lost.txt", "lost");
	write("spoilt.txt", "spoilt");
	await session.script("echo 1 > lost.txt; echo 2 > spoilt.txt");
	const fileOf = (text) => {
		write("~/blob", text);
		const id = project.git("hash-object", "../blob").trim();
		return join(storeOf(project), "objects", id.slice(0, 2), id);
	};
	rmSync(fileOf("lost"));
	writeFileSync(fileOf("spoilt"), "other");
	assert.deepEqual(summary((await store.undo()).left), ["notKept lost.txt", "notKept spoilt.txt"]);
	assert.deepEqual(["lost.txt", "spoilt.txt"].map(read), ["1\n", "2\n"]);
});

test("a manual edit stays, and even after --force a redo brings it back", async () => {
	const { session, store, write, read } = await opened();
	await session.script("echo agent > a.txt");
	write("a.txt", "mine");
	assert.deepEqual(summary((await store.undo()).left), ["changed a.txt"]);
	assert.equal(read("a.txt"), "mine");
	await store.undo({ force: true });
	assert.equal(read("a.txt"), "a\n");
	await store.redo();
	assert.equal(read("a.txt"), "mine");
});

test("a session's undo passes over the later prompt of another that is running", async () => {
	const project = await opened();
	const other = await sessionIn(project, "two");
	await project.session.script("echo one > a.txt");
	await other.script("echo two > b.txt");
	const { store } = project.session;
	await store.restore(await store.planUndo({ paths: [], session: "one" }, false));
	assert.deepEqual(["a.txt", "b.txt"].map(project.read), ["a\n", "two\n"]);
	assert.equal(await store.planUndo({ paths: [], session: "one" }, false), null);
});

test("a home is not copied, and only what a call names there is kept", async () => {
	const project = scratch({ "~/photos/big": Buffer.alloc(4 << 20, 1), "~/notes/a.txt": "a" });
	const home = { ...project, cwd: project.home };
	const session = await sessionIn(home);
	await session.call(() => rmSync(project.path("~/notes"), { recursive: true }), {
		tool: "bash",
		command: "rm -r notes",
	});
	assert.equal(await session.workspace.walks(), 0);
	assert.ok(bytesIn(storesOf(project)) < 1 << 20);
	await (await kept(home)).undo();
	assert.equal(project.read("~/notes/a.txt"), "a");
});

test("no pack is kept once git and every session have let go of it, and undo still works", async () => {
	const project = await opened();
	await project.session.script("rm a.txt; rm -rf .git");
	await project.session.store.close();
	assert.equal(readdirSync(join(storeOf(project), "packs")).length, 2);
	const header = join(storeOf(project), "store.json");
	writeFileSync(
		header,
		JSON.stringify({ ...JSON.parse(project.read(`~/${header.slice(project.home.length)}`)), swept: 0 }),
	);
	await (await sessionIn(project, "next")).script("true");
	assert.deepEqual(readdirSync(join(storeOf(project), "packs")), []);
	assert.deepEqual(summary((await project.store.undo()).left), ["notKept .git"]);
	assert.equal(project.read("a.txt"), "a\n");
});

test("nested repositories, submodules and linked work trees are kept, and their .git is never touched", async () => {
	const project = await opened();
	const { session, store, git, cwd } = project;
	await session.script(`git init -q nested; echo n > nested/n.txt; git -C nested add .; git -C nested commit -qm N
		git -c protocol.file.allow=always submodule add -q ./nested sub`);
	const start = stateOf(cwd);
	session.prompt("change them");
	await session.script("echo x > nested/n.txt; rm -r sub");
	assert.deepEqual((await store.undo()).left, []);
	assert.deepEqual(stateOf(cwd), start);
	assert.equal(git("-C", "sub", "status", "--short"), "");

	git("worktree", "add", "-q", "../linked");
	const linked = { ...project, cwd: project.path("~/linked") };
	const whole = stateOf(linked.cwd);
	await (await sessionIn(linked)).script("rm -r filler a.txt");
	await (await kept(linked)).undo();
	assert.deepEqual(stateOf(linked.cwd), whole);
});

test("no git filter runs, nothing is written to .git, and filtered files come back as they were", async () => {
	const project = scratch({ ".gitattributes": "*.txt filter=rot13\n", "a.txt": "plain\n" });
	for (const way of ["clean", "smudge"]) project.git("config", `filter.rot13.${way}`, "touch ../ran; tr a-z n-za-m");
	await packed(project);
	rmSync(project.path("~/ran"));
	const [start, gitStart] = [stateOf(project.cwd), stateOf(project.path(".git"))];
	await (await sessionIn(project)).script("rm -r a.txt filler");
	const store = await kept(project);
	assert.match(await store.diff({ paths: ["a.txt"] }), /^-plain$/m);
	await store.undo();
	assert.deepEqual(
		[stateOf(project.cwd), stateOf(project.path(".git")), project.exists("~/ran")],
		[start, gitStart, false],
	);
});

test("line endings come back as they were, whatever git converts", async () => {
	for (const setting of ["* text=auto", "* text eol=crlf", "autocrlf"]) {
		const project = scratch({ "crlf.txt": "a\r\nb\r\n", "lf.txt": "a\nb\n", ".gitattributes": setting });
		if (setting === "autocrlf") project.git("config", "core.autocrlf", "true");
		const start = stateOf((await packed(project)).cwd);
		await (await sessionIn(project)).script("rm crlf.txt lf.txt");
		await (await kept(project)).undo();
		assert.deepEqual(stateOf(project.cwd), start, setting);
	}
});

test("only restored files get a new time, so that a build notices just those", async () => {
	const { session, store, path } = await opened();
	const times = () => ["a.txt", "filler/0.txt"].map((name) => statSync(path(name), { bigint: true }).mtimeNs);
	await session.script("echo b > a.txt; touch -d 2001-01-01 a.txt");
	const [, untouched] = times();
	await store.undo();
	assert.deepEqual([times()[0] > untouched, times()[1]], [true, untouched]);
});

test("a restore never goes through a link that has taken a folder's place", async () => {
	const { session, store, path, read, exists } = await opened({ "src/a.txt": "a", "~/outside/b.txt": "theirs" });
	await session.script("rm src/a.txt; echo theirs | tr -d '\\n' > src/b.txt");
	rmSync(path("src"), { recursive: true });
	symlinkSync(path("~/outside"), path("src"));
	assert.deepEqual(summary((await store.undo({ force: true })).left), ["noFolder src/a.txt"]);
	assert.deepEqual([exists("~/outside/a.txt"), read("~/outside/b.txt")], [false, "theirs"]);
});

test("read-only folders, empty folders and names that are not UTF-8 come back", async () => {
	const { session, store, path, cwd } = await opened({ "locked/a.txt": "a" });
	const odd = Buffer.concat([Buffer.from(`${cwd}/caf`), Buffer.from([0xe9])]);
	writeFileSync(odd, "latin");
	mkdirSync(path("empty"), { mode: 0o750 });
	chmodSync(path("locked"), 0o555);
	await session.script("chmod u+w locked; rm -r locked empty caf?; mkdir -p made/deep; chmod 555 made");
	assert.deepEqual((await store.undo()).left, []);
	const modes = ["locked", "empty"].map((name) => statSync(path(name)).mode & 0o777);
	assert.deepEqual([modes, statSync(odd).size, readdirSync(cwd).includes("made")], [[0o555, 0o750], 5, false]);
	chmodSync(path("locked"), 0o755);
});

test("undoing a move never deletes the only copy", async () => {
	const project = await opened({ ".gitignore": "out\n", "~/in/a.pdf": "pdf" });
	const { session, store, write, read, git } = project;
	write("out/b.csv", "b");
	write("lib/c.js", "c");
	git("init", "-q", "lib");
	await sleep(50);
	await session.script(
		"mv out results; mv ../in/a.pdf .; mv lib lib2; mv a.txt b.txt; echo more >> b.txt; cp -p a.pdf copy.pdf",
	);
	const { left } = await store.undo();
	assert.deepEqual(["results/b.csv", "a.pdf", "lib2/c.js", "a.txt"].map(read), ["b", "pdf", "c", "a\n"]);
	assert.deepEqual(["b.txt", "copy.pdf"].map(project.exists), [false, false]);
	assert.ok(summary(left).includes("movedIn results/b.csv"));
});

test("an edit of the user's that the agent overwrote with what it had written before comes back", async () => {
	const { session, store, write, read } = await opened();
	await session.script("echo generated > a.txt");
	write("a.txt", "mine");
	await session.script("echo generated > a.txt");
	assert.deepEqual([summary((await store.undo()).left), read("a.txt")], [["editedBetween a.txt"], "mine"]);
	assert.deepEqual(summary((await store.undo()).left), ["changed a.txt"]);
	await assert.rejects(store.undo({ id: 1, paths: ["mistyped.txt"] }), /no change to undo/);
	await assert.rejects(store.diff({ id: 1, paths: ["mistyped.txt"] }), /changed nothing at that path/);
	assert.deepEqual((await store.undo({ force: true })).files, [{ path: "a.txt", change: "modified", isForced: true }]);
});

test("a script cannot hide a deletion by ignoring the folder first", async () => {
	const { session, store, write, read } = await opened();
	write("vendor/a", "mine");
	await session.script("echo vendor > .gitignore; rm vendor/a");
	await store.undo();
	assert.equal(read("vendor/a"), "mine");
});

test("the commands that go back in git fail once the user has built on it", async () => {
	const { session, store, write, git } = await opened();
	await session.script("echo b > a.txt; git commit -qam B; echo c > a.txt; git stash -q");
	write("a.txt", "mine");
	git("commit", "-qam", "Mine");
	write("a.txt", "mine too");
	git("stash", "-q");
	const [refs, [{ git: notes }]] = [git("for-each-ref"), await store.list()];
	assert.equal(notes.length, 2);
	for (const { command } of notes) await session.script(`! { ${command}; }`);
	assert.equal(git("for-each-ref"), refs);
});
