// One file under each of its names. What is expected follows the file system that holds the temp folder.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { runPi } from "../support/pi.mjs";
import { judged } from "../support/policy.mjs";
import { POLICY, scratch, underWine } from "../support/scratch.mjs";

const ignoresCase = scratch({ a: "" }).exists("A");
const caseless = { skip: !ignoresCase && "the temp folder's file system heeds case" };
const windows = { skip: process.platform !== "win32" && "these are Windows's spellings" };
const macos = { skip: process.platform !== "darwin" && "these are macOS's links" };
const FILES = { ".env": "KEY=hidden", "src/a.js": "a", "package.json": {}, "~/.ssh/id_rsa": "hidden" };
const write = (path) => ({ tool: "write", args: { path, content: "text" } });
const read = (path) => ({ tool: "read", args: { path } });
const inGitBash = (path) => path.replace(/^(.):/, (_, drive) => `/${drive.toLowerCase()}`).replaceAll("\\", "/");

async function expectActions(action, expected, commands) {
	for (const command of commands) assert.equal(await action(command), expected, command);
}

/** Both Pi's tool and the shell are seen to read a secret at each of `paths`, or at none. */
async function expectSecret({ onFile, verdict }, expected, paths) {
	for (const path of paths) {
		const verdicts = await Promise.all([onFile("read", path), verdict(`cat '${path}'`)]);
		for (const { secrets } of verdicts) assert.equal(secrets.length > 0, expected, path);
	}
}

async function expectProtected({ onFile, verdict }, expected, paths) {
	for (const path of paths) {
		const verdicts = await Promise.all([onFile("write", path), verdict(`cp src/a.js '${path}'`)]);
		for (const { reason } of verdicts) assert.equal(reason.includes("changeProtected"), expected, path);
	}
}

test("secrets and protected files are known by their absolute paths, URLs and the home", async () => {
	const project = await judged(FILES);
	await expectSecret(project, true, [".env", project.path(".env"), project.path("~/.ssh/id_rsa")]);
	await expectSecret(project, false, [".env.example", project.path("src/a.js")]);
	await expectProtected(project, true, [project.path(".git/config"), project.path("~/.pi/agent/settings.json")]);
	await expectProtected(project, false, [project.path("src/b.js")]);
	for (const path of [pathToFileURL(project.path("~/.ssh/id_rsa")).href, "~/.ssh/id_rsa"]) {
		assert.deepEqual((await project.onFile("read", path)).secrets, [project.path("~/.ssh/id_rsa")]);
	}
	assert.deepEqual((await project.verdict("cat ~/.ssh/id_rsa")).secrets, [project.path("~/.ssh/id_rsa")]);
});

test("each system's own stores and start-up folders are covered", async () => {
	const project = await judged(FILES);
	const paths = (...names) => names.map((name) => project.path(`~/${name}`));
	await expectSecret(project, true, paths("AppData/Roaming/GitHub CLI/hosts.yml", "_netrc"));
	const startup = "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup/a.cmd";
	await expectProtected(project, true, paths(startup, "OneDrive/Documents/PowerShell/profile.ps1"));
});

test("case counts only where the file system heeds it", async () => {
	const rules = [{ id: "keep", action: "block", when: { path: "Vendor/**" } }];
	const project = await judged({ ...FILES, [`~/${POLICY}`]: { rules } });
	await expectSecret(project, ignoresCase, [".ENV", "new/.Env.Local", project.path("~/.SSH/ID_RSA")]);
	await expectProtected(project, ignoresCase, [".GIT/config", ".git/HOOKS/new", ".PI/Settings.json"]);
	assert.equal((await project.onFile("write", "vendor/a")).action, ignoresCase ? "block" : "allow");
	assert.equal(await project.action("rm .GIT/HEAD"), ignoresCase ? "ask" : "allow");
});

test("a tracked file is known in any case", { skip: caseless.skip || underWine }, async () => {
	const project = await judged({ ...FILES, "dist/a.js": "a" });
	assert.equal(await project.action("rm -r dist"), "allow");
	project.git("update-index", "--add", "--cacheinfo", `100644,${"1".repeat(40)},Dist/a.js`);
	assert.equal(await project.action("rm -r dist"), "ask");
});

test("the project and its output are known in any case", caseless, async () => {
	const project = await judged({ ...FILES, "node_modules/a/a.js": "a" });
	await expectActions(project.action, "ask", ["rm -r ../SHOP", `rm -r '${project.cwd.toUpperCase()}'`]);
	await expectActions(project.action, "allow", ["rm -r NODE_MODULES", "rm -r ../SHOP/node_modules"]);
});

test("a link does not hide a protected folder", async (t) => {
	const project = await judged(FILES);
	try {
		symlinkSync(project.path(".git"), project.path("link"), "junction");
	} catch {}
	if (!project.exists("link/config")) return t.skip("this file system has no links");
	await expectProtected(project, true, ["link/config"]);
	assert.equal(await project.action("rm -r link"), "allow");
});

test("every Windows spelling of a file is that file", windows, async () => {
	const project = await judged(FILES);
	const spellings = (path) => [
		...[path.toLowerCase(), path.replaceAll("\\", "/"), inGitBash(path), `/cygdrive${inGitBash(path)}`],
		...[`\\\\?\\${path}`, `\\\\.\\${path}`, `\\\\localhost\\${path.replace(":", "$")}`, path.slice(2)],
		...[`${path}.`, `${path} . `, `${path}::$DATA`, path.replace(/\\(?=[^\\]*$)/, ".\\")],
	];
	await expectSecret(project, true, [...spellings(project.path("~/.ssh/id_rsa")), "src\\..\\.env", ".env."]);
	await expectProtected(project, true, spellings(project.path(".git/config")));
	await expectProtected(project, true, [
		".git::$INDEX_ALLOCATION\\hooks\\new",
		`${project.cwd.slice(0, 2)}.git\\config`,
	]);
	await expectSecret(project, false, spellings(project.path("src/a.js")));
	assert.equal((await project.verdict('cat "$USERPROFILE/.ssh/id_rsa"')).secrets.length, 1);
});

test("Windows's drives, system folders and temp folder are told apart", windows, async () => {
	const project = await judged({ ...FILES, "node_modules/a/a.js": "a" });
	const system = ["rm /c/Windows/win.ini", "rm 'C:\\Program Files\\a\\a.dll'", "chmod -R 777 /c/Windows", "mv /d/ a"];
	await expectActions(project.action, "ask", [...system, "rm -r /", "rm -r /d/work", "rm -r 'src\\'"]);
	await expectActions(project.action, "ask", ["rm /etc/profile", 'docker run -v "$PWD":/tmp/w a rm -r /tmp/w/src']);
	const modules = project.path("node_modules");
	const output = [`rm -r '${modules}'`, `rm -r '${inGitBash(modules)}'`, "rm -r '.\\node_modules\\a'"];
	const temp = ["rm -r /tmp/a", "ls > /tmp/a", 'ls > "$TEMP/a"', 'a=$(mktemp -d); rm -r "$a"', "ls > /dev/null"];
	await expectActions(project.action, "allow", [...output, ...temp]);
});

test("PowerShell's paths are judged as bash's are", windows, async () => {
	const { policy, path, cwd } = await judged({ ...FILES, "node_modules/a/a.js": "a" });
	const verdict = (command) => policy.evaluate({ tool: "powershell", input: { command } });
	const action = async (command) => (await verdict(command)).action;
	const key = path("~/.ssh/id_rsa");
	for (const name of [
		key,
		key.slice(2),
		`\\\\?\\${key}`,
		"~\\.SSH\\id_rsa",
		"$env:USERPROFILE\\.ssh\\id_rsa",
		".\\.env.",
	]) {
		assert.equal((await verdict(`Get-Content "${name}"`)).secrets.length, 1, name);
	}
	const harmful = [`rm -r '${cwd}\\SRC'`, "rm C:\\Windows\\win.ini", "rm -r C:\\", "cp src\\a.js .GIT\\config"];
	await expectActions(action, "ask", harmful);
	await expectActions(action, "allow", [`rm -r '${cwd}\\node_modules'`, "rm -r $env:TEMP\\a"]);
});

test("a rule's glob may be written as Windows writes a path", windows, async () => {
	const rules = [{ id: "keep", action: "block", when: { path: ["vendor\\**", "~\\notes\\", "q:\\data\\*.db"] } }];
	const { onFile } = await judged({ [`~/${POLICY}`]: { rules } });
	const action = async (path) => (await onFile("write", path)).action;
	await expectActions(action, "block", ["vendor/a/b", "~/notes/a", "/q/data/a.db"]);
	await expectActions(action, "allow", ["src/vendor.js", "/q/data/old/a.db"]);
});

test("macOS's second names for its folders are seen through", macos, async () => {
	const project = await judged(FILES);
	await expectSecret(project, true, [`/System/Volumes/Data${project.path("~/.ssh/id_rsa")}`]);
	await expectProtected(project, true, ["/etc/sudoers", "/private/etc/sudoers"]);
	await expectActions(project.action, "ask", ["rm /var/db/a"]);
	await expectActions(project.action, "allow", ["rm -r /tmp/a", "rm -r /private/tmp/a"]);
});

test("a restricted session writes only plans and reads no secret, under any name", async () => {
	const project = scratch({ ...FILES, ".pi/plans/old.md": "old" });
	const streams = process.platform === "win32" ? [read(".env::$DATA"), write(".pi\\plans\\a.js:a.md")] : [];
	const refused = [read(ignoresCase ? ".ENV" : ".env"), write("src/a.md"), write(".pi/plans/../a.md"), ...streams];
	const script = [write(project.path(".pi/plans/a.md")), write(".PI/Plans/b.md"), ...refused];
	const { toolResults } = await runPi(project, { script, args: ["--tools", "read,write"] });
	assert.deepEqual(
		toolResults.map(({ text }) => text.includes("[guard R")),
		[false, !ignoresCase, ...refused.map(() => true)],
	);
	assert.equal(project.read(".pi/plans/a.md"), "text");
});

test("a file that is read and changed in two cases is one file", caseless, async () => {
	const project = scratch({ ...FILES, [`~/${POLICY}`]: { validationCommands: ["node --test"] } });
	const { toolResults, requests } = await runPi(project, { script: [read("SRC/a.js"), write("src/A.JS")] });
	assert.deepEqual([toolResults[1].isError, project.read("src/a.js")], [false, "text"]);
	const reminder = JSON.stringify(requests.at(-1).messages.findLast(({ role }) => role === "user"));
	assert.deepEqual(reminder.match(/src\/a\.js/gi), ["src/a.js"]);
});
