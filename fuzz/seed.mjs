// Writes the labelled commands into the analyser's corpus.
import { mkdirSync, writeFileSync } from "node:fs";
import { examples } from "../__test__/support/examples.mjs";

const corpus = new URL("corpus/analyse/", import.meta.url);
mkdirSync(corpus, { recursive: true });
for (const [index, { command }] of Object.values(examples()).flat().entries()) {
	writeFileSync(new URL(`seed-${index}`, corpus), command);
}
