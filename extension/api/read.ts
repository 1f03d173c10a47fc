import { readBeneath } from "#native";
import { type Known, warnOfUnknown } from "./options.js";

export interface ReadOptions {
	/** The folder that the file must lie in. It may itself be reached through links. */
	root: string;
	/** A relative POSIX path, without `..`. */
	path: string;
	/** A larger file is refused whole. 51,200 by default, and 256 MiB at most. */
	maxBytes?: number;
	/** A longer file is refused whole. 2,000 by default. */
	maxLines?: number;
}

/** Why `readBounded` gave no text. Its message names no folder on disk. */
export interface ReadError extends Error {
	code: "missing" | "malformed" | "escaping" | "changed" | "oversized";
}

const OPTIONS: Known<ReadOptions> = { root: true, path: true, maxBytes: true, maxLines: true };
const MAX_LIMIT = 2 ** 28;

/** Reads a regular text file beneath `root`. No link or rename can lead it outside. Rejects with a `ReadError`. */
export async function readBounded(options: ReadOptions): Promise<string> {
	warnOfUnknown("readBounded", options, OPTIONS);
	const { root, path, maxBytes = 51_200, maxLines = 2000 } = options;
	if (typeof root !== "string" || typeof path !== "string") throw new TypeError("`root` and `path` must be strings.");
	if (![maxBytes, maxLines].every((limit) => Number.isInteger(limit) && limit >= 0 && limit <= MAX_LIMIT)) {
		throw new RangeError(`\`maxBytes\` and \`maxLines\` must be whole numbers from 0 to ${MAX_LIMIT}.`);
	}
	const outcome = await readBeneath(root, path, maxBytes, maxLines);
	if (typeof outcome === "string") return outcome;
	throw Object.assign(new Error(outcome.reason), { code: outcome.code });
}
