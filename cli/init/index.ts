import { existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { parseArgs } from "node:util";
import { columns, printable } from "../../extension/host/text.js";
import { folderFrom } from "../paths.js";
import { rulesFor, secretsIn } from "./proposals.js";
import { NOTHING, survey } from "./survey.js";
import { policyText } from "./template.js";

const ALREADY_THERE = 2;

/** Tools that check a repository's JSON files, and would object to this one. */
const JSON_CHECKER = /^(biome\.jsonc?|\.prettierrc.*|prettier\.config\.\w+)$/;

const USAGE = `Usage: belay init [options]

Writes a commented .pi/minimax-policy.json from what this folder holds. It never overwrites one.
In your home, that file is the policy of every project, so it gets only the comments.

Options:
  --cwd <folder>  Write the policy of that folder
  --print         Print the policy, and write nothing

Exit code: 0 done, 2 a policy is already there, 1 error.`;

export async function main(args: string[]): Promise<number> {
	const { values } = parseArgs({
		args,
		options: {
			cwd: { type: "string", default: "." },
			print: { type: "boolean" },
			help: { type: "boolean", short: "h" },
		},
	});
	if (values.help) {
		console.log(USAGE);
		return 0;
	}
	const cwd = realpathSync.native(folderFrom(values.cwd));
	const isHome = existsSync(homedir()) && cwd === realpathSync.native(homedir());
	const found = isHome ? NOTHING : await survey(cwd);
	const [secrets, proposals] = [secretsIn(found), rulesFor(found)];
	const text = policyText(found, secrets, proposals);
	if (values.print) {
		process.stdout.write(text);
		return 0;
	}
	const file = join(cwd, ".pi/minimax-policy.json");
	const name = printable(relative(".", file));
	if (!create(file, text)) {
		console.error(`belay: ${name} is already there, and was left alone. \`belay init --print\` shows what to add.`);
		return ALREADY_THERE;
	}
	const rows = [
		["Profiles", found.profiles.join(", ")],
		["Checks", found.checks.join(", ")],
		["Secrets", secrets.join(", ")],
		...proposals.map(({ rule, why }) => ["Rule", `${rule.id} (${rule.action}). ${why}`]),
	].filter(([, value]) => value);
	const effect =
		"It turns the sandbox on. It only tightens the defaults, so it holds at once. Its comments suggest more.";
	const checker = found.paths.find((path) => JSON_CHECKER.test(path));
	const aside = checker ? [`It is JSON with comments, so have the tool of ${checker} ignore .pi.`] : [];
	console.log(`Wrote ${name}${isHome ? ", the policy of every project" : ""}.`);
	console.log(printable([...columns(rows), effect, ...aside, "`belay doctor` checks that Pi loads Belay."].join("\n")));
	return 0;
}

/** Gives `false` if anything has that name, be it a dangling link. */
function create(file: string, text: string): boolean {
	const folder = dirname(file);
	if (statSync(folder, { throwIfNoEntry: false })?.isFile()) throw new Error(`${folder} is a file, and not a folder`);
	mkdirSync(folder, { recursive: true });
	try {
		writeFileSync(file, text, { flag: "wx" });
		return true;
	} catch (error) {
		if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
		throw error;
	}
}
