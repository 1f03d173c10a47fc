// Runs the real `pi` against a scripted model.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, lstatSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { startModel, textOf } from "./model.mjs";
import { ROOT, underWine } from "./scratch.mjs";

/** The scripts in `.ci` name other builds and versions. */
export const PI = process.env.BELAY_TEST_PI ?? join(ROOT, "node_modules/.bin/pi");
/** What npm's link or shim starts. On Windows, only a shell could run the shim. */
const PI_SCRIPT = join(ROOT, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js");
const preload = (name) => ["--require", join(ROOT, "__test__/support", name)];
/** Benchmarks and the demo, which run outside Node's test runner, get V8 as it comes. */
const preloads = [process.env.NODE_TEST_CONTEXT && "brief-run.cjs", underWine && "wine.cjs"].filter(Boolean);
/** The words that start a session. */
export const PI_COMMAND = process.env.BELAY_TEST_PI
	? [PI]
	: [process.execPath, ...preloads.flatMap(preload), PI_SCRIPT];
/** Only keeps a failing test from hanging. */
const LIMIT_MS = 120_000;

const CACHES = join(ROOT, "target/test-caches");
/** For a program that imports Pi's modules. Pi's own command turns this cache on by itself. */
export const CACHED_CODE = { NODE_COMPILE_CACHE: join(CACHES, "node-compile-cache") };

/** Pi keeps its compiled code in TMPDIR, and takes nearly twice as long to start without it. It must be able to write there. */
export function shareCaches(project, { uid, gid } = {}) {
	for (const name of ["jiti", "node-compile-cache"]) {
		const [shared, own] = [join(CACHES, uid ? `${name}-${uid}` : name), project.path(`~/tmp/${name}`)];
		mkdirSync(shared, { recursive: true });
		if (uid) chownSync(shared, uid, gid);
		if (!lstatSync(own, { throwIfNoEntry: false })) symlinkSync(shared, own);
	}
}

/**
 * Starts the model and writes an offline configuration into the project's home. Only PATH is inherited, so no real
 * credentials reach Pi.
 *
 * @param {object} project                 from `scratch`
 * @param {object} options
 * @param {import("./model.mjs").Step[]} [options.script]
 * @param {string[]} [options.extensions]  files or packages, in load order; by default this package
 * @param {string[]} [options.args]        more arguments for Pi
 * @param {object} [options.env]           more environment variables
 * @param {object} [options.settings]      merged into Pi's settings.json
 * @param {boolean} [options.sharesCaches] whether Pi may start from what other runs have compiled
 */
export async function prepare(project, { script, extensions = [ROOT], args = [], env, settings, sharesCaches = true }) {
	const { ProgramFiles, PATHEXT } = process.env;
	const model = await startModel(script);
	const agentDir = project.path("~/.pi/agent");
	for (const folder of [agentDir, project.path("~/tmp")]) mkdirSync(folder, { recursive: true });
	if (sharesCaches && process.platform !== "win32") shareCaches(project);
	const write = (name, value) => writeFileSync(join(agentDir, name), JSON.stringify(value, null, 2));
	const provider = { baseUrl: model.url, api: "openai-completions", apiKey: "none", models: [{ id: "scripted" }] };
	write("models.json", { providers: { mock: provider } });
	const shell = underWine && { shellPath: process.env.BELAY_TEST_SHELL };
	write("settings.json", {
		defaultProvider: "mock",
		defaultModel: "scripted",
		...shell,
		retry: { enabled: false },
		...settings,
	});
	return {
		model,
		args: [...extensions.flatMap((path) => ["-e", path]), ...args],
		env: {
			PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
			HOME: project.home,
			...(process.platform === "win32" && { USERPROFILE: project.home, ProgramFiles, PATHEXT }),
			TMPDIR: project.path("~/tmp"),
			PI_CODING_AGENT_DIR: agentDir,
			PI_OFFLINE: "1",
			PI_SKIP_VERSION_CHECK: "1",
			PI_TELEMETRY: "0",
			...env,
		},
	};
}

/** Starts Pi in `mode` with piped output. `output` grows as Pi prints, and `exited` gives how it ended. */
export async function launch(project, mode, options, stdin = "ignore") {
	const { model, args, env } = await prepare(project, options);
	const stdio = [stdin, "pipe", "pipe", ...(options.extraStdio ?? [])];
	const [program, ...first] = PI_COMMAND;
	const child = spawn(program, [...first, ...mode, ...args], {
		cwd: project.cwd,
		env,
		stdio,
		timeout: LIMIT_MS,
		killSignal: "SIGKILL",
	});
	const output = { stdout: "", stderr: "" };
	for (const name of ["stdout", "stderr"]) {
		child[name].setEncoding("utf8").on("data", (text) => {
			output[name] += text;
		});
	}
	// A leaked descendant can hold the pipes open after Pi is gone.
	child.once("exit", () => setTimeout(() => child.stdio.map((pipe) => pipe?.destroy()), 1000).unref());
	const exited = once(child, "close").then(([exitCode, signal]) => {
		model.close();
		if (model.errors.length > 0) throw model.errors[0];
		return { exitCode, signal };
	});
	return { child, model, output, exited };
}

/** The events in the complete lines of Pi's output. */
export const eventsOf = (stdout) =>
	stdout
		.split("\n")
		.slice(0, -1)
		.filter((line) => line.startsWith("{"))
		.map((line) => JSON.parse(line));

/** The tool results among `events`, in the order in which the model made the calls. */
export const toolResultsOf = (events) =>
	events
		.filter((event) => event.type === "message_end" && event.message.role === "toolResult")
		.map(({ message }) => ({ ...message, text: textOf(message.content) }));

/** Runs Pi unattended to its end: in JSON mode, or with `print` as `pi -p`. Several prompts run in turn. */
export async function runPi(project, { prompt = "go", print = false, args = [], ...options }) {
	const mode = print ? ["-p"] : ["--mode", "json"];
	const { model, output, exited } = await launch(project, mode, { ...options, args: [...args, "--", prompt].flat() });
	const ending = await exited;
	const events = eventsOf(output.stdout);
	return { ...ending, ...output, events, toolResults: toolResultsOf(events), requests: model.requests };
}
