import { dirname } from "node:path";
import { ADDON_FILE, type ConfinementPlan, type ConfinementRequest, type Policy } from "#native";
import { KEEPER } from "./keeper.js";
import { packageFile } from "./package-files.js";
import { runToEnd } from "./run.js";
import { messageOf } from "./text.js";
import { encodeEnv, type ProcessOptions } from "./tree.js";

/** `review` is a restricted mode's confinement, and `work` the sandbox of an ordinary session. */
export type Profile = "review" | "work";

/** What a confined command is allowed on top of the policy's settings, which these mirror. */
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

/** What the keeper has seen this system enforce, with its version of Landlock. */
export interface Enforcement {
	level: "full" | "basic" | "seatbelt";
	abi: number;
}
export type Ability = Enforcement | { level: "none"; reason: string };

let probed: Promise<Ability> | undefined;

/** Has the keeper try it. Only a success is remembered, since a failure may be a passing one. */
export async function confinementAbility(): Promise<Ability> {
	probed ??= probe();
	const ability = await probed;
	if (ability.level === "none") probed = undefined;
	return ability;
}

async function probe(): Promise<Ability> {
	if (process.platform === "win32") return { level: "none", reason: "it needs Linux or macOS" };
	try {
		const { exitCode, stdout, stderr } = await runToEnd({ program: KEEPER, args: ["--probe"], cwd: "/" });
		return exitCode === 0 ? JSON.parse(stdout) : { level: "none", reason: stderr.replace("belay-keeper:", "").trim() };
	} catch (error) {
		return { level: "none", reason: messageOf(error) };
	}
}

/** What a level does not hold, each in a few words. The threat model has the rest. */
export function lacks({ level, abi }: Enforcement, profile: Profile): string[] {
	const isForWork = profile === "work";
	const found = {
		"git's hooks and config (watched)": level === "basic" && isForWork,
		"file modes": level === "basic",
		"signals to your other programs": level === "seatbelt" && isForWork,
		"sockets (against a hostile program)": level === "basic" && abi < 9,
		"unknown sockets in temp": level === "seatbelt" && isForWork,
	};
	return Object.entries(found).flatMap(([what, isLacking]) => (isLacking ? [what] : []));
}

/** What the addon needs to know of one command. Rejects if this system cannot confine it. */
export async function requestFor(
	profile: Profile,
	env: ProcessOptions["env"] = process.env,
	{ writable = [], readable = [], variables = [], ports = [], ...others }: Allowances = {},
): Promise<ConfinementRequest> {
	const isForWork = profile === "work";
	const [unknown] = [...Object.keys(others), ...(isForWork && ports.length > 0 ? ["ports"] : [])];
	const known = isForWork
		? "`sandbox` takes writable, readable and variables"
		: "`confine` takes writable, readable, variables and ports";
	if (unknown) throw new TypeError(`${known}, but not \`${unknown}\`.`);
	for (const [name, list] of Object.entries({ writable, readable, variables })) {
		if (Array.isArray(list) && list.every((item) => typeof item === "string")) continue;
		throw new TypeError(`\`${name}\` must be a list of texts.`);
	}
	if (!Array.isArray(ports) || !ports.every((port) => Number.isInteger(port) && port > 0 && port < 65536)) {
		throw new RangeError("`ports` must be a list of numbers from 1 to 65535.");
	}
	const ability = await confinementAbility();
	if (ability.level === "none") throw new Error(`The command did not run. It cannot be confined: ${ability.reason}.`);
	const installation = [dirname(packageFile("package.json")), dirname(ADDON_FILE)];
	const allowed = { writable, readable, variables, ports };
	return { isForWork, ability: JSON.stringify(ability), env: encodeEnv(env), installation, ...allowed };
}

/** Plans one command's confinement. Rejects if this system cannot enforce it. */
export async function planConfinement(
	policy: Policy,
	...request: Parameters<typeof requestFor>
): Promise<ConfinementPlan> {
	return policy.confinement(await requestFor(...request));
}
