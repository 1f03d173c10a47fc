// The gate in real Pi with nobody at the keyboard.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { POLICY, ROOT, scratch } from "../support/scratch.mjs";

const FILES = { "src/app.js": "app\n", "a.txt": "alpha\n" };
const read = (path) => ({ tool: "read", args: { path } });
const write = (path) => ({ tool: "write", args: { path, content: "new\n" } });
const edit = (path, oldText = "alpha") => ({ tool: "edit", args: { path, edits: [{ oldText, newText: "beta" }] } });
const errors = ({ toolResults }) => toolResults.map((result) => result.isError);

test("a read runs; a wrapped delete and a redirection stop, change nothing and are lines on stderr", async () => {
	const project = scratch(FILES);
	const script = [bash("cat a.txt"), bash("env X=1 timeout 5 sh -c 'rm -r src'"), bash("echo x > b.txt")];
	const run = await runPi(project, { script });
	const [shown, deleted, redirected] = run.toolResults;
	assert.deepEqual(errors(run), [false, true, true]);
	assert.match(shown.text, /alpha/);
	assert.match(deleted.text, /`rm -r src` deletes src.*commandPolicy\.destructive[\s\S]*nobody is here/);
	assert.match(redirected.text, /write or edit tool/);
	assert.ok(project.exists("src/app.js") && !project.exists("b.txt"));
	assert.equal(run.stderr.match(/^belay: blocked bash: /gm).length, 2);
});

test("a file is read before it is edited or replaced, and one that the model wrote counts as read", async () => {
	const project = scratch({ ...FILES, "b.txt": "alpha\n", "c.txt": "alpha\n" });
	const script = [
		edit("a.txt"),
		write("src/app.js"),
		[read("a.txt"), edit("a.txt")],
		edit("@./a.txt"),
		write("new.txt"),
		edit("new.txt", "new"),
		bash("cat b.txt; cat c.txt | wc -l"),
		edit("b.txt"),
		edit("c.txt"),
	];
	const run = await runPi(project, { script });
	assert.deepEqual(errors(run), [true, true, false, true, false, false, false, false, false, true]);
	assert.match(run.toolResults[0].text, /has not been read/);
	assert.deepEqual(["a.txt", "src/app.js", "c.txt"].map(project.read), ["beta\n", "app\n", "alpha\n"]);
});

test("a part of a file licenses an edit, and only all of it a write, also after a resume", async () => {
	const long = Array.from({ length: 900 }, (_, line) => `line ${line}.\n`).join("");
	const project = scratch({ a: long, b: long, c: long, d: long.repeat(3), e: "alpha\n", f: long });
	const part = (path, offset, limit) => ({ tool: "read", args: { path, offset, limit } });
	const reads = [part("a", 1, 40), part("b", 501), part("b", 1, 500), read("d"), part("f", 2)];
	const script = [[...reads, bash("head -40 c; sed -n 1,200p e")], edit("a", "line 7."), [..."adf"].map(write)];
	const run = await runPi(project, { script });
	assert.deepEqual(errors(run).slice(6), [false, true, true, true]);
	assert.match(run.toolResults[7].text, /only a part has been read/);
	const resumed = await runPi(project, { script: [[..."abcde"].map(write)], args: ["--continue"] });
	assert.deepEqual(errors(resumed), [true, false, true, true, false]);
	assert.equal(project.read("c"), long);
});

test("a database or an output that the session made may go, and the user's may not", async () => {
	// A checkpoint would hold notes.txt, and so let output replace it.
	const off = { [`~/${POLICY}`]: { features: { checkpoints: false } } };
	const project = scratch({ ...off, "old.db": "rows", "notes.txt": "mine", ".env": "A=1\n" });
	const script = [
		bash(`node -e "for (const name of ['new', 'later']) fs.writeFileSync(name + '.db', 'rows')"; ls > list.txt; false`),
		bash("sed -i.bak s/1/2/ .env"),
		["rm new.db", "ls -a > list.txt", "rm old.db", "rm .env", "ls > notes.txt"].map(bash),
		read("notes.txt"),
		bash("ls > notes.txt"),
	];
	const run = await runPi(project, { script });
	assert.deepEqual(errors(run).slice(2), [false, false, true, true, true, false, false]);
	assert.match(run.toolResults[4].text, /old\.db, a database that git does not track/);
	const resumed = await runPi(project, { script: [["rm later.db", "rm .env"].map(bash)], args: ["--continue"] });
	assert.deepEqual(errors(resumed), [false, true]);
});

test("a read still counts when the session is resumed, and not in a new one", async () => {
	const project = scratch(FILES);
	await runPi(project, { script: [read("a.txt")] });
	assert.deepEqual(errors(await runPi(project, { script: [edit("a.txt")], args: ["--continue"] })), [false]);
	assert.deepEqual(errors(await runPi(project, { script: [edit("a.txt", "beta")] })), [true]);
});

test("a repository's policy tightens at once, and loosens only with --approve", async () => {
	const rules = [{ id: "no-wc", when: { program: "wc" }, action: "block", message: "No counting." }];
	const project = scratch({ ...FILES, [POLICY]: { commandPolicy: { destructive: "allow" }, rules } });
	const script = [bash("wc -l a.txt"), bash("rm -r src")];
	const untrusted = await runPi(project, { script });
	assert.deepEqual(errors(untrusted), [true, true]);
	assert.match(untrusted.toolResults[0].text, /No counting/);
	assert.match(untrusted.stderr, /can only tighten until you trust it/);
	assert.ok(project.exists("src"));
	assert.deepEqual(errors(await runPi(project, { script, args: ["--approve"] })), [true, false]);
	assert.ok(!project.exists("src"));
});

test("--belay-policy loosens without trusting the repository", async () => {
	const project = scratch({ ...FILES, "~/ci.json": { commandPolicy: { destructive: "allow" } } });
	await runPi(project, { script: [bash("rm -r src")], args: ["--belay-policy", project.path("~/ci.json")] });
	assert.ok(!project.exists("src"));
});

test("the model cannot write itself a policy, and a warning reaches it with the result", async () => {
	const rules = [{ id: "slow", when: { program: "ls" }, action: "warn", message: "Prefer git ls-files." }];
	const project = scratch({ [`~/${POLICY}`]: { rules, comandPolicy: {} } });
	const run = await runPi(project, { script: [write(POLICY), bash("ls")] });
	assert.deepEqual(errors(run), [true, false]);
	assert.ok(!project.exists(POLICY));
	assert.match(run.toolResults[1].text, /Belay warns: .*Prefer git ls-files/);
	assert.equal(run.stderr.match(/Did you mean "commandPolicy"/g).length, 1);
});

for (const [missing, isCopied] of [
	["addon", (path) => !path.endsWith(".node")],
	["compiled code", (path) => !path.startsWith(join(ROOT, "dist"))],
]) {
	test(`without its ${missing}, the gate blocks and says how to mend it`, async () => {
		const project = scratch(FILES);
		for (const part of ["package.json", "Cargo.toml", "extension", "dist", "native"]) {
			cpSync(join(ROOT, part), project.path(`~/belay/${part}`), { recursive: true, filter: isCopied });
		}
		const run = await runPi(project, { script: [bash("rm -r src")], extensions: [project.path("~/belay")] });
		assert.match(run.toolResults[0].text, /could not load.*npm run build/);
		assert.ok(project.exists("src"));
	});
}
