// What the tests of checkpoints share: sessions of the addon without Pi, and a way to compare trees.
import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openCheckpoints } from "../../index.js";
import { Checkpoints, loadPolicy, Workspace } from "../../native/index.js";

export const SCRIPT = { tool: "bash", command: "./script" };

export const agentDirOf = ({ home }) => join(home, ".pi/agent");
export const storesOf = (project) => join(agentDirOf(project), "belay/checkpoints");
export const storeOf = (project) => join(storesOf(project), readdirSync(storesOf(project))[0]);
export const kept = (project) => openCheckpoints({ cwd: project.cwd, agentDir: agentDirOf(project) });
export const bytesIn = (folder) =>
	Number(execFileSync("du", ["-sk", folder], { encoding: "utf8" }).split("\t")[0]) * 1024;

/** One session, which takes calls through the addon as Pi's pipeline does. */
export async function sessionIn({ cwd, home }, session = "one") {
	const workspace = new Workspace(await loadPolicy({ cwd, home, agentDir: agentDirOf({ home }) }), []);
	const store = new Checkpoints(workspace);
	let asked = { session, text: "go" };
	/** Gives the function that ends the call. */
	const begin = async (call = SCRIPT) => {
		const [reach, prompt] = [await workspace.enter(call), asked];
		asked = undefined;
		const faults = await store.begin(prompt, call.command ?? call.path, "", false, reach).then(
			() => [],
			(fault) => [fault],
		);
		return async () => {
			await workspace.leave(reach);
			await store.finish().catch((fault) => faults.push(fault));
			return faults;
		};
	};
	/** Has `act` stand for the call's work. Gives the store's faults. */
	const call = async (act, call = SCRIPT) => {
		const end = await begin(call);
		await act();
		return end();
	};
	return {
		store,
		workspace,
		begin,
		call,
		prompt(text) {
			asked = { session, text };
		},
		/** Really runs `command`, as a script whose text the gate cannot see. */
		script: (command) => call(() => execFileSync("bash", ["-ec", command], { cwd, env: gitEnv(home), stdio: "pipe" })),
	};
}

const gitEnv = (HOME) => ({
	...{ PATH: process.env.PATH, HOME },
	...{ GIT_AUTHOR_NAME: "test", GIT_AUTHOR_EMAIL: "test@example.com" },
	...{ GIT_COMMITTER_NAME: "test", GIT_COMMITTER_EMAIL: "test@example.com" },
});

/** Every entry under `folder` but the top `.git`, with its kind, mode and bytes. */
export function stateOf(folder) {
	const state = {};
	for (const pending = [""]; pending.length > 0; ) {
		const inner = pending.pop();
		for (const name of readdirSync(join(folder, inner)).map((it) => join(inner, it))) {
			const [path, stat] = [join(folder, name), lstatSync(join(folder, name))];
			const mode = (stat.mode & 0o7777).toString(8);
			if (name === ".git") continue;
			if (stat.isDirectory()) pending.push(name);
			state[name] = stat.isSymbolicLink()
				? `link ${readlinkSync(path)}`
				: `${stat.isDirectory() ? "folder" : "file"} ${mode} ${stat.isFile() ? readFileSync(path, "latin1") : ""}`;
		}
	}
	return state;
}

/** Commits and packs all, with enough files that git's index is asked to speak for them. */
export async function packed(project) {
	for (let index = 0; index < 20; index++) project.write(`filler/${index}.txt`, `filler ${index}\n`);
	await sleep(30);
	project.git("add", "-A");
	project.git("commit", "-qm", "Start");
	project.git("gc", "-q");
	return project;
}

export const summary = (files) => files.map(({ path, change, why }) => `${change ?? why} ${path}`);
