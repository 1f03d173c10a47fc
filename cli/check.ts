import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { type FoundCommand, loadPolicy, type Ruling } from "#native";
import { toNativeCall } from "../extension/host/call.js";
import { columns, printable } from "../extension/host/text.js";
import { folderFrom } from "./paths.js";

const EXIT_CODES = { allow: 0, ask: 2, block: 3 };

const USAGE = `Usage: belay check [options] '<command>'

Prints each command found, its category and the rule that decides. Nothing is run.
Give - to read the command from standard input.

Options:
  --json                 Print the verdict and the commands as JSON
  --cwd <folder>         Judge as if Pi were started there
  --shell <name>         bash (the default) or powershell
  --approve              Let the project's policy files loosen the policy
  --belay-policy <file>  A policy file that applies last

Exit code: 0 allow, 2 ask, 3 block, 1 error.`;

export async function main(args: string[]): Promise<number> {
	const { values, positionals } = parseArgs({
		args,
		allowPositionals: true,
		options: {
			json: { type: "boolean" },
			cwd: { type: "string", default: process.cwd() },
			shell: { type: "string", default: "bash" },
			approve: { type: "boolean" },
			"belay-policy": { type: "string" },
			help: { type: "boolean", short: "h" },
		},
	});
	if (values.help) {
		console.log(USAGE);
		return 0;
	}
	if (positionals.length !== 1) throw new Error(`give one command, in quotes\n\n${USAGE}`);
	if (values.shell !== "bash" && values.shell !== "powershell") throw new Error("--shell is bash or powershell");
	const cwd = folderFrom(values.cwd);

	const command = positionals[0] === "-" ? await text(process.stdin) : positionals[0];
	const policy = await loadPolicy({ cwd, policyFile: values["belay-policy"], trusted: values.approve });
	const ruling = await policy.explain(toNativeCall(values.shell, { command }));
	const notices = await policy.notices();
	for (const notice of notices) console.error(`belay: ${printable(notice)}`);
	const { verdict, commands } = ruling;
	console.log(values.json ? JSON.stringify({ ...verdict, commands, notices }, null, 2) : printable(describe(ruling)));
	return EXIT_CODES[verdict.action];
}

function describe({ verdict, commands }: Ruling): string {
	const depths: number[] = [];
	const row = ({ text, categories, parent, decidedBy }: FoundCommand) => {
		const depth = parent === undefined ? 0 : (depths[parent] ?? 0) + 1;
		depths.push(depth);
		const ground = decidedBy ? [decidedBy.action, `${decidedBy.rule} (${decidedBy.source})`] : [];
		return ["  ".repeat(depth) + (text || "(redirection)"), categories.join(", "), ...ground];
	};
	return [
		...columns(commands.map(row), ""),
		"",
		...verdict.writes.map((file) => `Writes ${file}`),
		...verdict.secrets.map((file) => `Reads the secret ${file}`),
		...verdict.warnings.map((warning) => `Warning: ${warning}`),
		verdict.action === "allow" ? "allow" : `${verdict.action}: ${verdict.reason}`,
	].join("\n");
}
