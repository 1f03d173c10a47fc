// Folds a conversation with Trail's private `foldEvents` (Trail's src/trace/runs.ts). Usage: node fold-worker.js <runs.js>
//
// Stdin is a `FoldRequest`, and stdout the report that schemas/pi-trace.schema.json describes.
import { createHash } from "node:crypto";
import { sep } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import type { FoldRequest } from "./folding.js";

const { version, sessionId, root, trailHome, events } = (await json(process.stdin)) as FoldRequest;
const { foldEvents } = await import(pathToFileURL(process.argv[2] ?? "").href);
const sessionHash = createHash("sha256").update(sessionId).digest("hex").slice(0, 12);
const now = new Date();

// Always a first state (Trail's src/trace/skill-session.ts), which is never saved: no call is counted twice, and Trail
// learns nothing from a host that it does not know.
const state = {
	v: 1,
	sessionHash,
	host: "pi",
	tier: "D",
	learn: false,
	scopeKeys: [],
	epoch: 0,
	pendingBoundary: false,
	runs: [],
	pendingOffer: null,
	offerUsed: false,
	offerUsedBy: null,
	saveRequest: null,
	injected: [],
	credit: [],
	tampered: null,
	updatedAt: now.toISOString(),
};
const repoKeyOf = (path: string) => ((path + sep).startsWith(root + sep) ? root : null);
foldEvents(state, events, { sessionHash, checkout: root, repoKeyOf, trailHome, transcriptPath: "", marks: [], now });

const { host, tier, learn } = state;
const runs = state.runs.map(({ toolCalls, failedCount }) => ({ toolCalls, failedCount }));
process.stdout.write(JSON.stringify({ v: 1, version, host, tier, learn, runs }));
