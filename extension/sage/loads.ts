import { messageOf } from "../host/text.js";
import type { SageCli } from "./cli.js";
import type { Sighting } from "./observe.js";
import { parseSkillName, type SkillName, spell } from "./skill.js";

interface Load {
	skill: SkillName;
	isComplete: boolean;
	/** Why it cannot be marked as used. */
	problem?: string;
}

/** The skills that the model has in its context, whole and with a receipt. */
export class Loads {
	readonly #cli: SageCli;
	#loads = new Map<string, Promise<Load>>();

	constructor(cli: SageCli) {
		this.#cli = cli;
	}

	/** Checks the sighting and writes its receipt in the background. A good load is not undone by a later glance. */
	add(sighting: Sighting): void {
		const name = spell(sighting.skill);
		const earlier = this.#loads.get(name);
		const outcome = async () => {
			const [before, now] = [await earlier, await this.#load(sighting)];
			return before?.isComplete && (!before.problem || !now.isComplete) ? before : now;
		};
		this.#loads.set(name, outcome());
	}

	/** After a compaction or a move in the tree, the model no longer has what it loaded. */
	clear(): void {
		this.#loads = new Map();
	}

	async settled(): Promise<void> {
		await Promise.all(this.#loads.values());
	}

	/** The distinct loaded skills that `names` mean. It throws unless each means exactly one, with a receipt. */
	async resolve(names: string[]): Promise<SkillName[]> {
		const loads = await Promise.all(this.#loads.values());
		const chosen = names.map((name) => {
			const wanted = parseSkillName(name.trim());
			const matches = loads.filter(
				({ skill }) => skill.key === wanted?.key && (wanted.library ?? skill.library) === skill.library,
			);
			const whole = matches.filter((load) => load.isComplete);
			const qualified = whole.filter(({ skill }) => skill.library !== undefined);
			const load = whole[0] ?? matches[0];
			if (whole.length > 1) throw new Error(`"${name}" is ambiguous. Name one of: ${listed(qualified)}`);
			if (load?.problem) throw new Error(`"${name}" ${load.problem}`);
			if (load) return load.skill;
			throw new Error(`"${name}" is not loaded. Loaded now: ${listed(loads.filter((it) => !it.problem)) || "nothing"}`);
		});
		return [...new Set(chosen)];
	}

	async #load({ skill, isComplete }: Sighting): Promise<Load> {
		if (!(await isComplete().catch(() => false))) {
			return {
				skill,
				isComplete: false,
				problem: "was not loaded whole from an installed skill. Load all of it first",
			};
		}
		return this.#cli.writeReceipt(skill).then(
			() => ({ skill, isComplete: true }),
			(error: unknown) => ({ skill, isComplete: true, problem: `has no load receipt: ${messageOf(error)}` }),
		);
	}
}

const listed = (loads: Load[]) => loads.map(({ skill }) => spell(skill)).join(", ");
