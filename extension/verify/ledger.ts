import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { CustomEntry, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { Tracker } from "#native";
import { toNativeCall } from "../host/call.js";
import type { CallRecord } from "../host/record.js";
import type { Session } from "../host/session.js";
import type { Account, LedgerEvent, Validation } from "./types.js";

const ENTRY = "belay-ledger";
const VERSION = 1;
/** A failure's telling lines are sought in this much of its output's start and of its end. */
const OUTPUT_CHARS = 1 << 17;

const isStored = (entry: SessionEntry): entry is CustomEntry => entry.type === "custom" && entry.customType === ENTRY;

export interface Ending {
	isOk: boolean;
	exitCode?: number | undefined;
	output?: string;
	/** Whether `output` is only a part of what was printed. */
	isCut?: boolean;
}

/** The addon's ledger, kept in Pi's session. */
export class Ledger {
	readonly tracker: Tracker;
	/** The working directory, spelled as the ledger's paths are. */
	readonly cwd: string;
	readonly #session: Session;
	#marksFolder: string | undefined;

	private constructor(session: Session, tracker: Tracker, cwd: string) {
		this.#session = session;
		this.tracker = tracker;
		this.cwd = cwd;
	}

	/** Opens the ledger of the conversation's current branch. */
	static async open(session: Session, isStrict: boolean, ctx: ExtensionContext): Promise<Ledger> {
		const tracker = new Tracker(await session.files.workspace(ctx), isStrict);
		const ledger = new Ledger(session, tracker, realpathSync.native(ctx.cwd));
		if (ctx.sessionManager.getBranch().some(isStored)) await ledger.restore(ctx);
		return ledger;
	}

	async restore(ctx: ExtensionContext): Promise<void> {
		const events = ctx.sessionManager.getBranch().flatMap((entry) => {
			if (!isStored(entry)) return [];
			const { version, events } = (entry.data ?? {}) as { version?: unknown; events?: unknown };
			return version === VERSION && Array.isArray(events) ? events : [null];
		});
		const unread = await this.tracker.restore(events);
		if (unread > 0) this.#session.notices.once(ctx, `${unread} of this session's ledger entries cannot be read.`);
	}

	/**
	 * Notes that `call` is about to run. For a shell's final `command`, gives the text to run in its place, if its checks'
	 * statuses need that.
	 */
	async begin({ id, tool, input, reach, confinement }: CallRecord, command?: string): Promise<string | undefined> {
		if (!reach) return undefined;
		if (command !== undefined) this.#marksFolder ??= mkdtempSync(join(tmpdir(), "belay-verify-"));
		const marks = command === undefined ? "" : join(this.#marksFolder ?? "", crypto.randomUUID());
		const call = toNativeCall(tool, command === undefined ? input : { command });
		const instrumented = await this.tracker.begin(id, call, reach, marks);
		if (instrumented === null || command === undefined) return undefined;
		if (confinement) {
			// A confined shell is given that one file, and not its folder. A sandboxed one may have left links there.
			writeFileSync(marks, "", { flag: "wx" });
			confinement.writable.push(marks);
		}
		return instrumented;
	}

	/** Forgets a call that gave no result. Those that waited for it are recorded now. */
	async abandon(id: string): Promise<void> {
		await this.tracker.abandon(id);
		await this.#save();
	}

	/** Notes how a call ended. Gives what that added to the ledger. */
	async finish(id: string, { isOk, exitCode, output = "", isCut }: Ending): Promise<LedgerEvent[]> {
		const isLong = output.length > 2 * OUTPUT_CHARS;
		const kept = isLong ? `${output.slice(0, OUTPUT_CHARS)}\n${output.slice(-OUTPUT_CHARS)}` : output;
		await this.tracker.finish(id, isOk, exitCode, kept, isLong || isCut);
		return this.#save();
	}

	/** Follows the user's undo or redo of `files`. */
	async followRestore(files: string[]): Promise<void> {
		await this.tracker.followRestore(files);
		await this.#save();
	}

	/** How the work stands, after a last look for changes. If a person `isAsking`, it holds every failure that stands. */
	async account(isAsking = false): Promise<Account> {
		await this.tracker.catchUp();
		await this.#save();
		return (await this.tracker.account(isAsking)) as Account;
	}

	/** Ends a turn, and closes what is verified. */
	async settle(): Promise<void> {
		await this.tracker.settle();
		await this.#save();
		// Not left for shutdown, which an SDK host may never announce.
		if (this.#marksFolder) rmSync(this.#marksFolder, { recursive: true, force: true });
		this.#marksFolder = undefined;
	}

	async validations(): Promise<Validation[]> {
		return (this.tracker.validationsQuickly() ?? (await this.tracker.validations())) as Validation[];
	}

	async #save(): Promise<LedgerEvent[]> {
		const events = (await this.tracker.takeEvents()) as LedgerEvent[];
		if (events.length > 0) this.#session.pi.appendEntry(ENTRY, { version: VERSION, events });
		return events;
	}
}
