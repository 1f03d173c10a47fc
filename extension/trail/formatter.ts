import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { stripVTControlCharacters } from "node:util";
import type { GraphFile } from "#native";
import { FORMATTER, type Install } from "./find.js";

/** How many dependents are listed: Trail's own number. */
export const MAX_DEPENDENTS = 8;

/** What the novelty gate remembers. Only Trail reads it. */
export type Novelty = Record<string, unknown>;

/** The exports that are used, from Graft's src/claude/format.ts. */
interface Exports {
	relevantRetrieval(answer: unknown, novelty: Novelty): string | null;
	formatBlastRadius(wiring: unknown, file: string, cap: number): string | null;
	renderStatusline(stats: unknown, session: unknown, context: { ctxPct: null }): string[];
}

/** Trail's own `format.js`, so that its thresholds and wording are never copied. */
export class Formatter {
	readonly #install: Install;
	#exports: Promise<Exports> | undefined;

	constructor(install: Install) {
		this.#install = install;
	}

	/** A pack, a nudge or nothing, by Trail's strength and novelty gates. It updates `novelty`. */
	retrieval(answer: unknown, novelty: Novelty): Promise<string | undefined> {
		return this.#call((format) => format.relevantRetrieval(answer, novelty));
	}

	dependents({ path, dependents, dependentCount }: GraphFile): Promise<string | undefined> {
		// Trail matches a file by suffix, and would take a root `index.ts` for `a/index.ts`. With `./`, nothing else matches.
		const sources = dependents.map(({ name, path }, index) => ({ id: `#${index}`, name, path: `./${path}` }));
		// Past the cap, edges are only counted.
		const edges = Array.from({ length: dependentCount }, (_, index) => ({
			source: `#${index}`,
			target: path,
			relation: dependents[index]?.relation,
		}));
		const wiring = { nodes: [{ id: path, name: path, path }, ...sources], edges };
		return this.#call((format) => format.formatBlastRadius(wiring, path, MAX_DEPENDENTS));
	}

	statusLine(stats: unknown, session: unknown): Promise<string | undefined> {
		return this.#call((format) =>
			stripVTControlCharacters(format.renderStatusline(stats, session, { ctxPct: null }).join(" ")),
		);
	}

	/** Trail reads its own name from the environment at each call (Trail's src/brand.ts). Pi's children must not inherit it. */
	async #call(work: (format: Exports) => string | null): Promise<string | undefined> {
		this.#exports ??= import(pathToFileURL(join(this.#install.root, FORMATTER)).href);
		const format = await this.#exports;
		const before = process.env.TRAIL_INVOKED_AS;
		process.env.TRAIL_INVOKED_AS = this.#install.name;
		try {
			const text = work(format);
			return typeof text === "string" && text !== "" ? text : undefined;
		} finally {
			if (before === undefined) delete process.env.TRAIL_INVOKED_AS;
			else process.env.TRAIL_INVOKED_AS = before;
		}
	}
}
