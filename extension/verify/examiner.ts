// Under `belay run`, Belay does not wait for the model to run the checks. It runs them itself.
import { existsSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Errand } from "../host/errand.js";
import type { GatedCall } from "../host/record.js";
import type { Session } from "../host/session.js";
import { LastChecks } from "./last-checks.js";
import type { Ledger } from "./ledger.js";
import type { Findings } from "./loop.js";
import { located, near, type Report, some } from "./report.js";
import { type Recorder, runCheck } from "./run-check.js";
import { type Account, hasFailed, type LatestRun, type LedgerEvent, type Validation } from "./types.js";

const NAMED = "validationCommands";
const MAX_LINES = 20;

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

interface Examination extends Findings {
	havePassed: boolean;
	missed: string[];
}

const isTest = ({ command }: Validation) => /(^|[ /])(test|pytest|phpunit)( |$)/.test(command);
const isSame = (one: Validation, other: Validation) => one.command === other.command && one.folder === other.folder;

export class Examiner {
	readonly #session: Session;
	readonly #ledger: Ledger;
	readonly #errand: Errand;
	readonly #recorder: Recorder;
	/** The checks before the model began. */
	#first: Check[] = [];
	/** What came of the checks when the model last stopped. */
	#latest: Examination | undefined;
	readonly #lastChecks = new LastChecks();
	/** The checks that have given a count of tests. */
	readonly #counting = new Set<string>();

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
		this.#first = checks;
		if (checks.length === 0) return undefined;
		if (this.#session.isRestricted())
			return "A check may change files, so none runs in a mode or with a tool list that lacks edit or write. Add --no-check.";
		if (await this.#mayRun(ctx)) return undefined;
		const names = some(checks.map((check) => this.#nameOf(check)));
		return `With no sandbox, ${names} would run this untrusted project's code with all your rights. Add --approve, or --no-check.`;
	}

	async note(call: GatedCall, events: LedgerEvent[], ctx: ExtensionContext): Promise<void> {
		await this.#lastChecks.note(call, events, await this.#session.policy(ctx));
		this.#noteCounts(events);
	}

	/** Runs the checks that have not passed since the last change. Gives what should go back to the model, if any may. */
	async examine(ctx: ExtensionContext): Promise<Findings | undefined> {
		this.#latest = undefined;
		const account = await this.#ledger.account();
		const checks = await this.#checks(ctx, account.wanted);
		const commands = checks.flatMap(({ command }) => command.split(" && "));
		const found: Examination = { commands, failures: [], havePassed: true, missed: [] };
		const runAllBut = async (passes: LatestRun[]) => {
			for (const check of checks.filter((it) => !hasPassed(it, checks, passes))) await this.#run(check, found, ctx);
		};
		const isDue = (command: string) =>
			commands.includes(command) ||
			passesIn(account).some((run) => run.check.command === command && run.isNarrowed === false);
		const last = this.#lastChecks.since(isDue);
		const isWanted = (run: LatestRun) => account.wanted.some((it) => run.check.projects.includes(it.folder));
		await runAllBut(passesIn(account).filter((run) => last.includes(run.check.command) && !isWanted(run)));
		// What the model left running may write as it ends, and the verdict is on the files that the user will find.
		if (found.havePassed && [...this.#session.processes.shellTrees.keys()].some((tree) => tree.isAdopted)) {
			await this.#session.processes.endAll();
			const now = await this.#ledger.account();
			if (passesIn(now).length === 0 || now.wanted.length > 0) await runAllBut([]);
		}
		if (found.havePassed) this.#doubt(checks, await this.#ledger.account(), found);
		this.#latest = found;
		return checks.length > 0 && !this.#errand.signal.aborted ? found : undefined;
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
			["failing", failures.some(({ isStale }) => !isStale) || Boolean(latest?.failures.length)],
			["unverified", !isComplete || failures.length > 0],
			["untested", !latest?.commands.length],
			["verified", latest?.havePassed && report.unverified.length === 0],
		];
		const status = holds.find(([, isSo]) => isSo)?.[0] ?? "unverified";
		this.#errand.conclude({ status, isComplete, missed: latest?.missed ?? [], report } satisfies Verdict);
	}

	/** What the policy names, and the tests. Only a project without tests has its other checks run. */
	async #checks(ctx: ExtensionContext, wanted: Validation[] = []): Promise<Check[]> {
		if (!this.isWanted) return [];
		const { settings, untrustedSettings } = await (await this.#session.policy(ctx)).describe();
		const namedIn = (list: typeof settings) => list.flatMap(({ key, value }) => (key === NAMED ? value : []));
		const [own, added] = [namedIn(settings), namedIn(untrustedSettings)];
		// What an untrusted project names comes on top of the usual checks.
		const offered = await this.#ledger.validations();
		const usual = offered.filter((it) => !added.includes(it.command));
		const main = usual.filter((it) => isTest(it) || own.includes(it.command));
		// The offer follows the changed files, and the model can change what makes it. So the first checks always count.
		const first = this.#first.filter(({ folder }) => existsSync(folder));
		const chosen = [
			...first,
			...(main.length > 0 || first.length > 0 ? main : usual),
			...offered.filter((it) => !usual.includes(it)),
			...wanted,
		];
		const all = chosen.filter((it, at) => chosen.findIndex((other) => isSame(it, other)) === at);
		return all.map((it) => ({ ...it, isNamed: [...own, ...added].includes(it.command) }));
	}

	/** A check runs the project's code. The sandbox stands in for trust, and so does typing the command. */
	async #mayRun(ctx: ExtensionContext): Promise<boolean> {
		if (this.#errand.checks === "named" || this.#errand.isSandboxed) return true;
		return (await this.#session.trusted(ctx)) === true;
	}

	/** Runs `check`, and adds what came of it to `found`. */
	async #run(check: Check, found: Examination, ctx: ExtensionContext): Promise<void> {
		const miss = (why: string) => {
			found.missed.push(`${this.#nameOf(check)}: ${why}`);
			found.havePassed = false;
		};
		const { signal } = this.#errand;
		if (signal.aborted) return miss("the run was stopped");
		if (this.#session.isRestricted()) return miss("no check runs in this mode");
		if (!(await this.#mayRun(ctx))) return miss("with no sandbox, an untrusted project's checks need --approve");
		const timeoutMs = Number((await this.#session.settings(ctx)).get("processes.timeoutSeconds")) * 1000 || undefined;
		const options = { signal, timeoutMs, recorder: this.#recorder };
		const { refusal, exitCode, output = "", events } = await runCheck(this.#session, this.#ledger, check, options, ctx);
		if (refusal !== undefined) return miss("the policy does not let it run unasked");
		this.#noteCounts(events);
		const refused = exitCode === 0 ? undefined : /^Belay: (the sandbox .*)\n$/m.exec(output)?.[1];
		if (refused) found.failures.push(`In ${this.#nameOf(check)}, ${refused}`);
		if (events.some((event) => event.type === "checked" && event.outcome !== "passed")) found.havePassed = false;
		else if (exitCode === undefined) miss("it did not finish");
		else if (exitCode !== 0) {
			// The ledger has no word on a part that only reads, such as `test -f`.
			miss(`it exited with ${exitCode}`);
			const lines = output
				.trimEnd()
				.split("\n")
				.slice(-MAX_LINES)
				.map((line) => `    ${line.slice(0, 300)}`);
			found.failures.push([`${this.#nameOf(check)} exits with ${exitCode}:`, ...lines].join("\n"));
		}
	}

	#noteCounts(events: LedgerEvent[]): void {
		for (const event of events) if (event.type === "checked" && event.counts) this.#counting.add(keyOf(event));
	}

	/** The checks pass, but perhaps only because they no longer test what they did. */
	#doubt(checks: Check[], account: Account, found: Examination): void {
		if (!account.forbidsWeakening) return;
		const { weakened, files } = account;
		const isRewritten = weakened.some(({ how }) => how === "script");
		const isDue = (run: LatestRun) => checks.some((it) => isTest(it) && it.command === run.check.command);
		const silent = passesIn(account).filter(
			(run) => isDue(run) && !run.counts && (isRewritten || this.#counting.has(keyOf(run))),
		);
		const doubts = silent.map(({ check }) => `\`${check.command}\` now passes with no count of tests`);
		// Nobody saw whether a test failed before it went. If nothing else changed, that is the likely reason.
		const emptied = weakened.filter(({ how }) => how === "removed").map(({ path }) => path);
		if (emptied.length > 0 && files.every(({ path }) => emptied.includes(path)))
			doubts.push("tests were removed, and nothing else changed");
		found.missed.push(...doubts.map((doubt) => `${doubt} (verifyPolicy.allowWeakerTests allows that)`));
		found.havePassed = doubts.length === 0;
	}

	#nameOf({ command, folder }: Validation): string {
		return located(command, [near(this.#ledger.cwd, folder)]);
	}
}

const keyOf = ({ check }: Pick<LatestRun, "check">) => JSON.stringify([check.command, check.projects]);
const passesIn = ({ checks }: Account) =>
	checks.filter((run) => run.outcome === "passed" && !run.isStale && run.isOfThisTurn);

/** Whether `check`, one of `all`, is among `passes`. In doubt, it runs again. */
function hasPassed(check: Check, all: Check[], passes: LatestRun[]): boolean {
	const here = passes.filter((run) => run.check.projects.includes(check.folder));
	if (check.command.split(" && ").every((part) => here.some((run) => run.check.command === part))) return true;
	// A whole run of the project's tests stands for its test command, however it was spelled.
	const isOnlyTest = isTest(check) && all.filter((it) => isTest(it) && it.folder === check.folder).length === 1;
	return !check.isNamed && isOnlyTest && here.some((run) => run.isNarrowed === false);
}
