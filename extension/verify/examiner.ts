// Under `belay run`, Belay does not wait for the model to run the checks. It runs them itself.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Errand } from "../host/errand.js";
import type { Session } from "../host/session.js";
import type { Ledger } from "./ledger.js";
import { located, near, type Report, some } from "./report.js";
import { type Recorder, runCheck } from "./run-check.js";
import { type Account, hasFailed, type Validation } from "./types.js";

const NAMED = "validationCommands";

export interface Assignment {
	errand: Errand;
	recorder: Recorder;
}

export interface Verdict {
	/** `untested` is finished work with no check to run. */
	status: "verified" | "untested" | "unverified" | "failing";
	/** Whether the model came to its end, and the checks to theirs. */
	isComplete: boolean;
	/** The checks that were due and gave the ledger nothing, each with the cause. */
	missed: string[];
	report: Report;
}

type Check = Validation & { isNamed: boolean };

const isTest = ({ command }: Validation) => /(^|[ /])(test|pytest|phpunit)( |$)/.test(command);
const isSame = (one: Validation, other: Validation) => one.command === other.command && one.folder === other.folder;

export class Examiner {
	readonly #session: Session;
	readonly #ledger: Ledger;
	readonly #errand: Errand;
	readonly #recorder: Recorder;
	/** What came of the checks when the model last stopped. */
	#latest: { hasChecks: boolean; havePassed: boolean; missed: string[] } | undefined;

	constructor(session: Session, ledger: Ledger, { errand, recorder }: Assignment) {
		this.#session = session;
		this.#ledger = ledger;
		this.#errand = errand;
		this.#recorder = recorder;
	}

	get isWanted(): boolean {
		return this.#errand.checks !== "none";
	}

	/** Why the checks could not run. It is said before the model is paid for. */
	async obstacle(ctx: ExtensionContext): Promise<string | undefined> {
		const checks = await this.#checks(ctx);
		if (checks.length === 0) return undefined;
		if (this.#session.isRestricted()) return "A check may change files, so none runs in this mode. Add --no-check.";
		if (await this.#mayRun(ctx)) return undefined;
		const names = some(checks.map((check) => this.#nameOf(check)));
		return `With no sandbox, ${names} would run this untrusted project's code with all your rights. Add --approve, or --no-check.`;
	}

	/** Runs the checks that have not passed since the last change. Gives whether a failure should go back to the model. */
	async examine(ctx: ExtensionContext): Promise<boolean> {
		this.#latest = undefined;
		const account = await this.#ledger.account();
		const checks = await this.#checks(ctx, account.wanted);
		const found = { hasChecks: checks.length > 0, havePassed: true, missed: [] as string[] };
		for (const check of checks.filter((it) => !hasPassed(it, checks, account))) {
			const result = await this.#run(check, ctx);
			if (typeof result === "string") found.missed.push(`${this.#nameOf(check)}: ${result}`);
			found.havePassed &&= result === true;
		}
		this.#latest = found;
		return found.hasChecks && !this.#errand.signal.aborted;
	}

	noteRound(round: number, most: number): void {
		if (!this.#errand.signal.aborted)
			this.#errand.step(`not verified, so the model is sent back (${round} of ${most})`);
	}

	conclude(report: Report, hasEnded: boolean): void {
		const latest = this.#latest;
		this.#latest = undefined;
		const isComplete = hasEnded && latest !== undefined;
		const failures = this.isWanted ? report.checks.filter(hasFailed) : [];
		const holds: Array<[Verdict["status"], boolean | undefined]> = [
			["failing", failures.some(({ isStale }) => !isStale)],
			["unverified", !isComplete || failures.length > 0],
			["untested", !latest?.hasChecks],
			["verified", latest?.havePassed && report.unverified.length === 0],
		];
		const status = holds.find(([, isSo]) => isSo)?.[0] ?? "unverified";
		this.#errand.conclude({ status, isComplete, missed: latest?.missed ?? [], report } satisfies Verdict);
	}

	/** What the policy names, and the tests. Only a project without tests has its other checks run. */
	async #checks(ctx: ExtensionContext, wanted: Validation[] = []): Promise<Check[]> {
		if (!this.isWanted) return [];
		const { settings, untrustedSettings } = await (await this.#session.policy(ctx)).describe();
		const named = [...settings, ...untrustedSettings].flatMap(({ key, value }) => (key === NAMED ? value : []));
		const offered = await this.#ledger.validations();
		const main = offered.filter((it) => isTest(it) || named.includes(it.command));
		const chosen = main.length > 0 ? main : offered;
		const all = [...chosen, ...wanted.filter((it) => !chosen.some((other) => isSame(it, other)))];
		return all.map((it) => ({ ...it, isNamed: named.includes(it.command) }));
	}

	/** A check runs the project's code. The sandbox stands in for trust, and so does typing the command. */
	async #mayRun(ctx: ExtensionContext): Promise<boolean> {
		if (this.#errand.checks === "named" || this.#errand.isSandboxed) return true;
		return (await this.#session.trusted(ctx)) === true;
	}

	/** Gives whether `check` passed or, if the ledger does not tell that, what went wrong. */
	async #run(check: Check, ctx: ExtensionContext): Promise<boolean | string> {
		const { signal } = this.#errand;
		if (signal.aborted) return "the run was stopped";
		if (this.#session.isRestricted()) return "no check runs in this mode";
		if (!(await this.#mayRun(ctx))) return "with no sandbox, an untrusted project's checks need --approve";
		const timeoutMs = Number((await this.#session.settings(ctx)).get("processes.timeoutSeconds")) * 1000 || undefined;
		const options = { signal, timeoutMs, recorder: this.#recorder };
		const { refusal, exitCode, events } = await runCheck(this.#session, this.#ledger, check, options, ctx);
		if (refusal !== undefined) return "the policy does not let it run unasked";
		const runs = events.filter((event) => event.type === "checked");
		if (runs.some(({ outcome }) => outcome !== "passed")) return false;
		return exitCode === 0 || (exitCode === undefined ? "it did not finish" : `it exited with ${exitCode}`);
	}

	#nameOf({ command, folder }: Validation): string {
		return located(command, [near(this.#ledger.cwd, folder)]);
	}
}

/** Whether the ledger shows that `check`, one of `all`, has passed since the last change. In doubt, it runs again. */
function hasPassed(check: Check, all: Check[], { checks, wanted }: Account): boolean {
	if (wanted.some((it) => isSame(it, check))) return false;
	const passes = checks.filter((run) => run.outcome === "passed" && !run.isStale && run.isOfThisTurn);
	const here = passes.filter((run) => run.check.projects.includes(check.folder));
	if (check.command.split(" && ").every((part) => here.some((run) => run.check.command === part))) return true;
	// A whole run of the project's tests stands for its test command, however it was spelled.
	const isOnlyTest = isTest(check) && all.filter((it) => isTest(it) && it.folder === check.folder).length === 1;
	return !check.isNamed && isOnlyTest && here.some((run) => run.isNarrowed === false);
}
