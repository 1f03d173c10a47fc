/** The kinds of work that a prompt may ask for, each with the words that ask for it. */
const WORKSTREAMS = {
	fix: /\b(fix|bug|broken|crash|fail|error|debug|regression|repair)/,
	feature: /\b(add|implement|create|build|support|write|make|change|update|remove)/,
	refactor: /\b(refactor|rename|clean ?up|simplif|extract|reorgani[sz]e|move)/,
	tests: /\b(tests?|specs?|coverage)\b/,
	docs: /\b(readme|docs?|documentation|changelog|typos?)\b/,
	dependencies: /\b(dependenc|deps\b|upgrade|bump|install|librar|packages?\b|crates?\b|lock ?file)/,
	deployment: /\b(ci|deploy\w*|docker\w*|pipeline|workflows?|release|terraform|helm|kubernetes|actions)\b/,
	database: /\b(database|db|migrat\w+|schema|sql|tables?|columns?)\b/,
	question: /^(?!(how|what) about|why (not|don.t))(why|what|how|where|which|explain|describe|review|summari[sz]e)\b/,
};

export type Workstream = keyof typeof WORKSTREAMS;

/** Files that belong to one workstream, and seldom change by the way. */
const AREAS: Array<[Workstream, RegExp]> = [
	[
		"deployment",
		/(^|\/)(\.github\/workflows\/|\.gitlab-ci\.yml$|\.circleci\/|Jenkinsfile$|Dockerfile|(docker-)?compose\.ya?ml$)|\.tf$/,
	],
	["database", /(^|\/)(migrations\/|schema\.(sql|prisma)$)/],
	["dependencies", /(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum|requirements\.txt|[\w.]+\.lockb?)$/],
];
const PROSE = /\.(md|mdx|rst|txt|adoc)$|(^|\/)docs?\//;
/** What a package manager is told to add, update or remove. */
const PACKAGES = / (?:add|i|install|get|update|upgrade|remove|rm|uninstall) ([^|&;\n]*)/;
const MAX_PROMPT_CHARS = 4000;

/** What the user's prompts asked for, and which changes stray from it. */
export class Direction {
	#workstreams: Workstream[] = [];
	#prompt = "";

	/** A prompt that names no work, such as "go on", lifts the limits of the one before it. */
	hear(prompt: string): void {
		this.#prompt = prompt.slice(0, MAX_PROMPT_CHARS).trim().toLowerCase();
		const all = Object.keys(WORKSTREAMS) as Workstream[];
		this.#workstreams = all.filter((name) => WORKSTREAMS[name].test(this.#prompt));
	}

	/** Why a change to `path`, perhaps by the shell's `command`, is drift, if it is. */
	drift(path: string, command = ""): string | undefined {
		const asked = this.#workstreams;
		const name = path.slice(path.lastIndexOf("/") + 1).toLowerCase();
		if (asked.length === 0 || this.#prompt.includes(name)) return undefined;
		const area = AREAS.find(([, files]) => files.test(path))?.[0];
		if (area === "dependencies" && this.#namesPackageOf(command)) return undefined;
		// A new feature may well need a package or a migration.
		const isExpected =
			area === undefined || asked.includes(area) || (area !== "deployment" && asked.includes("feature"));
		if (asked.join() === "question") return `${path} (the prompt asked a question)`;
		if (!isExpected) return `${path} (${area}, in a task about ${asked.join(" and ")})`;
		const isDocsAlone =
			/^((please )?(fix|update|write|improve|correct) (the |a )?)?(typos? in (the )?)?(readme|docs|documentation|changelog)\S*$/;
		return isDocsAlone.test(this.#prompt) && !PROSE.test(path) ? `${path} (code, in a task about docs)` : undefined;
	}

	#namesPackageOf(command: string): boolean {
		const words = new Set(this.#prompt.match(/[\w@/.-]*\w/g));
		const operands = PACKAGES.exec(command.slice(0, MAX_PROMPT_CHARS).toLowerCase())?.[1]?.split(/\s+/) ?? [];
		return operands.some((operand) => words.has(operand.replace(/(?<=.)[@=<>~[].*|["']/g, "")));
	}
}
