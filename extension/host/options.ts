/** A call that the policy wants a person's word on. */
export interface ApprovalRequest {
	tool: string;
	/** A copy: changing it changes nothing. */
	input: Record<string, unknown>;
	/** What the call does, and which rule asks. */
	reason: string;
	/** Fires when the run is aborted. The answer is then no longer awaited. */
	signal: AbortSignal | undefined;
}

/** `true` allows the call once, and `"session"` also allows its like from now on. Anything else declines it. */
export type Approve = (request: ApprovalRequest) => boolean | "session" | Promise<boolean | "session">;

/** What an SDK host decides for its session. Pi's own command line gives none of it. */
export interface HostOptions {
	/** The text of a policy layer that comes after the project's files, and needs no consent. */
	policyText?: string;
	policyFile?: string;
	trusted?: boolean;
	approve?: Approve;
	sandbox?: boolean;
}
