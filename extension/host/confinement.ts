import type { ConfinementPlan, Policy } from "#native";
import { KEEPER } from "./keeper.js";
import { runToEnd } from "./run.js";
import { messageOf } from "./text.js";
import { encodeEnv, type ProcessOptions } from "./tree.js";

/** What a confined command is allowed on top of the policy's `confinement` settings, which these mirror. */
export interface Allowances {
	/** Files and folders to write, and Unix sockets to connect to. A relative path starts from the project. */
	writable?: string[];
	/** Secret files or folders to read all the same. */
	readable?: string[];
	/** Environment variables to pass unchanged. `*` stands for anything. */
	variables?: string[];
	/** TCP ports of this machine to connect to. */
	ports?: number[];
}

/** What this system can do: give a command a network of its own, only close the network to it, or not confine at all. */
export type Ability = { level: "isolated" | "closed" } | { level: "none"; reason: string };

let probed: Promise<Ability> | undefined;

/** Has the keeper try it. Only a success is remembered, since a failure may be a passing one. */
export async function confinementAbility(): Promise<Ability> {
	probed ??= probe();
	const ability = await probed;
	if (ability.level === "none") probed = undefined;
	return ability;
}

async function probe(): Promise<Ability> {
	if (process.platform !== "linux") return { level: "none", reason: "it needs Linux" };
	try {
		const { stdout, stderr } = await runToEnd({ program: KEEPER, args: ["--probe"], cwd: "/" });
		const level = stdout.trim();
		if (level === "isolated" || level === "closed") return { level };
		return { level: "none", reason: stderr.replace("belay-keeper:", "").trim() };
	} catch (error) {
		return { level: "none", reason: messageOf(error) };
	}
}

/** Plans one command's confinement. Rejects if this system cannot enforce it. */
export async function planConfinement(
	policy: Policy,
	env: ProcessOptions["env"] = process.env,
	{ writable = [], readable = [], variables = [], ports = [], ...others }: Allowances,
): Promise<ConfinementPlan> {
	const [unknown] = Object.keys(others);
	if (unknown)
		throw new TypeError(`\`confine\` takes writable, readable, variables and ports, but not \`${unknown}\`.`);
	for (const [name, list] of Object.entries({ writable, readable, variables })) {
		if (Array.isArray(list) && list.every((item) => typeof item === "string")) continue;
		throw new TypeError(`\`${name}\` must be a list of texts.`);
	}
	if (!Array.isArray(ports) || !ports.every((port) => Number.isInteger(port) && port > 0 && port < 65536)) {
		throw new RangeError("`ports` must be a list of numbers from 1 to 65535.");
	}
	const ability = await confinementAbility();
	if (ability.level === "none") throw new Error(`The command did not run. It cannot be confined: ${ability.reason}.`);
	const isIsolated = ability.level === "isolated";
	return policy.confinement({ isIsolated, env: encodeEnv(env), writable, readable, variables, ports });
}
