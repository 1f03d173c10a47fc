// What the run adds to the user's policy.
import { realpathSync, statSync } from "node:fs";
import { relative } from "node:path";
import { type Description, loadPolicy, type Policy, Workspace } from "#native";
import type { Brief } from "../../extension/run/protocol.js";
import { quoted } from "../doctor/settings.js";
import type { Options } from "./options.js";

const POLICY_FLAG = "--belay-policy";
const BRANCHES = /(^|[\s;&(])(!|if|while|until)\s|\|\|/;
const STOPS: unknown[] = ["ask", "block"];

export async function briefFor({ cwd, piArgs, checks, isChecked, isSandboxed }: Options): Promise<Brief> {
	const load = (trusted: boolean, policyText?: string) =>
		loadPolicy({ cwd, policyFile: policyFileIn(piArgs), trusted, policyText });
	// A project may tighten the policy whether it is trusted or not, so both readings count.
	const [own, whole] = await Promise.all([load(false), load(true)]);
	const isDefault = wordOnLosses(await own.describe()) === undefined;
	const allowsLosses = isDefault && !STOPS.includes(wordOnLosses(await whole.describe()));

	// A policy's checks run from the top of the project, and those that the user typed from where the user stands.
	const folder = relative(new Workspace(own, []).root, realpathSync.native(cwd));
	const move = folder ? `cd ${quoted(folder.replaceAll("\\", "/"))} && ` : "";
	const named = (await Promise.all(checks.map((line) => asCheck(line, own)))).map((line) => move + line);
	const policyText = JSON.stringify({
		features: { checkpoints: true },
		...(allowsLosses && { commandPolicy: { recoverable: "allow" } }),
		...(named.length > 0 && { validationCommands: named }),
	});
	if (named.length > 0) {
		const inForce = settingIn(await (await load(false, policyText)).describe(), "validationCommands");
		if (inForce && JSON.stringify(inForce.value) !== JSON.stringify(named))
			throw new Error(`${inForce.source} names checks too, and would override --check. Keep one of the two`);
	}
	const kind = !isChecked ? "none" : named.length > 0 ? "named" : "found";
	return { policyText, checks: kind, needsSandbox: isSandboxed, outputs: outputFiles() };
}

/** Progress may go to a file in the project, such as nohup.out. That is no change of the model's. */
function outputFiles(): string[] {
	return ["/dev/stdout", "/dev/stderr"].flatMap((name) => {
		try {
			return statSync(name).isFile() ? realpathSync.native(name) : [];
		} catch {
			return [];
		}
	});
}

/** Every command of a policy's check must pass. In a line such as `! grep TODO`, only the line's own status counts. */
async function asCheck(line: string, policy: Policy): Promise<string> {
	if (!BRANCHES.test(line.replace(/'[^']*'|"[^"]*"/g, "''"))) return line;
	const { verdict } = await policy.rule({ tool: "bash", command: line });
	if (!verdict.categories.includes("build")) return `bash -c ${quoted(line)}`;
	throw new Error(
		`\`${line}\` may pass though a test or a build in it fails. Put it in a script, and give that to --check`,
	);
}

const settingIn = ({ settings }: Description, name: string) => settings.find(({ key }) => key === name);

/** What a policy's files say of a destructive command whose losses a checkpoint holds, if anything. */
function wordOnLosses(policy: Description): unknown {
	const setting = settingIn(policy, "commandPolicy.recoverable") ?? settingIn(policy, "commandPolicy.destructive");
	const isSaid = policy.layers.some(({ file }) => setting?.source.includes(file));
	return isSaid || settingIn(policy, "preset")?.value === "strict" ? setting?.value : undefined;
}

function policyFileIn(piArgs: string[]): string | undefined {
	const words = piArgs.flatMap((word) =>
		word.startsWith(`${POLICY_FLAG}=`) ? [POLICY_FLAG, word.slice(POLICY_FLAG.length + 1)] : word,
	);
	return words.includes(POLICY_FLAG) ? words[words.lastIndexOf(POLICY_FLAG) + 1] : undefined;
}
