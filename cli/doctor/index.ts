import { parseArgs } from "node:util";
import { printable } from "../../extension/host/text.js";
import { abbreviate, expand, folderFrom } from "../paths.js";
import { examine, type Report } from "./examine.js";

const HAS_PROBLEMS = 2;

const USAGE = `Usage: belay doctor [options]

Asks Pi whether it loads Belay in this folder, and checks the addon, supervision, the sandbox, the policy, consent,
modes, Sage, Trail, Glove and the five extensions that Belay replaces. Each fault comes with its remedy.

Options:
  --json                 Print the findings as JSON
  --cwd <folder>         Look as if Pi were started there
  --approve              Look as if Pi were given --approve, which runs the project's extensions
  --belay-policy <file>  A policy file that applies last

Exit code: 0 no problem, 2 a problem was found, 1 error. A warning is no problem.`;

export async function main(args: string[]): Promise<number> {
	const { values } = parseArgs({
		args,
		options: {
			json: { type: "boolean" },
			cwd: { type: "string", default: "." },
			approve: { type: "boolean" },
			"belay-policy": { type: "string" },
			help: { type: "boolean", short: "h" },
		},
	});
	if (values.help) {
		console.log(USAGE);
		return 0;
	}
	const cwd = folderFrom(values.cwd);
	const agentDir = expand(process.env.PI_CODING_AGENT_DIR || "~/.pi/agent", cwd);
	const findings = await examine({ cwd, agentDir, approve: values.approve, policyFile: values["belay-policy"] });
	const status = ["problem", "warning"].find((it) => findings.some(({ status }) => status === it)) ?? "ok";
	console.log(values.json ? JSON.stringify({ version: 1, status, findings }, null, 2) : printable(describe(findings)));
	return status === "problem" ? HAS_PROBLEMS : 0;
}

function describe(findings: Report): string {
	const lines = findings.flatMap(({ topic, status, message, remedy }, at) => {
		const isNew = topic !== findings[at - 1]?.topic;
		const head = (status === "problem" ? "PROBLEM" : status).padEnd(9) + (isNew ? topic : "").padEnd(13);
		// A remedy is pasted, and `~` does not survive quotes.
		const text = [...abbreviate(message).split("\n"), ...(remedy ? `→ ${remedy}`.split("\n") : [])];
		const rows = text.flatMap((line) => wrapped(line, (process.stdout.columns || Infinity) - head.length));
		return rows.map((row, index) => (index === 0 ? head : " ".repeat(head.length)) + row);
	});
	const count = (status: string) => {
		const { length } = findings.filter((finding) => finding.status === status);
		return `${length || "no"} ${status}${length === 1 ? "" : "s"}`;
	};
	return [...lines, "", `Found ${count("problem")} and ${count("warning")}.`].join("\n");
}

/** Breaks `line` between words, but never inside a command. */
function wrapped(line: string, width: number): string[] {
	const rows: string[] = [];
	for (const word of line.match(/(?:`[^`]*`|\S)+/g) ?? []) {
		const last = rows.at(-1);
		if (last !== undefined && last.length + word.length < width) rows[rows.length - 1] = `${last} ${word}`;
		else rows.push(word);
	}
	return rows;
}
