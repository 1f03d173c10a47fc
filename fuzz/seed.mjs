// Writes the first corpora: the labelled commands for the analyser, and valid replies for Glove.
import { mkdirSync, writeFileSync } from "node:fs";
import { examples } from "../__test__/support/examples.mjs";
import { frame, STATUS } from "../__test__/support/glove.mjs";

for (const [index, { command, shell }] of Object.values(examples()).flat().entries()) {
	const corpus = new URL(shell === "powershell" ? "corpus/powershell/" : "corpus/analyse/", import.meta.url);
	mkdirSync(corpus, { recursive: true });
	writeFileSync(new URL(`seed-${index}`, corpus), command);
}

const replies = new URL("corpus/glove/", import.meta.url);
mkdirSync(replies, { recursive: true });
const result = { ...STATUS, fresh_at_ms: 1_790_000_000_000 };
const error = { code: "status_stale", message: "too old" };
for (const [index, members] of [{ result }, { error }, { result, error: null }].entries()) {
	const payload = JSON.stringify({ jsonrpc: "2.0", id: "status-1", ...members });
	writeFileSync(new URL(`payload-${index}`, replies), payload);
	writeFileSync(new URL(`frame-${index}`, replies), frame(payload));
}
