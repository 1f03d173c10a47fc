// A machine on which real Pi shows whether it has Belay, and the doctor must agree.
import assert from "node:assert/strict";
import { cpSync, existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { doctor, execute, PATH } from "./cli.mjs";
import { MANIFEST } from "./install.mjs";
import { bash } from "./model.mjs";
import { eventsOf, PI_COMMAND, prepare, toolResultsOf } from "./pi.mjs";
import { ROOT, scratch } from "./scratch.mjs";

export const SETTINGS = "~/.pi/agent/settings.json";

/** A home with Pi set up and nothing installed. */
export async function machine(t) {
	const project = scratch();
	const turn = (request) => (request.messages.at(-1).role === "tool" ? { text: "done" } : bash("echo hi > marker"));
	const prepared = await prepare(project, { script: Array(20).fill(turn) });
	t.after(prepared.model.close);
	const env = { ...prepared.env, PATH, npm_config_audit: "false", npm_config_offline: "true" };
	// The copies of Belay find their dependencies here.
	symlinkSync(join(ROOT, "node_modules"), project.path("~/node_modules"));
	const shell = async (command) => {
		const { status, stderr } = await execute(project, "sh", ["-c", command], { env });
		assert.equal(status, 0, `${command}\n${stderr}`);
	};
	/** What becomes of a redirection, which Belay blocks. */
	const outcome = async (args) => {
		rmSync(project.path("marker"), { force: true });
		const [program, ...line] = [...PI_COMMAND, "--mode", "json", "--model", "mock/scripted", ...args, "go"];
		const { status, stdout } = await execute(project, program, line, { env });
		const [result] = toolResultsOf(eventsOf(stdout));
		if (status !== 0) return "no start";
		if (project.exists("marker")) return "unguarded";
		return /^Blocked by Belay/.test(result.text) ? "guarded" : "all blocked";
	};
	const expect = async (inPi, codes, args = []) => {
		const [seen, report] = [await outcome(args), await doctor(project, { env, args })];
		const status = codes.some((code) => code.startsWith("problem")) ? 2 : 0;
		assert.deepEqual([seen, report.codes("loading"), report.status], [inPi, codes, status]);
		return report;
	};
	return {
		...project,
		shell,
		expect,
		edit: (change) => project.write(SETTINGS, change(JSON.parse(project.read(SETTINGS)))),
		/** Runs the `pi` commands of a remedy as they are printed, after which all must be well. */
		async follow({ remedy }) {
			for (const command of remedy.match(/(?<=`)pi [^`]+/g)) await shell(command);
			await expect("guarded", ["ok loaded"]);
		},
		/** The package's files at `name`, with nothing to fetch or build. */
		copy(name, fields) {
			for (const file of MANIFEST.files.filter((it) => existsSync(join(ROOT, it)))) {
				cpSync(join(ROOT, file), project.path(`${name}/${file}`), { recursive: true });
			}
			cpSync(join(ROOT, "native"), project.path(`${name}/native`), { recursive: true });
			const { dependencies, devDependencies, optionalDependencies, scripts, ...rest } = MANIFEST;
			project.write(`${name}/package.json`, { ...rest, ...fields });
			return project.path(name);
		},
	};
}
