import type { File as ChangedFile, Run } from "../generated.js";

export type { Account, Candidate, Event as LedgerEvent, Latest as LatestRun, Validation } from "../generated.js";

export const hasFailed = ({ outcome }: Pick<Run, "outcome">): boolean =>
	outcome === "failed" || outcome === "badArtifact";

export const isVerified = ({ standing }: ChangedFile): boolean => ["checked", "readBack", "exempt"].includes(standing);
