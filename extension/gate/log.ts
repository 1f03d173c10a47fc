import { describeCall } from "../host/call.js";
import type { GatedCall, Outcome } from "../host/record.js";
import { oneLine } from "../host/text.js";

const MAX_KEPT = 30;

/** This session's decisions: how many of each kind, and the latest. */
export class DecisionLog {
	readonly counts = new Map<Outcome["kind"], number>();
	readonly latest: Array<{ kind: Outcome["kind"]; call: string }> = [];

	add(call: GatedCall, { kind }: Outcome): void {
		this.counts.set(kind, (this.counts.get(kind) ?? 0) + 1);
		this.latest.push({ kind, call: oneLine(describeCall(call)) });
		// The many allowed calls must not push out the few that were stopped.
		const oldestAllowed = this.latest.slice(0, -5).findIndex((entry) => entry.kind === "allowed");
		if (oldestAllowed >= 0 || this.latest.length > MAX_KEPT) this.latest.splice(Math.max(oldestAllowed, 0), 1);
	}
}
