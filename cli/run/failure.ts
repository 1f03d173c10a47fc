import { isOlderThanOldest, OLDEST_PI } from "../../extension/host/oldest-pi.js";
import { runToEnd } from "../../extension/host/run.js";
import { RUN_FLAG } from "../../extension/run/protocol.js";
import type { Attempt } from "./attempt.js";

const SHOWN_LINES = 12;
const SECOND_COPY = /Failed to load extension "(.*)": Flag "--belay-policy" conflicts/;

/** Why a run of the Pi at `program` is an error, if it is. */
export async function failureOf(attempt: Attempt, program: string): Promise<string | undefined> {
	const { refusal, stoppedBy, modelError, verdict, hasGreeted, hasBegun, exit, log } = attempt;
	if (refusal || stoppedBy) return refusal;
	if (modelError) return `The model's request failed: ${modelError}`;
	if (verdict) return undefined;
	const second = SECOND_COPY.exec(log.join("\n"))?.[1];
	if (second)
		return `Pi also loads an older Belay, from ${second}, and two cannot run together. Update it, or add \`-- -ne\` to leave out all of Pi's extensions.`;
	// Belay itself stays loaded under `-ne`, which Pi suggests, but not in the sessions that the user starts.
	const said = log.filter((text) => !text.includes("pi -ne")).slice(-SHOWN_LINES);
	const withWords = (sentence: string) => [sentence, ...said].join("\n");
	const ending = exit?.signal ? `was ended by ${exit.signal}` : `exited with ${exit?.exitCode}`;
	if (hasBegun) return withWords(`Pi ${ending} before the work was verified.`);
	if (hasGreeted && exit?.exitCode === 0)
		return withWords("Pi took the prompt for a command, and did not ask the model.");
	if (hasGreeted && !said.some((text) => text.includes(`--${RUN_FLAG}`)))
		return withWords("Pi stopped before it asked the model.");
	const version = (await runToEnd({ program, args: ["--version"], timeoutMs: 30_000 })).stdout.trim();
	if (/^\d+\.\d+\.\d+/.test(version) && isOlderThanOldest(version))
		return `Belay needs Pi ${OLDEST_PI} or later, and ${program} is ${version}. Update Pi.`;
	return withWords(`${program} ${ending} without loading Belay, so nothing was run. \`belay doctor\` may say why.`);
}
