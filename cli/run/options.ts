import { parseArgs } from "node:util";
import { messageOf } from "../../extension/host/text.js";
import { folderFrom } from "../paths.js";

export const USAGE = `Usage: belay run [options] "<prompt>" [-- Pi's arguments]

Has your Pi do a task with nobody watching, in the sandbox. Then runs the project's tests, and reports.
With no prompt, or with - beside it, standard input is read.

Options:
  --check <command>  Run this in place of the project's tests. Repeat it for more
  --no-check         Run no check
  --timeout <time>   Stop after this long: 90s, 30m or 2h
  --no-sandbox       Run without the sandbox
  --approve          Trust the project, as pi --approve does
  --json             Print the report as JSON
  --cwd <folder>     Act as if started there

Exit code: 0 verified, 3 not verified, 4 verified while a call waits for approval, 1 error.`;

const MAX_PROMPT_BYTES = 4 * 1024 * 1024;
/** The longest that a timer can wait is a little over 24 days. */
const MAX_TIMEOUT_MS = 24 * 24 * 3_600_000;
const UNITS_MS: Record<string, number> = { "": 1000, s: 1000, m: 60_000, h: 3_600_000 };
/** With these, Pi would not run the prompt, or not unattended. */
const NOT_FOR_PI = "--mode --print -p --resume -r --export --list-models --help -h --version -v".split(" ");
/** No option's name holds a space or a line break, so this is a prompt such as "- mend a\n- mend b". */
const DASHED_PROMPT = /^-[^=]*\s/;

export type Options = NonNullable<ReturnType<typeof parse>>;

/** Gives nothing for `--help`. */
export function parse(args: string[]) {
	const end = args.includes("--") ? args.indexOf("--") : args.length;
	const piArgs = args.slice(end + 1);
	const { values, positionals } = parseOwn(args.slice(0, end));
	if (values.help) return undefined;
	if (values["no-check"] && values.check.length > 0) throw new Error("give --check or --no-check, but not both");
	if (values.check.some((command) => command.trim() === "")) throw new Error("--check needs a command");
	const misfit = piArgs.find((word) => NOT_FOR_PI.includes(word));
	if (misfit) throw new Error(`Pi's ${misfit} does not go with belay run. Leave it out`);
	return {
		words: positionals,
		piArgs,
		checks: values.check,
		isChecked: !values["no-check"],
		isSandboxed: !values["no-sandbox"],
		isApproved: values.approve,
		isJson: values.json,
		timeoutMs: values.timeout === undefined ? undefined : durationOf(values.timeout),
		cwd: folderFrom(values.cwd),
	};
}

function parseOwn(args: string[]) {
	try {
		return parseArgs({
			args: args.map((word) => (DASHED_PROMPT.test(word) ? ` ${word}` : word)),
			allowPositionals: true,
			options: {
				check: { type: "string", multiple: true, default: [] },
				"no-check": { type: "boolean", default: false },
				timeout: { type: "string" },
				"no-sandbox": { type: "boolean", default: false },
				approve: { type: "boolean", default: false },
				json: { type: "boolean", default: false },
				cwd: { type: "string", default: "." },
				help: { type: "boolean", short: "h" },
			},
		});
	} catch (error) {
		// Node's own advice, to put the word after `--`, would hand it to Pi.
		if (Object(error).code !== "ERR_PARSE_ARGS_UNKNOWN_OPTION") throw error;
		throw new Error(`${messageOf(error).split(". ")[0]}. Pi's own arguments go after --\n\n${USAGE}`);
	}
}

function durationOf(given: string): number {
	const [, number, unit = ""] = /^(\d+(?:\.\d+)?)([smh]?)$/.exec(given) ?? [];
	const ms = Number(number) * (UNITS_MS[unit] ?? 0);
	if (ms > 0 && ms <= MAX_TIMEOUT_MS) return ms;
	throw new Error(`--timeout takes a time such as 90s, 30m or 2h, up to 24 days, and not "${given}"`);
}

/** Standard input is read only if it is asked for: in a loop or in CI, it may be someone else's, or never end. */
export async function promptFrom(words: string[]): Promise<string> {
	const isPiped = words.includes("-") || (words.length === 0 && !process.stdin.isTTY);
	const typed = words.filter((word) => word !== "-").join(" ");
	const prompt = [typed, isPiped ? await readInput() : ""].join("\n\n").trim();
	if (prompt === "") throw new Error(`give a prompt, in quotes or on standard input\n\n${USAGE}`);
	return prompt;
}

async function readInput(): Promise<string> {
	const pieces: Buffer[] = [];
	let size = 0;
	for await (const piece of process.stdin as AsyncIterable<Buffer>) {
		size += piece.length;
		if (size > MAX_PROMPT_BYTES) throw new Error("the prompt is over 4 MiB. Put it in a file, and name that");
		pieces.push(piece);
	}
	return Buffer.concat(pieces).toString();
}
