// What the tests of verification share.
import { spawnSync } from "node:child_process";
import { loadPolicy, Tracker, Workspace } from "../../native/index.js";
import { textOf } from "./model.mjs";
import { runPi } from "./pi.mjs";
import { scratch } from "./scratch.mjs";
import { TOOLCHAINS } from "./toolchains.mjs";

export const DONE = { text: "done" };
export const RIGHT = "export const sum = (a, b) => b + a;\n";
export const WRONG = "export const sum = (a, b) => a - b;\n";
export const write = (path, content) => ({ tool: "write", args: { path, content } });
export const read = (path) => ({ tool: "read", args: { path } });

/** A Node project whose test passes. */
export const SHOP = {
	"package.json": { type: "module", scripts: { test: "node sum.test.js" } },
	"sum.js": "export const sum = (a, b) => a + b;\n",
	"sum.test.js": 'import assert from "node:assert";\nimport { sum } from "./sum.js";\nassert.equal(sum(1, 2), 3);\n',
};

/** A scratch project with `files` committed. */
export function committed(files) {
	const project = scratch(files);
	project.git("add", "-A");
	project.git("commit", "-qm", "Start");
	return project;
}

export const reportsOf = (events) =>
	events
		.filter((it) => it.type === "entry_appended" && it.entry.customType === "belay-report")
		.map((it) => it.entry.data);

/** The messages with which the model was sent back, as its last request holds them. */
export const roundsOf = (requests) =>
	(requests.at(-1)?.messages ?? [])
		.map(({ content }) => textOf(content))
		.filter((text) => text.startsWith("Your changes"));

/** Runs Pi with `--approve --require-verified`. */
export async function verifiedPi(project, script, { args = [], ...options } = {}) {
	const run = await runPi(project, { script, args: ["--approve", "--require-verified", ...args], ...options });
	return { ...run, report: reportsOf(run.events).at(-1), rounds: roundsOf(run.requests) };
}

/** The addon's ledger for `project` without Pi. Commands given to `run` really run, in bash. */
export async function tracked(project, folder = ".", { isStrict = false } = {}) {
	const cwd = project.path(folder);
	const policy = await loadPolicy({ cwd, home: project.home, trusted: true });
	const workspace = new Workspace(policy, []);
	const tracker = new Tracker(workspace, isStrict);
	let calls = 0;
	/** Gives the command to run in the call's place, if any, and the function that ends it. */
	const begin = async (call) => {
		const [id, reach] = [`call${calls++}`, await workspace.enter(call)];
		const finish = async (status = 0, output = "") => {
			await workspace.leave(reach);
			await tracker.finish(id, status === 0, status, output);
		};
		return { command: await tracker.begin(id, call, reach, project.path(`~/marks-${id}`)), finish };
	};
	const shell = (command) =>
		spawnSync("bash", ["-c", command], {
			cwd,
			encoding: "utf8",
			env: { ...TOOLCHAINS, PATH: `${project.path("~/bin")}:${process.env.PATH}`, HOME: project.home },
		});
	return {
		policy,
		tracker,
		workspace,
		shell,
		begin,
		async run(command) {
			const call = await begin({ tool: "bash", command });
			const result = shell(call.command ?? command);
			await call.finish(result.status, result.stdout + result.stderr);
			return result;
		},
		/** Tells the ledger that `command` succeeded, without running it. */
		pretend: async (command) => (await begin({ tool: "bash", command })).finish(),
		async write(path, content) {
			const call = await begin({ tool: "write", path });
			project.write(path, content);
			await call.finish();
		},
		/** Each changed file's standing, by its path in the project. */
		async standings() {
			const { files } = await tracker.account();
			return Object.fromEntries(files.map((file) => [file.path.replace(`${project.cwd}/`, ""), file.standing]));
		},
	};
}
