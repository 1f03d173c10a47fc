import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Novelty } from "./formatter.js";

const ENTRY = "belay-trail-shown";

interface Note {
	/** Files whose dependents were reported. */
	files?: string[];
	novelty?: Novelty;
	/** Whether Trail's guidance for the session was given. */
	isOriented?: boolean;
}

/** What the model has been shown. It is kept in the conversation, so it follows a resume, a fork and `/tree`. */
export class Shown {
	readonly files = new Set<string>();
	novelty: Novelty = {};
	isOriented = false;
	readonly #pi: ExtensionAPI;

	/** What came before a compaction is no longer in front of the model. */
	constructor(pi: ExtensionAPI, branch: SessionEntry[]) {
		this.#pi = pi;
		for (const entry of branch.slice(branch.findLastIndex(({ type }) => type === "compaction") + 1)) {
			if (entry.type === "custom" && entry.customType === ENTRY && Object(entry.data).v === 1) {
				this.#apply(entry.data as Note);
			}
		}
	}

	add(note: Note): void {
		this.#apply(note);
		this.#pi.appendEntry(ENTRY, { v: 1, ...note });
	}

	#apply({ files = [], novelty = this.novelty, isOriented = this.isOriented }: Note): void {
		for (const file of files) this.files.add(file);
		this.novelty = novelty;
		this.isOriented = isOriented;
	}
}
