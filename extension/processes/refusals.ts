/** The kernel gives a confined command plain errors, so its output is all there is to go by. */
const SIGNS = [
	{
		pattern: /Read-only file system|EROFS/i,
		what: "a write outside $TMPDIR and the build output folders",
		setting: "confinement.writable",
	},
	{
		pattern: /Permission denied|EACCES/i,
		what: "reading a secret file, or a write or connection that is not allowed",
		setting: "confinement.readable, .writable or .ports",
	},
	{
		pattern:
			/Connection refused|ECONNREFUSED|Network is unreachable|ENETUNREACH|ENOTFOUND|EAI_AGAIN|name resolution|Could(n't| not) (resolve|connect)|Failed to connect/i,
		what: "a connection to anything but the command's own servers",
		setting: "confinement.ports",
	},
];
/** What a reading command prints is the project's text, which may well name an error. Only its own complaint counts. */
const READERS_SIGNS = [
	{
		pattern: /^[\w./-]+: [^\n"`]*: Permission denied( \(os error 13\))?$/m,
		what: "reading a secret file",
		setting: "confinement.readable",
	},
];
/** Longer than any sign, which may be cut in two. */
const OVERLAP = 512;

/** Watches a confined command for what its confinement may have refused. */
export class Refusals {
	readonly #seen = new Set<Omit<(typeof SIGNS)[number], "pattern">>();
	readonly #withheld: Set<string>;
	readonly #onlyReads: boolean;
	#tail = "";

	/** `withheld` is the variables that were removed. A command or an output that names one has probably missed it. */
	constructor(withheld: string[], command: string, onlyReads: boolean) {
		this.#withheld = new Set(withheld);
		this.#onlyReads = onlyReads;
		// To search the code for a name is not to ask for its value.
		this.#lookForVariables(onlyReads ? (command.match(/\$\{?\w+|printenv .*/g) ?? []).join(" ") : command);
	}

	watch(data: Buffer): void {
		const text = this.#tail + data.toString("latin1");
		this.#tail = text.slice(-OVERLAP);
		for (const sign of this.#onlyReads ? READERS_SIGNS : SIGNS) {
			if (!this.#seen.has(sign) && sign.pattern.test(text)) this.#seen.add(sign);
		}
		if (!this.#onlyReads) this.#lookForVariables(text);
	}

	/** What to tell the model and the person, if anything was seen. */
	explain(): { toModel: string; toPerson: string } | undefined {
		if (this.#seen.size === 0) return undefined;
		const refused = [...this.#seen].map(({ what, setting }) => `${what} (${setting})`).join("; ");
		return {
			toModel:
				`This mode's shell is confined. The output suggests that the mode refused ${refused}. ` +
				"That is no fault in the project. Scratch files can go in $TMPDIR. " +
				"Do not try to work around it otherwise: say what could not run. " +
				"The user can allow it with that policy setting, or switch modes.",
			toPerson: `the confined shell seems to have refused ${refused}. That setting in minimax-policy.json would allow it.`,
		};
	}

	#lookForVariables(text: string): void {
		let words: Set<string> | undefined;
		for (const name of this.#withheld) {
			if (!text.includes(name)) continue;
			// `PAT` is not named by `PATH`.
			words ??= new Set(text.match(/\w+/g));
			if (!words.has(name)) continue;
			this.#withheld.delete(name);
			this.#seen.add({ what: `the variable ${name}`, setting: "confinement.variables" });
		}
	}
}
