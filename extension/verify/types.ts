import type { File as ChangedFile, Run, Weakening } from "../generated.js";

export type {
	Account,
	Candidate,
	Counts,
	Event as LedgerEvent,
	Latest as LatestRun,
	Validation,
	Weakening,
} from "../generated.js";

export const hasFailed = ({ outcome }: Pick<Run, "outcome">): boolean =>
	outcome === "failed" || outcome === "badArtifact";

export const isVerified = ({ standing }: ChangedFile): boolean => ["checked", "readBack", "exempt"].includes(standing);

/** Whether a pass is worth nothing after it. */
export const hidesAFault = ({ how, hadFailed }: Weakening): boolean => how === "skipped" || hadFailed;
