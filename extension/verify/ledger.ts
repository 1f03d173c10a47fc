import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Tracker } from "#native";
import { toNativeCall } from "../host/call.js";
import type { GatedCall } from "../host/record.js";
import type { Session } from "../host/session.js";
import type { Account, LedgerEvent, News, Validation } from "./types.js";

const ENTRY = "belay-ledger";
const VERSION = 1;
/** A failure's telling lines are sought in this much of its output's start and of its end. */
const OUTPUT_CHARS = 1 << 17;
const TOO_LARGE =
	"This folder has too many files to look through, so only changes to files that a call names are seen.";

export interface Ending {
	isOk: boolean;
	exitCode?: number | undefined;
	output?: string;
}

/** The addon's ledger, kept in Pi's session. */
export class Ledger {
	readonly tracker: Tracker;
	/** The working directory, spelled as the ledger's paths are. */
	readonly cwd: string;
	readonly #session: Session;
	#marksFolder: string | undefined;
	#calls = 0;

	private constructor(session: Session, tracker: Tracker, cwd: string) {
		this.#session = session;
		this.tracker = tracker;
		this.cwd = cwd;
	}

	/** Opens the ledger of the conversation's current branch. */
	static async open(session: Session, ctx: ExtensionContext): Promise<Ledger> {
		// Pi's own output may be sent to a file in the project.
		const own = [
			session.values.agent.getAgentDir(),
			ctx.sessionManager.getSessionFile() ?? [],
			"/dev/stdout",
			"/dev/stderr",
		];
		const ledger = new Ledger(
			session,
			new Tracker(await session.policy(ctx), own.flat()),
			realpathSync.native(ctx.cwd),
		);
		await ledger.restore(ctx);
		return ledger;
	}

	async restore(ctx: ExtensionContext): Promise<void> {
		const events = ctx.sessionManager.getBranch().flatMap((entry) => {
			if (entry.type !== "custom" || entry.customType !== ENTRY) return [];
			const { version, events } = (entry.data ?? {}) as { version?: unknown; events?: unknown };
			return version === VERSION && Array.isArray(events) ? events : [null];
		});
		const unread = await this.tracker.restore(events);
		if (unread > 0) this.#session.notices.once(ctx, `${unread} of this session's ledger entries cannot be read.`);
	}

	/**
	 * Notes that `call` is about to run. Gives a command to run in its place, if its checks' statuses need that, and adds
	 * the file that takes them to `writable`.
	 */
	async begin({ id, tool, input }: GatedCall, writable?: string[]): Promise<string | undefined> {
		if (tool === "bash") this.#marksFolder ??= mkdtempSync(join(tmpdir(), "belay-verify-"));
		const marks = join(this.#marksFolder ?? "", String(this.#calls++));
		const command = (await this.tracker.begin(id, toNativeCall(tool, input), marks)) ?? undefined;
		if (command !== undefined && writable) {
			// A confined shell is given that one file, and not its folder.
			writeFileSync(marks, "");
			writable.push(marks);
		}
		return command;
	}

	/** Notes how a call ended. Gives what that added to the ledger. */
	async finish(id: string, { isOk, exitCode, output = "" }: Ending, ctx: ExtensionContext): Promise<LedgerEvent[]> {
		const isLong = output.length > 2 * OUTPUT_CHARS;
		const kept = isLong ? `${output.slice(0, OUTPUT_CHARS)}\n${output.slice(-OUTPUT_CHARS)}` : output;
		await this.tracker.finish(id, isOk, exitCode, kept);
		return this.#save(ctx);
	}

	/** How the work stands, after a last look for changes. */
	async account(ctx: ExtensionContext): Promise<Account> {
		await this.tracker.catchUp();
		await this.#save(ctx);
		return (await this.tracker.account()) as Account;
	}

	/** Ends a turn, and closes what is verified. */
	async settle(ctx: ExtensionContext): Promise<void> {
		await this.tracker.settle();
		await this.#save(ctx);
		// Not left for shutdown, which an SDK host may never announce.
		if (this.#marksFolder) rmSync(this.#marksFolder, { recursive: true, force: true });
		this.#marksFolder = undefined;
	}

	async validations(): Promise<Validation[]> {
		return (await this.tracker.validations()) as Validation[];
	}

	async #save(ctx: ExtensionContext): Promise<LedgerEvent[]> {
		const { events, isTooLarge } = (await this.tracker.news()) as News;
		if (events.length > 0) this.#session.pi.appendEntry(ENTRY, { version: VERSION, events });
		if (isTooLarge) this.#session.notices.once(ctx, TOO_LARGE);
		return events;
	}
}
