// save_plan and git_inspect in real Pi, with real git.
import assert from "node:assert/strict";
import { chmodSync, readdirSync, readFileSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { test } from "node:test";
import { runPi } from "../support/pi.mjs";
import { POLICY, ROOT, scratch } from "../support/scratch.mjs";
import { calling } from "../support/web.mjs";

const SECRET = "hunter2-value";
const texts = ({ toolResults }) => toolResults.map(({ text }) => text);
const inspect = (project, inputs) => runPi(project, calling("git_inspect", inputs));

function repository(files = {}) {
	const project = scratch({
		"src/cart.js": "one\ntwo\n",
		".env": `KEY=${SECRET}\n`,
		".env.example": "KEY=\n",
		...files,
	});
	project.git("add", "-A");
	project.git("commit", "-qm", "Add the cart");
	project.write("src/cart.js", "one\ntwo\nthree\n");
	project.git("commit", "-qam", "Count to three");
	project.write("src/cart.js", "one\ntwo\nthree\nfour\n");
	return project;
}

test("save_plan stays in its folders, revises its own plan and overwrites no other", async () => {
	const project = scratch({ ".pi/plans/cart.md": "someone else's", "src/a.md": "source" });
	symlinkSync("../../src/a.md", project.path(".pi/plans/linked.md"));
	const plan = (name, content, location) => ({ tool: "save_plan", args: { name, content, location } });
	const editedByHand = () => {
		project.write(".pi/plans/cart-2.md", `${project.read(".pi/plans/cart-2.md")}, edited`);
		return plan("Cart.md", "third");
	};
	const script = [
		plan("Cart.md", "first"),
		plan("Cart.md", "second"),
		editedByHand,
		plan("../../src/a", "up"),
		plan("linked", "source"),
		plan("Größe ändern", "mine", "user"),
		plan("..", "a"),
		plan("a", " "),
	];
	const run = await runPi(project, calling("save_plan", [], { script }));
	const plans = readdirSync(project.path(".pi/plans")).map((name) => [name, project.read(`.pi/plans/${name}`)]);
	assert.deepEqual(Object.fromEntries(plans), {
		"cart.md": "someone else's",
		"cart-2.md": "second, edited",
		"cart-3.md": "third",
		"src-a.md": "up",
		"linked.md": "source",
		"linked-2.md": "source",
	});
	assert.equal(project.read("~/.pi/agent/plans/größe-ändern.md"), "mine");
	assert.deepEqual(texts(run).slice(-2), ["`name` needs a letter or a digit.", "The plan is empty."]);
	const entries = run.events.filter(({ entry }) => entry?.customType === "belay-plan").map(({ entry }) => entry.data);
	assert.deepEqual([entries.length, entries[0]], [6, { version: 1, path: project.path(".pi/plans/cart-2.md") }]);
});

test("save_plan refuses a folder of plans that links elsewhere", async () => {
	const project = scratch({ ".pi/keep": "", "src/a": "" });
	symlinkSync("../src", project.path(".pi/plans"));
	assert.match(texts(await runPi(project, calling("save_plan", [{ name: "a", content: "a" }])))[0], /is a link/);
	assert.deepEqual(readdirSync(project.path("src")), ["a"]);
});

test("the tools are inactive unless asked for, can be turned off, and yield their names to another extension", async () => {
	const offered = ({ requests }) => requests[0].tools.map((tool) => tool.function.name);
	assert.deepEqual(offered(await runPi(scratch(), {})), ["read", "bash", "edit", "write"]);
	const added = {
		settings: { defaultTools: ["+web_fetch", "+npm_info"] },
		args: ["--tools", "+git_inspect,-npm_info"],
	};
	assert.deepEqual(offered(await runPi(scratch(), added)).slice(4), ["web_fetch", "git_inspect"]);
	const off = scratch({ [`~/${POLICY}`]: { features: { research: false } } });
	assert.deepEqual(offered(await runPi(off, calling("web_fetch", []))), ["read"]);
	const project = scratch({
		"other.js": `export default (pi) => pi.registerTool({ name: "web_fetch", label: "", description: "", parameters: { type: "object", properties: {} },
			execute: async () => ({ content: [{ type: "text", text: "theirs" }] }) });`,
	});
	const extensions = [ROOT, project.path("other.js")];
	assert.deepEqual(texts(await runPi(project, calling("web_fetch", [{}], { extensions }))), ["theirs"]);
});

test("git_inspect answers its six subcommands, with no patch", async () => {
	const project = repository();
	const cases = [
		[{ subcommand: "log", ref: "", path: "" }, /^\w+ [\d-]+ test \(HEAD -> main\) Count to three\n.*Add the cart$/],
		[{ subcommand: "log", grep: "THE CART" }, /^.*Add the cart$/],
		[{ subcommand: "log", limit: 1, path: "@src" }, /^.*Count to three$/],
		[{ subcommand: "show" }, /Count to three\n\n src\/cart.js \| 1 \+\n 1 file changed, 1 insertion\(\+\)$/],
		[{ subcommand: "show", ref: "HEAD~1" }, /\.env +\| 1 \+/],
		[{ subcommand: "diff", ref: "HEAD~1" }, /^ src\/cart.js \| 2 \+\+\n 1 file changed.*$/],
		[{ subcommand: "diff", staged: true }, /^Nothing to show.$/],
		[{ subcommand: "status" }, /^## main\n M src\/cart.js$/],
		[{ subcommand: "blame", path: "src/cart.js", lines: "2-3" }, /^.* 2\) two\n.* 3\) three$/],
		[{ subcommand: "blame", path: ".env.example", ref: "HEAD" }, /1\) KEY=$/],
		[{ subcommand: "ls-files", path: "src" }, /^src\/cart.js$/],
		[{ subcommand: "log", ref: "nowhere" }, /git failed: .*bad revision/],
	];
	const results = texts(
		await inspect(
			project,
			cases.map(([input]) => input),
		),
	);
	for (const [index, [, pattern]] of cases.entries()) assert.match(results[index], pattern);
});

test("no value becomes an option, and no spelling of a revision prints a file", async () => {
	const project = repository();
	const blob = project.git("rev-parse", "HEAD:.env").trim();
	project.git("tag", "file", blob);
	const refs = ["-p", " --output=out", "HEAD:.env", ":.env", blob, "file", "HEAD^{tree}"];
	const inputs = [
		...["show", "log", "diff"].flatMap((subcommand) => refs.map((ref) => ({ subcommand, ref }))),
		{ subcommand: "diff", path: "--output=out" },
		{ subcommand: "log", grep: "--output=out" },
		{ subcommand: "blame", path: "src/cart.js", lines: "1 --contents=.env" },
		{ subcommand: "push" },
	];
	const run = await inspect(project, inputs);
	for (const text of texts(run).slice(0, refs.length)) assert.match(text, /`ref` must be a commit|git failed/);
	assert.deepEqual(texts(run).slice(-4, -2), ["Nothing to show.", "Nothing to show."]);
	assert.equal(run.toolResults.length, inputs.length);
	assert.ok(!JSON.stringify(run.requests).includes(SECRET));
	assert.ok(!project.exists("out"));
});

test("blame is held to the policy on reading secrets", async () => {
	const project = repository({ [`~/${POLICY}`]: { filePolicy: { readSecret: "block" } } });
	const options = calling("git_inspect", [{ subcommand: "blame", path: ".env" }]);
	const run = await runPi(project, { ...options, args: ["--tools", "read,edit,write,git_inspect"] });
	assert.match(texts(run)[0], /Blocked by Belay.*readSecret/);
});

test("the repository's configuration starts no program, shows no file and changes nothing", async () => {
	const project = repository({ ".gitattributes": "*.js filter=a=b diff=shown\n*.txt filter=long\n", "a.txt": "a\n" });
	const program = (name) => {
		project.write(`~/bin/${name}`, `#!/bin/sh\ntouch "$HOME/ran/${name}"\nexit 1\n`);
		chmodSync(project.path(`~/bin/${name}`), 0o755);
		return project.path(`~/bin/${name}`);
	};
	project.git("clone", "-q", ".", "inner");
	project.git("add", "inner");
	project.git("-C", "inner", "config", "core.fsmonitor", program("submodule"));
	const signed = project
		.git("cat-file", "commit", "HEAD")
		.replace("\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----\n\n");
	project.write("~/signed", signed);
	project.git("update-ref", "HEAD", project.git("hash-object", "-t", "commit", "-w", project.path("~/signed")).trim());
	const settings = {
		"core.fsmonitor": program("fsmonitor"),
		"core.pager": program("pager"),
		"core.hooksPath": project.path("~/bin"),
		"diff.external": program("external"),
		"diff.shown.textconv": program("textconv"),
		"filter.a=b.clean": program("clean"),
		"filter.long.process": program("process"),
		"gpg.program": program("gpg"),
		"log.showSignature": "true",
		"format.pretty": "%G? %s",
		"blame.ignoreRevsFile": ".env",
		"color.ui": "always",
	};
	program("post-index-change");
	for (const setting of Object.entries(settings)) project.git("config", ...setting);
	project.write("~/ran/.keep", "");
	const ran = () => readdirSync(project.path("~/ran")).filter((name) => name !== ".keep");
	const touch = (seconds) => utimesSync(project.path("a.txt"), seconds, seconds);

	touch(1000);
	const index = readFileSync(project.path(".git/index"));
	const inputs = ["log", "show", "diff", "status", "ls-files"].map((subcommand) => ({ subcommand }));
	const run = await inspect(project, [...inputs, { subcommand: "blame", path: "src/cart.js" }]);
	assert.deepEqual(
		run.toolResults.map(({ isError, text }) => isError && text),
		Array(6).fill(false),
	);
	assert.deepEqual(ran(), []);
	assert.doesNotMatch(texts(run).join(), new RegExp(`${SECRET}|\\{1b\\}`));
	assert.doesNotMatch(texts(run)[2], /a\.txt/);
	assert.deepEqual(readFileSync(project.path(".git/index")), index);

	// Plain git does run them, so the settings above are live.
	const plainly = ["log", "show", "diff HEAD~1 HEAD", "diff src", "diff a.txt", "status inner"];
	for (const line of plainly) {
		try {
			project.git(...line.split(" "));
		} catch {}
	}
	for (const name of ["clean", "external", "fsmonitor", "gpg", "process", "submodule", "textconv"])
		assert.ok(ran().includes(name), name);
});

test("a partial clone does not fetch what it lacks", async () => {
	const origin = repository();
	origin.git("config", "uploadpack.allowFilter", "true");
	const project = scratch();
	rmSync(project.path(".git"), { recursive: true });
	project.git("clone", "-q", "--filter=blob:none", "--no-checkout", `file://${origin.cwd}`, ".");
	project.git("config", "remote.origin.uploadpack", 'touch "$HOME/ran"; git-upload-pack');
	assert.match(texts(await inspect(project, [{ subcommand: "show" }]))[0], /git failed/);
	assert.ok(!project.exists("~/ran"));
	project.git("show", "--stat");
	assert.ok(project.exists("~/ran"));
});

test("a restricted session is refused secret files in every spelling", async () => {
	const project = repository({
		".envrc": SECRET,
		"api/.env.local": SECRET,
		"key.pem": SECRET,
		[POLICY]: { filePolicy: { secrets: ["*.pem"] } },
	});
	symlinkSync(".env", project.path("notes"));
	const paths = [
		".env",
		"@.env",
		"./.env",
		"src/../.env",
		".env/",
		"~/shop/.env",
		`file://${project.cwd}/%2Eenv`,
		"notes",
		".envrc",
		"api/.env.local",
		"key.pem",
	];
	const patterns = [".en*", ":(top).env", ":/.env"];
	const inputs = [...paths, ...patterns].map((path) => ({ subcommand: "blame", path }));
	for (const args of [
		["--start-mode", "plan"],
		["--tools", "read,git_inspect"],
	]) {
		const run = await runPi(project, calling("git_inspect", inputs, { args }));
		for (const [index, path] of paths.entries()) assert.match(texts(run)[index], /Blocked by Belay.*secret/, path);
		assert.ok(!JSON.stringify(run.requests).includes(SECRET));
	}
	const unrestricted = await runPi(project, calling("git_inspect", [inputs[0]], { args: ["--start-mode", "build"] }));
	assert.match(texts(unrestricted)[0], new RegExp(SECRET));
});

test("plan mode has all five tools, and can save its plan", async () => {
	const project = scratch();
	const run = await runPi(
		project,
		calling("save_plan", [{ name: "a", content: "b" }], { args: ["--start-mode", "plan"] }),
	);
	const offered = run.requests[0].tools.map((tool) => tool.function.name);
	for (const name of ["save_plan", "web_fetch", "web_search", "npm_info", "git_inspect"])
		assert.ok(offered.includes(name), name);
	assert.equal(project.read(".pi/plans/a.md"), "b");
});
