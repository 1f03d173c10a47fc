// The JSON that the addon's `Tracker` gives. Its source is src/verify.

export interface Check {
	command: string;
	kind: "build" | "test" | "lint" | "typecheck" | "check";
	/** The arguments that narrow it. */
	scope: string[];
	projects: string[];
}

export interface Run {
	check: Check;
	outcome: "passed" | "failed" | "badArtifact" | "unavailable" | "unknown";
	exitCode: number | null;
	lines: string[];
	hint: string | null;
}

export type LedgerEvent =
	| { type: "changed"; files: Array<{ path: string }> }
	| ({ type: "checked" } & Run)
	| { type: "readBack" | "settled"; files: string[] };

export interface Validation {
	command: string;
	folder: string;
	/** Its program, if that is not installed. */
	missing: string | null;
}

export interface ChangedFile {
	path: string;
	change: "added" | "modified" | "deleted";
	standing: "checked" | "readBack" | "exempt" | "failing" | "unchecked" | "unread";
	isOfThisTurn: boolean;
	isMendable: boolean;
}

export interface LatestRun extends Run {
	isStale: boolean;
	wasFailing: boolean;
	mustRerun: boolean;
	isOfThisTurn: boolean;
}

export interface Account {
	files: ChangedFile[];
	checks: LatestRun[];
	wanted: Validation[];
	skipped: Validation[];
}

export interface Candidate {
	id: string;
	subject: string;
	message: string;
}

export const hasFailed = ({ outcome }: Pick<Run, "outcome">): boolean =>
	outcome === "failed" || outcome === "badArtifact";

export const isVerified = ({ standing }: ChangedFile): boolean => ["checked", "readBack", "exempt"].includes(standing);
