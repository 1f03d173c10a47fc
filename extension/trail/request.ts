import type { Install } from "./find.js";

const COMMANDS = ["ask", "callers", "grep", "map", "skeleton", "check", "build"] as const;
type Command = (typeof COMMANDS)[number];

/** A call of the `trail` tool. */
export interface Request {
	command: Command;
	query?: string;
	in?: string;
	limit?: number;
	source?: boolean;
	full?: boolean;
	direction?: "in" | "out";
	depth?: string;
	ignoreCase?: boolean;
	fixed?: boolean;
	maxDirs?: number;
	noReuse?: boolean;
}

// A model once read a description that opened with a command's name as the name of another tool. None may.
export const PARAMETERS = {
	type: "object",
	required: ["command"],
	properties: {
		command: {
			type: "string",
			enum: COMMANDS,
			description:
				'What to do. Use "ask" to find code by what it does, "callers" for the uses of a symbol, "grep" for every ' +
				'match of a pattern, "map" for an overview, "skeleton" for the signatures in a file, "check" to see whether ' +
				'the graph is current, and "build" to index again.',
		},
		query: {
			type: "string",
			description: 'A question for "ask", a symbol for "callers", a pattern for "grep", or a file for "skeleton".',
		},
		in: {
			type: "string",
			description:
				'Only this folder, for "ask", "callers" and "grep". Without it, "ask" keeps to the sub-project in hand; ' +
				'give "." for the whole repository.',
		},
		limit: { type: "integer", minimum: 1, description: 'The most hits that "ask" gives. The default is 8.' },
		source: { type: "boolean", description: 'Whether "ask" shows an excerpt of each hit.' },
		full: { type: "boolean", description: 'Whether "ask" shows each whole definition. It implies source.' },
		direction: {
			type: "string",
			enum: ["in", "out"],
			description: 'With "out", "callers" lists what the symbol uses instead.',
		},
		depth: {
			type: "string",
			pattern: "^([1-9][0-9]*|all)$",
			description: 'How many hops "callers" follows: a number, or "all". The default is 1.',
		},
		ignoreCase: { type: "boolean", description: 'Whether "grep" ignores case.' },
		fixed: { type: "boolean", description: 'Whether "grep" takes the pattern as plain text.' },
		maxDirs: { type: "integer", minimum: 1, description: 'The most folders that "map" shows. The default is 16.' },
		noReuse: { type: "boolean", description: 'Whether "build" parses unchanged files again.' },
	},
} as const;

/** Each command's options with their flags (Graft's src/cli.ts:272-767), and what its query is. */
const USAGE: Record<Command, { query?: string; flags: Partial<Record<keyof Request, string>> }> = {
	ask: { query: "a question in plain words", flags: { limit: "-n", source: "--source", full: "--full", in: "--in" } },
	callers: { query: "a symbol's name", flags: { direction: "--direction", depth: "--depth", in: "--in" } },
	grep: { query: "a pattern", flags: { ignoreCase: "-i", fixed: "--fixed", in: "--in" } },
	map: { flags: { maxDirs: "--max-dirs" } },
	skeleton: { query: "a file's path", flags: {} },
	check: { flags: {} },
	build: { flags: { noReuse: "--no-reuse" } },
};

/** A call as models really write it, made fit for `PARAMETERS`. What still does not fit is refused by Pi. */
export function tidy(call: unknown): Record<string, unknown> {
	const types: Record<string, { type: string } | undefined> = PARAMETERS.properties;
	const given = Object.entries(Object(call)).filter(([, value]) => value !== null && value !== "");
	return Object.fromEntries(
		given.map(([name, value]) => {
			const word = String(value).trim().toLowerCase();
			if (types[name]?.type === "boolean" && (word === "true" || word === "false")) return [name, word === "true"];
			return [name, ["command", "direction", "depth"].includes(name) ? word : value];
		}),
	);
}

export interface Target {
	name: Install["name"];
	root: string;
	/** Whether a query may first rebuild a stale graph, which writes to the project. */
	mayRefresh: boolean;
}

/** Trail's arguments for `request`. */
export function argumentsOf(request: Request, { name, root, mayRefresh }: Target, extra: string[] = []): string[] {
	const { command, query } = request;
	const usage = USAGE[command];
	if (usage.query && !query?.trim())
		throw new Error(`"${command}" needs a query: ${usage.query}. Call it again with one.`);
	// Alone, --full shows nothing (Graft's src/cli.ts:494).
	const options = { ...request, source: request.source || request.full };
	const flags = Object.entries(usage.flags).flatMap(([option, flag]) => {
		const value = options[option as keyof Request];
		return value === true ? [flag] : value ? [flag, String(value)] : [];
	});
	if (!mayRefresh && command !== "check" && command !== "build") flags.push("--no-refresh");
	// Since the renaming, `check` looks for conflicts between learnings (Trail's src/cli.ts).
	const words = command === "check" && name === "trail" ? ["build", "--check"] : [command];
	// After `--`, a query may start with a dash. Any folder but the graph's root would give an empty answer.
	return [...words, ...flags, ...extra, "--", ...(usage.query && query ? [query] : []), root];
}
