/** Every option of `Options`, so that the compiler finds one that is missing. */
export type Known<Options> = Record<keyof Options, true>;

const warned = new Set<string>();

/** Warns, once in a process, of each option that `caller` does not have. To throw would break programs that work. */
export function warnOfUnknown<Options extends object>(caller: string, given: Options, known: Known<Options>): void {
	for (const [name, value] of Object.entries(given)) {
		if (value === undefined || Object.hasOwn(known, name)) continue;
		const names = Object.keys(known);
		const near = names.filter((it) => plain(it).includes(plain(name)) || plain(name).includes(plain(it)));
		const hint = near.length === 1 ? `Did you mean "${near[0]}"?` : `Its options are ${names.join(", ")}.`;
		const message = `pi-belay: ${caller} has no option ${JSON.stringify(name)}. ${hint}`;
		if (!warned.has(message)) process.emitWarning(message, { code: "BELAY_UNKNOWN_OPTION" });
		warned.add(message);
	}
}

const plain = (name: string) => name.toLowerCase().replace(/[_-]/g, "");
