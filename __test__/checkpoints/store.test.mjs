// What the store keeps, what it does not, and its bounds.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bytesIn, kept, packed, sessionIn, stateOf, storeOf, storesOf, summary } from "../support/checkpoints.mjs";
import { POLICY, scratch } from "../support/scratch.mjs";

const editJson = (file, edit) =>
	writeFileSync(
		file,
		readFileSync(file, "utf8").replace(/\S.*/g, (it) => JSON.stringify(edit(JSON.parse(it)))),
	);

test("ignored files are kept, and dependencies, caches and output are not", async () => {
	const project = scratch({ "package.json": {}, ".gitignore": ".env\n*.db\ndata/\n*.log\nenv/\nvendor/\n" });
	const wanted = [".env", ".pi/plans/a.md", "data/a.csv", "dev.db", "notes.txt", "src/build/a.js", "scripts/build"];
	const derived = [
		"node_modules/a/b.js",
		"dist/a.js",
		"dev.log",
		"env/pyvenv.cfg",
		"vendor/a.php",
		"__pycache__/a.pyc",
	];
	for (const name of [...wanted, ...derived]) project.write(name, name);
	await (await sessionIn(project)).script(`rm ${[...wanted, ...derived].join(" ")}`);
	await (await kept(project)).undo();
	assert.deepEqual([...wanted, ...derived].filter(project.exists), wanted);
});

test("a file outside the project is kept when a call names it", async () => {
	const project = scratch({ "~/a.conf": "a", "~/b.conf": "b" });
	const session = await sessionIn(project);
	await session.call(() => project.write("~/new/deep/c.conf", "c"), { tool: "write", path: "~/new/deep/c.conf" });
	await session.call(() => project.write("~/a.conf", "x"), { tool: "edit", path: "../a.conf" });
	await session.call(() => rmSync(project.path("~/b.conf")), { tool: "bash", command: "rm ~/b.*" });
	await (await kept(project)).undo();
	assert.deepEqual([project.read("~/a.conf"), project.read("~/b.conf"), project.exists("~/new")], ["a", "b", false]);
});

test("what is too big to keep is named, and is never removed", async () => {
	const project = scratch({ ".gitignore": "many/\n", big: "" });
	truncateSync(project.path("big"), 33 << 20);
	for (let index = 0; index < 2100; index++) project.write(`many/${index}`, "");
	await (await sessionIn(project)).script("mv big moved; rm -r many");
	const store = await kept(project);
	const [{ files }] = await store.list();
	assert.deepEqual(summary(files.filter(({ isKept }) => !isKept)), ["deleted big", "deleted many/", "added moved"]);
	assert.equal((await store.undo({ force: true })).left.length, 3);
	assert.ok(project.exists("moved"));
});

test("only the user can read the store, and a clean packed repository is not copied", async () => {
	const project = await packed(scratch({ "big.bin": randomBytes(4 << 20) }));
	project.write(".env", "KEY=1");
	await (await sessionIn(project)).script("true");
	const store = storeOf(project);
	const own = readdirSync(store, { recursive: true }).filter((name) => !name.startsWith("packs/"));
	assert.deepEqual(
		["", ...own].filter((name) => statSync(join(store, name)).mode & 0o077),
		[],
	);
	assert.ok(bytesIn(join(store, "objects")) < 1 << 20);
});

test("the store stays within its bytes by dropping the oldest prompts", async () => {
	const project = scratch({ [`~/${POLICY}`]: { checkpoints: { maxMegabytes: 4 } } });
	const session = await sessionIn(project);
	let before;
	for (let prompt = 0; prompt < 40; prompt++) {
		session.prompt(`prompt ${prompt}`);
		before = stateOf(project.cwd);
		assert.deepEqual(await session.call(() => project.write("data.bin", randomBytes(300_000))), []);
		assert.ok(bytesIn(storeOf(project)) < 4.5 * 2 ** 20);
	}
	const store = await kept(project);
	const ids = (await store.list()).map(({ id }) => id);
	assert.deepEqual([ids[0], ids.length > 3, ids.includes(1)], [40, true, false]);
	await store.undo();
	assert.deepEqual(stateOf(project.cwd), before);
});

test("a project that does not fit gives a fault, and claims only what is kept", async () => {
	const files = {
		[`~/${POLICY}`]: { checkpoints: { maxMegabytes: 1 } },
		"small.txt": "a",
		"large.bin": randomBytes(2 << 20),
	};
	const project = scratch(files);
	const [fault] = await (await sessionIn(project)).script("rm small.txt large.bin");
	assert.match(fault.message, /checkpoints\.maxMegabytes/);
	const [{ files: logged }] = await (await kept(project)).list();
	assert.deepEqual(
		logged.map(({ path, isKept }) => [path, isKept]),
		[
			["large.bin", false],
			["small.txt", true],
		],
	);
});

test("on a full disk nothing is claimed or lost, and saving goes on once there is room", async (t) => {
	const project = scratch({ "large.bin": randomBytes(600_000), "~/.pi/agent/belay/checkpoints/.keep": "" });
	if (spawnSync("mount", ["-t", "tmpfs", "-o", "size=256k", "none", storesOf(project)]).status !== 0) {
		return t.skip("only root can mount a small disk");
	}
	t.after(() => spawnSync("umount", ["-l", storesOf(project)]));
	const [session, store] = [await sessionIn(project), await kept(project)];
	assert.match((await session.script("echo x >> large.bin"))[0].message, /No space left/);
	assert.equal((await store.list())[0].files[0].isKept, false);
	assert.deepEqual(summary((await store.undo()).left), ["notKept large.bin"]);
	spawnSync("mount", ["-o", "remount,size=8m", storesOf(project)]);
	session.prompt("again");
	assert.deepEqual(await session.script("rm large.bin"), []);
	await store.undo();
	assert.equal(statSync(project.path("large.bin")).size, 600_002);
});

test("old prompts are dropped with their content, and so is the store of a project that nobody opens", async () => {
	const project = scratch({ "a.txt": "first", "~/other/a.txt": "" });
	const old = await sessionIn(project);
	await old.script("echo second > a.txt");
	await old.script("echo third > a.txt");
	await old.script("true");
	await old.store.close();
	const store = storeOf(project);
	editJson(join(store, "prompts/1.jsonl"), (record) => (record.type === "prompt" ? { ...record, time: 0 } : record));
	editJson(join(store, "store.json"), (header) => ({ ...header, swept: 0 }));
	const next = await sessionIn(project);
	await next.script("true");
	await next.store.close();
	assert.deepEqual(await (await kept(project)).list(), []);
	assert.equal(readdirSync(join(store, "objects"), { recursive: true }).filter((it) => it.length > 2).length, 1);

	editJson(join(store, "store.json"), (header) => ({ ...header, expires: 0 }));
	await (await sessionIn({ ...project, cwd: project.path("~/other") })).script("true");
	assert.deepEqual([readdirSync(storesOf(project)).length, storeOf(project) === store], [1, false]);
});

test("a torn record spoils no other, a removed store is made again, and a later format is left alone", async () => {
	const project = scratch({ "a.txt": "a" });
	const [session, store] = [await sessionIn(project), await kept(project)];
	await session.script("touch b.txt");
	appendFileSync(join(storeOf(project), "prompts/1.jsonl"), '\n{"type":"ended","bat');
	await session.script("touch c.txt");
	assert.deepEqual(summary((await store.list())[0].files), ["added b.txt", "added c.txt"]);
	assert.equal((await session.store.log()).damaged, 1);

	rmSync(storesOf(project), { recursive: true });
	assert.deepEqual(await session.script("rm a.txt"), []);
	await store.undo();
	assert.equal(project.read("a.txt"), "a");

	editJson(join(storeOf(project), "store.json"), (header) => ({ ...header, version: 2 }));
	const before = stateOf(storeOf(project));
	assert.match((await session.script("true"))[0].message, /format 2, which needs a later Belay/);
	assert.deepEqual(stateOf(storeOf(project)), before);
});

test("the diff applies with git, leaves out the user's edits, and shows no secret", async () => {
	const key = "-----BEGIN OPENSSH PRIVATE KEY-----\nhush\n";
	const project = scratch({
		"a.txt": "1\r\n2\r\n",
		'o "d\td': "x\n",
		"b.txt": "b\n",
		".env": "KEY=hush\n",
		deploy: key,
	});
	const [session, store] = [await sessionIn(project), await kept(project)];
	const start = stateOf(project.cwd);
	await session.script(
		"printf '1\\r\\n3' > a.txt; chmod +x b.txt; rm o*; mkdir new; echo n > new/n.txt; ln -s a.txt link",
	);
	project.write("~/changes.patch", await store.diff());
	project.git("apply", "--reverse", "../changes.patch");
	assert.deepEqual(stateOf(project.cwd), start);

	session.prompt("secrets");
	await session.script("echo one >> b.txt; mv .env copy.txt; rm deploy; printf '\\0' > blob");
	project.write("b.txt", "b\none\nmine\n");
	await session.script("echo two >> b.txt");
	const diff = await store.diff();
	assert.deepEqual(diff.match(/^(\+\w+|Secret .*|Binary .*)/gm), [
		"Secret files a/.env and /dev/null differ",
		"+one",
		"+two",
		"Binary files /dev/null and b/blob differ",
		"Secret files /dev/null and b/copy.txt differ",
		"Secret files a/deploy and /dev/null differ",
	]);
	assert.doesNotMatch(diff, /hush/);
});

test("the API refuses what could turn into a larger undo than was meant", async () => {
	const project = scratch();
	await (await sessionIn(project)).script("touch a");
	const store = await kept(project);
	for (const options of [{ path: "a" }, { dry_run: true }, { paths: [] }, { paths: "a" }, { id: "1" }, 1]) {
		await assert.rejects(store.undo(options), TypeError);
	}
	await assert.rejects(store.undo({ id: 9 }), /no prompt 9/);
	assert.deepEqual(summary((await store.undo({ dryRun: true })).files), ["deleted a"]);
	assert.ok(project.exists("a"));
});

test("a file that outgrows the store goes back with --force, and a large folder outside is named", async () => {
	const project = scratch({ "a.txt": "a" });
	for (let index = 0; index < 2100; index++) project.write(`~/many/${index}`, "");
	const [session, store] = [await sessionIn(project), await kept(project)];
	await session.script("truncate -s 33M a.txt");
	await session.call(() => rmSync(project.path("~/many"), { recursive: true }), {
		tool: "bash",
		command: "rm -r ../many",
	});
	assert.deepEqual(summary((await store.undo()).left), [`notKept ${project.path("~/many")}`, "tooLarge a.txt"]);
	await store.undo({ force: true });
	assert.equal(project.read("a.txt"), "a");
});

test("a copy of a secret is not shown, and an emptied header is made again", async () => {
	const project = scratch({ "api/.env": "KEY=hush\n" });
	await (await sessionIn(project)).script("cp api/.env backup.txt");
	writeFileSync(join(storeOf(project), "store.json"), "");
	assert.match(await (await kept(project)).diff(), /^Secret files .* differ\n$/m);
});
