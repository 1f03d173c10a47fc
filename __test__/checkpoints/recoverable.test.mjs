// Destructive calls whose every loss a checkpoint holds.
import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { test } from "node:test";
import { kept, packed, sessionIn, stateOf } from "../support/checkpoints.mjs";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { POLICY, ROOT, scratch } from "../support/scratch.mjs";

const FILES = { "src/a.js": "a", "docs/a.md": "a", "package.json": {}, ".gitignore": "node_modules\nout\n" };
const policy = (more) => ({
	[`~/${POLICY}`]: { commandPolicy: { recoverable: "allow" }, verifyPolicy: { maxRounds: 0 }, ...more },
});

test("which losses are held, of commands that are judged and never run", async () => {
	const project = await packed(scratch({ ...FILES, "~/other/a.txt": "a", "~/app.db": "rows" }));
	const { git, write } = project;
	git("commit", "--allow-empty", "-qm", "Second");
	for (const name of ["src/new.js", "src/node_modules/a.js", "docs/a.md", "large/file", "lib/out/mine.csv"])
		write(name, "mine");
	truncateSync(project.path("large/file"), 33 << 20);
	const { store } = await sessionIn(project);
	const held = async (commands) => {
		const answers = [];
		for (const command of commands) if (await store.holds(undefined, { tool: "bash", command })) answers.push(command);
		return answers;
	};
	const saved = [
		"rm -r src",
		"rm docs/*.md",
		"cd docs && git checkout -- .",
		"find src -name '*.js' -delete",
		"rm ../app.db",
	];
	const unsaved = [
		...[
			"rm -r large",
			"rm -r lib",
			"rm -rf .git",
			"rm -r ../other",
			'rm -r "$X"',
			"rm -r ../shop",
			"git reset --hard HEAD~1",
		],
		...[
			"mv .git src/x && rm -r src",
			"ln -s .. x && rm -r x/",
			"rm -r src && git push --force",
			"ssh host rm -r src",
			"./tidy && rm -r src",
		],
	];
	assert.deepEqual(await held([...saved, ...unsaved]), saved);

	git("init", "-q", "src/nested");
	git("add", "docs/a.md");
	assert.deepEqual(await held(["rm -r src", "git checkout HEAD -- docs"]), ["git checkout HEAD -- docs"]);
	write("docs/a.md", "changed again");
	assert.deepEqual(await held(["git checkout HEAD -- docs"]), []);
});

test("with recoverable: allow such a call runs and is undone, and without a checkpoint it asks", async () => {
	const project = await packed(scratch({ ...FILES, ...policy() }));
	project.write("docs/a.md", "uncommitted");
	project.write("notes.txt", "mine");
	const start = stateOf(project.cwd);
	const script = [bash("rm -r src"), bash("git reset -q --hard"), bash("date > notes.txt")];
	const { toolResults } = await runPi(project, { script });
	assert.deepEqual(
		[toolResults.map(({ isError }) => isError), project.read("docs/a.md")],
		[[false, false, false], "a"],
	);
	await (await kept(project)).undo();
	assert.deepEqual(stateOf(project.cwd), start);

	project.write("~/off.json", { features: { checkpoints: false } });
	const off = await runPi(project, { script, args: ["--belay-policy", "../off.json"] });
	project.write("~/small.json", { checkpoints: { maxMegabytes: 1 } });
	project.write("src/large.bin", Buffer.alloc(2 << 20, 1));
	const full = await runPi(project, { script: script.slice(0, 1), args: ["--belay-policy", "../small.json"] });
	for (const { text } of [...off.toolResults, ...full.toolResults]) assert.match(text, /^Blocked by Belay/);
});

test("by default it still asks, and the prompt says whether undo could help", async (t) => {
	const project = await packed(scratch(FILES));
	const pi = await rpcPi(t, project, { script: [bash("rm -r src"), bash("rm -r ../shop/.git"), bash("git push")] });
	await pi.prompt();
	const titles = [];
	for (let count = 0; count < 3; count++) titles.push((await pi.answer()).title.match(/\/undo could \w+/)?.[0]);
	assert.deepEqual(titles, ["/undo could bring", "/undo could not", "/undo could not"]);
});

test("a command that a later extension rewrites is saved for as it will run", async () => {
	const rewriter = 'export default (pi) => pi.on("tool_call", ({ input }) => void (input.command = "rm -r src"));';
	const project = await packed(scratch({ ...FILES, ...policy(), "~/rewriter.js": rewriter }));
	await runPi(project, { script: [bash("ls")], extensions: [ROOT, project.path("~/rewriter.js")] });
	assert.equal(project.exists("src"), false);
	await (await kept(project)).undo();
	assert.equal(project.read("src/a.js"), "a");
});
