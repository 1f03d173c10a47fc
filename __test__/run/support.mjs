// Runs `belay run` with the real Pi and a scripted model.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { delimiter } from "node:path";
import { BELAY } from "../support/cli.mjs";
import { PI, prepare } from "../support/pi.mjs";

/** A project whose one test fails, and one that passes. */
export const BROKEN = {
	"package.json": { type: "module", scripts: { test: "node --test", lint: "node --check sum.js" } },
	"sum.js": "export const sum = (a, b) => a - b;\n",
	"sum.test.js": `import assert from "node:assert";
import { test } from "node:test";
import { sum } from "./sum.js";
test("adds", () => assert.equal(sum(1, 2), 3));
test("keeps zero", () => assert.equal(sum(1, 0), 1));
`,
};
export const MENDED = { ...BROKEN, "sum.js": "export const sum = (a, b) => a + b;\n" };

/** The steps that mend `BROKEN`. */
export const MEND = [
	{ tool: "read", args: { path: "sum.js" } },
	{ tool: "edit", args: { path: "sum.js", edits: [{ oldText: "a - b", newText: "a + b" }] } },
];

/** Starts the model, and gives an environment whose PATH has Pi and the `belay` at `bin`. Takes `prepare`'s options. */
export async function prepareRun(project, { bin = BELAY, ...options } = {}) {
	const { model, env } = await prepare(project, options);
	rmSync(project.path("~/bin"), { recursive: true, force: true });
	mkdirSync(project.path("~/bin"));
	symlinkSync(PI, project.path("~/bin/pi"));
	symlinkSync(bin, project.path("~/bin/belay"));
	return { model, env: { ...env, PATH: [project.path("~/bin"), env.PATH].join(delimiter) } };
}

/** Starts `belay run ARGS` in a process group of its own, as a shell would. `ended` gives all that came of it. */
export async function startRun(project, args, { input = "", cwd = project.cwd, ...options } = {}) {
	const { model, env } = await prepareRun(project, options);
	const child = spawn(process.execPath, [project.path("~/bin/belay"), "run", ...args], {
		cwd,
		env,
		detached: true,
		timeout: 180_000,
		killSignal: "SIGKILL",
	});
	child.stdin.on("error", () => {}).end(input);
	const output = { stdout: "", stderr: "" };
	for (const name of ["stdout", "stderr"]) {
		child[name].setEncoding("utf8").on("data", (text) => {
			output[name] += text;
		});
	}
	const ended = once(child, "close").then(([status]) => {
		model.close();
		if (model.errors.length > 0) throw model.errors[0];
		const json = args.includes("--json") && output.stdout ? JSON.parse(output.stdout) : undefined;
		return { status, ...output, json, env, requests: model.requests, all: output.stderr + output.stdout };
	});
	return { child, model, output, ended };
}

export const belayRun = async (...args) => (await startRun(...args)).ended;

/** For a test that is not about the sandbox, and must run where there is none. */
export const TRUSTING = ["--no-sandbox", "--approve"];
