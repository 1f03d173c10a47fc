// `belay run`: the user's own Pi does one task unattended, and Belay tests the result.
import { confinementAbility } from "../../extension/host/confinement.js";
import { messageOf, printable } from "../../extension/host/text.js";
import { findPi } from "../doctor/pi.js";
import { Attempt } from "./attempt.js";
import { briefFor } from "./brief.js";
import { changesOf, NO_CHANGES } from "./changes.js";
import { failureOf } from "./failure.js";
import { type Options, parse, promptFrom, USAGE } from "./options.js";
import { type Outcome, outcomeOf } from "./outcome.js";
import { Progress } from "./progress.js";
import { toScreen } from "./screen.js";
import { painterFor } from "./terminal.js";

const NO_PI = "There is no `pi` on PATH. Install it with `npm install -g @earendil-works/pi-coding-agent`.";
/** npm passes on the Ctrl-C that the terminal has already sent. */
const ECHO_MS = 500;

export async function main(args: string[]): Promise<number> {
	const options = parse(args);
	if (!options) {
		console.log(USAGE);
		return 0;
	}
	const prompt = await promptFrom(options.words);
	// The terminal may close, and the run must still end in order.
	process.stderr.on("error", () => {});
	const outcome = await carryOut(options, prompt);
	const { stdout } = process;
	if (options.isJson) console.log(toJson(outcome));
	else if (outcome.error !== null && outcome.session === null) throw new Error(outcome.error);
	else
		console.log(toScreen(outcome, options.isChecked, painterFor(stdout), stdout.columns || Number.POSITIVE_INFINITY));
	return outcome.exitCode;
}

async function carryOut(options: Options, prompt: string): Promise<Outcome> {
	const [since, progress] = [Date.now(), new Progress()];
	const attempt = new Attempt(progress);
	const stopWatching = watchForStops(attempt, options.timeoutMs);
	const error = await runPi(attempt, options, prompt).catch(messageOf);
	const changes =
		attempt.session &&
		(await changesOf(attempt.session, since).catch((cause: unknown) => {
			attempt.notices.add(`The checkpoints cannot be read, so changes may be missing here: ${messageOf(cause)}`);
		}));
	stopWatching();
	progress.end();
	return outcomeOf(attempt, changes ?? NO_CHANGES, error, progress.elapsedMs);
}

/** Gives what went wrong, if anything. */
async function runPi(attempt: Attempt, options: Options, prompt: string): Promise<string | undefined> {
	const program = findPi();
	if (!program) return NO_PI;
	const ability = options.isSandboxed ? await confinementAbility() : undefined;
	if (ability?.level === "none")
		return `This system has no sandbox: ${ability.reason}. To run without one, add --no-sandbox.`;
	await attempt.run(program, options, await briefFor(options), prompt);
	return failureOf(attempt, program);
}

/** Gives the function that ends the watch. */
function watchForStops(attempt: Attempt, timeoutMs: number | undefined): () => void {
	const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
	let last = Number.NEGATIVE_INFINITY;
	const interrupt = () => {
		if (performance.now() - last > ECHO_MS) attempt.stop("interrupt");
		last = performance.now();
	};
	const timer = timeoutMs && setTimeout(() => attempt.stop("timeout"), timeoutMs);
	for (const signal of signals) process.on(signal, interrupt);
	return () => {
		clearTimeout(timer);
		for (const signal of signals) process.off(signal, interrupt);
	};
}

/** JSON leaves some characters as they are that a terminal obeys. */
function toJson(outcome: Outcome): string {
	const escaped = (it: string) => (printable(it) === it ? it : `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`);
	return JSON.stringify(outcome, null, 2).replace(/[^\n -~]/g, escaped);
}
