// Installs Belay outside the checkout with the real npm and Pi, and checks that what was installed works.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { bash } from "./model.mjs";
import { runPi } from "./pi.mjs";
import { ROOT, scratch } from "./scratch.mjs";

export const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
export const MANIFEST = manifestIn(ROOT);
const isWindows = process.platform === "win32";

function programOf(name, command) {
	const folder = join(ROOT, "node_modules", name);
	return join(folder, manifestIn(folder).bin[command]);
}

/** The user's own, with their registry and caches, but without the checkout's tools or what `npm test` adds. */
const ENV = {
	...Object.fromEntries(
		Object.entries(process.env).filter(([name]) => !/^(path$|npm_(?!config)|.*_prefix$)/i.test(name)),
	),
	PATH: [dirname(process.execPath), ...process.env.PATH.split(delimiter).filter((it) => !it.endsWith(".bin"))].join(
		delimiter,
	),
	npm_config_prefer_offline: "true",
	npm_config_loglevel: "notice",
	npm_config_audit: "false",
	npm_config_fund: "false",
};

/** Gives how a program ended and what it printed. */
export function attempt(program, args, { env, ...options }) {
	const shell = isWindows && program === "npm";
	const settings = { ...options, env: { ...ENV, ...env }, shell, maxBuffer: Infinity };
	return new Promise((resolve) => {
		execFile(program, args, settings, (error, stdout, stderr) =>
			resolve({ code: error ? error.code : 0, stdout, stderr }),
		);
	});
}

export async function succeed(program, args, options) {
	const result = await attempt(program, args, options);
	assert.equal(result.code, 0, `${program} ${args.join(" ")}\n${result.stdout}${result.stderr}`);
	return result;
}

export const newProject = (files) => scratch({ "src/a.txt": "work", "package.json": { type: "module" }, ...files });

/** Runs `pi ARGS` for the project's home. */
export function piCommand(project, args, env) {
	const pi = programOf("@earendil-works/pi-coding-agent", "pi");
	const own = { PI_CODING_AGENT_DIR: project.path("~/.pi/agent"), PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" };
	return attempt(process.execPath, [pi, ...args], { cwd: project.cwd, env: { ...own, ...env } });
}

export async function piInstall(project, source, env) {
	const result = await piCommand(project, ["install", source], env);
	assert.equal(result.code, 0, result.stdout + result.stderr);
	return result;
}

/** Runs Pi with only what `pi install` recorded. */
export function runInstalledPi(project, script, env) {
	const { packages } = JSON.parse(project.read("~/.pi/agent/settings.json"));
	return runPi(project, { script, env, extensions: [], settings: { packages } });
}

export async function assertPiIsGuarded(project) {
	const { toolResults, stderr } = await runInstalledPi(project, [bash("rm -r src"), bash("cat src/a.txt")]);
	assert.match(toolResults[0]?.text ?? stderr, /^Blocked by Belay[\s\S]*commandPolicy\.destructive/);
	assert.equal(toolResults[1].text, "work");
}

const ENTRY_POINTS = Object.keys(MANIFEST.exports).map((path) => MANIFEST.name + path.slice(1));

/** Gives the names that each entry point exports. */
async function importAll(project, node) {
	const code = `const names = {};
		for (const entry of ${JSON.stringify(ENTRY_POINTS)}) names[entry] = Object.keys(await import(entry));
		console.log(JSON.stringify(names));`;
	return JSON.parse((await succeed(node, ["--input-type=module", "-e", code], { cwd: project.cwd })).stdout);
}

/** For a project that depends on Belay: the entry points import, a command is supervised, and `belay check` judges. */
export async function assertRunsInNode(project, node = process.execPath) {
	const options = { cwd: project.cwd, env: { PI_CODING_AGENT_DIR: project.path("~/.pi/agent") } };
	await importAll(project, node);
	const code = `import { run } from "pi-belay";
		process.stdout.write((await run({ program: process.execPath, args: ["-p", "6 * 7"] })).stdout);`;
	assert.equal((await succeed(node, ["--input-type=module", "-e", code], options)).stdout, "42\n");

	const linked = project.path("node_modules/.bin/belay");
	const belay = isWindows ? project.path(`node_modules/pi-belay/${MANIFEST.bin.belay}`) : linked;
	const env = { ...options.env, PATH: [dirname(node), ENV.PATH].join(delimiter) };
	const check = (line) =>
		attempt(...(isWindows ? [node, [belay, "check", line]] : [belay, ["check", line]]), { ...options, env });
	assert.equal((await check("ls")).code, 0);
	const stopped = await check("rm -r src");
	assert.match(stopped.stdout, /commandPolicy\.destructive/);
	assert.ok(stopped.code > 1, stopped.stderr);
}

/** Every name that an entry point exports has a type, and the package's declarations hold no error. */
export async function assertHasTypes(project) {
	const lines = Object.entries(await importAll(project, process.execPath)).flatMap(([entry, names], index) => [
		`import * as entry${index} from "${entry}";`,
		...names.map((name) => `true satisfies IsTyped<typeof entry${index}.${name}>;`),
	]);
	project.write("consumer.ts", ["type IsTyped<T> = 0 extends 1 & T ? false : true;", ...lines].join("\n"));
	// A host of Pi's SDK has both of these.
	for (const scope of ["@earendil-works", "@types"].map((it) => `node_modules/${it}`)) {
		if (!existsSync(project.path(scope))) symlinkSync(join(ROOT, scope), project.path(scope), "junction");
	}
	const flags = "--noEmit --strict --module nodenext --types node --pretty false consumer.ts".split(" ");
	const { stdout, stderr } = await attempt(process.execPath, [programOf("typescript", "tsc"), ...flags], {
		cwd: project.cwd,
	});
	const errors = stdout.split("\n").filter((line) => line.includes("error TS"));
	assert.deepEqual({ errors: errors.filter((line) => !line.startsWith("../")), stderr }, { errors: [], stderr: "" });
}

/** A Node of this major version on PATH. */
export async function findNode(major) {
	const nodes = ENV.PATH.split(delimiter).map((folder) => join(folder, "node"));
	for (const node of nodes.filter(existsSync)) {
		if ((await attempt(node, ["--version"], {})).stdout.startsWith(`v${major}.`)) return realpathSync(node);
	}
}

export const pathWith = (folder) => [folder, ENV.PATH].join(delimiter);
