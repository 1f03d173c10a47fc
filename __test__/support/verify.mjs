// What the tests of verification share.
import { spawnSync } from "node:child_process";
import { loadPolicy, Tracker } from "../../native/index.js";
import { textOf } from "./model.mjs";
import { runPi } from "./pi.mjs";
import { scratch } from "./scratch.mjs";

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
export async function tracked(project, folder = ".") {
	const cwd = project.path(folder);
	const policy = await loadPolicy({ cwd, home: project.home, trusted: true });
	const tracker = new Tracker(policy, []);
	let calls = 0;
	const begin = (id, call) => tracker.begin(id, call, project.path(`~/marks-${id}`));
	const shell = (command) =>
		spawnSync("bash", ["-c", command], {
			cwd,
			encoding: "utf8",
			env: { PATH: `${project.path("~/bin")}:${process.env.PATH}`, HOME: project.home },
		});
	return {
		policy,
		tracker,
		shell,
		async run(command) {
			const id = `call${calls++}`;
			const result = shell((await begin(id, { tool: "bash", command })) ?? command);
			await tracker.finish(id, result.status === 0, result.status, result.stdout + result.stderr);
			return result;
		},
		/** Tells the ledger that `command` succeeded, without running it. */
		async pretend(command) {
			const id = `call${calls++}`;
			await begin(id, { tool: "bash", command });
			await tracker.finish(id, true, 0, "");
		},
		async write(path, content) {
			const id = `call${calls++}`;
			await begin(id, { tool: "write", path });
			project.write(path, content);
			await tracker.finish(id, true, undefined, "");
		},
		/** Each changed file's standing, by its path in the project. */
		async standings() {
			const { files } = await tracker.account();
			return Object.fromEntries(files.map((file) => [file.path.replace(`${project.cwd}/`, ""), file.standing]));
		},
	};
}
