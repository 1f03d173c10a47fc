// One run of the user's Pi, from its start to the end of all that it started.
import { once } from "node:events";
import type { Socket } from "node:net";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { RUN_VARIABLE } from "../../extension/host/errand.js";
import { packageFile } from "../../extension/host/package-files.js";
import { type Spawned, spawnStreaming } from "../../extension/host/spawn.js";
import type { Exit } from "../../extension/host/tree.js";
import {
	type Brief,
	type FromSession,
	listen,
	PROTOCOL,
	RUN_FLAG,
	type Started,
	send,
	type ToSession,
	type Waiting,
} from "../../extension/run/protocol.js";
import type { Verdict } from "../../extension/verify/examiner.js";
import { openLine } from "./line.js";
import type { Options } from "./options.js";
import type { Progress } from "./progress.js";

/** Pi may install packages as it starts. */
const START_LIMIT_MS = 300_000;
/** How long Pi has to stop, report and exit by itself. */
const PATIENCE_MS = 15_000;
const MORE_THAN_A_PIPE = 2 << 20;
const MAX_LOG_LINES = 40;
const MAX_NOTICES = 20;

export type Stop = "timeout" | "interrupt";

export class Attempt {
	hasGreeted = false;
	session: Started | undefined;
	/** Whether the prompt reached the model. */
	hasBegun = false;
	answer = "";
	verdict: Verdict | undefined;
	/** Why Belay would not start, and the provider's error for the latest request. */
	refusal: string | undefined;
	modelError: string | undefined;
	stoppedBy: Stop | undefined;
	exit: Exit | undefined;
	/** Belay's notices, and the last of all else that Pi wrote to stderr. */
	readonly notices = new Set<string>();
	readonly log: string[] = [];
	readonly waiting = new Map<string, Waiting>();

	readonly #progress: Progress;
	/** Ends Pi and all that it started, with no more waiting. */
	readonly #end = new AbortController();
	#socket: Socket | undefined;

	constructor(progress: Progress) {
		this.#progress = progress;
	}

	async run(program: string, options: Options, brief: Brief, prompt: string): Promise<void> {
		let closed: Promise<unknown> | undefined;
		const line = await openLine((socket) => {
			this.#socket = socket;
			closed = new Promise((done) => socket.once("close", done));
			listen<FromSession<Verdict>>(socket, (message) => this.#take(message, brief));
		});
		const env = { ...process.env, [RUN_VARIABLE]: line.path };
		const { signal } = this.#end;
		const limit = setTimeout(() => this.session || this.#refuse("Pi did not start in 5 minutes."), START_LIMIT_MS);
		try {
			const pi = await spawnStreaming({ program, args: argumentsFor(options), cwd: options.cwd, env, signal });
			this.#handOver(prompt, pi);
			await this.#follow(pi);
			await closed;
		} catch (error) {
			if (!this.stoppedBy) throw error;
		} finally {
			clearTimeout(limit);
			line.close();
		}
	}

	/** Has the session stop and report. If it does not, or at a second call, Pi is ended. */
	stop(why: Stop): void {
		const isPolite = this.hasBegun && !this.stoppedBy;
		this.stoppedBy ??= why;
		if (isPolite) {
			this.#progress.step(why === "timeout" ? "the time is up" : "stopping");
			this.#send({ type: "stop" });
			this.#endSoon();
		} else this.#end.abort();
	}

	/**
	 * Only a Pi in which Belay has answered gets the prompt. Pi reads its input once its extensions have loaded, and
	 * trims it. So when it has taken more blanks than a pipe holds, no greeting is still to come.
	 */
	#handOver(prompt: string, { stdin }: Spawned): void {
		stdin.write(" ".repeat(MORE_THAN_A_PIPE), () => stdin.end(this.hasGreeted ? prompt : ""));
	}

	async #follow(pi: Spawned): Promise<void> {
		pi.stdout.resume();
		const errors = createInterface({ input: pi.stderr }).on("line", (text) => this.#hear(text));
		try {
			[this.exit] = await Promise.all([pi.exited, once(errors, "close")]);
		} finally {
			await pi.end();
		}
	}

	#take(message: FromSession<Verdict>, brief: Brief): void {
		switch (message.type) {
			case "hello":
				this.hasGreeted = message.protocol === PROTOCOL;
				if (this.hasGreeted) this.#send({ type: "brief", ...brief });
				else this.#refuse("Pi loads another version of Belay before this one. Update that, or remove it.");
				break;
			case "refusal":
				this.#refuse(message.reason);
				break;
			case "ready":
				this.session = message.session;
				this.#progress.start(message.session);
				break;
			case "thinking":
				if (!this.hasBegun) for (const text of this.log) this.#progress.note(text);
				[this.hasBegun, this.verdict] = [true, undefined];
				this.#progress.wait();
				break;
			case "step":
				this.#progress.step(message.text);
				break;
			case "waiting":
				this.waiting.set(JSON.stringify([message.call.call, message.call.reasons]), message.call);
				break;
			case "reply":
				this.answer = message.answer?.trim() || this.answer;
				this.modelError = this.stoppedBy ? undefined : message.error;
				if (this.modelError) this.#progress.note(`The model's request failed: ${this.modelError}`);
				break;
			case "verdict":
				this.verdict = message.verdict;
				break;
			case "goodbye":
				this.#endSoon();
		}
	}

	#hear(written: string): void {
		const text = stripVTControlCharacters(written).trimEnd();
		// The steps tell of each refused call, without the advice for the model.
		if (text === "" || text.startsWith("belay: blocked ")) return;
		if (text.startsWith("belay: ")) {
			if (this.notices.size < MAX_NOTICES) this.notices.add(text.slice("belay: ".length));
			return;
		}
		if (this.log.push(text) > MAX_LOG_LINES) this.log.shift();
		// Until then, it may be the cause of a failure to start, and is kept for that.
		if (this.hasBegun) this.#progress.note(text);
	}

	#send(message: ToSession): void {
		if (this.#socket) void send(this.#socket, message);
	}

	#refuse(reason: string): void {
		this.refusal ??= reason;
		this.#end.abort();
	}

	#endSoon(): void {
		setTimeout(() => this.#end.abort(), PATIENCE_MS).unref();
	}
}

/** Belay comes first, so that it is the copy that stays. Pi gives a bare flag the word after it, unless that is a flag. */
function argumentsFor({ isSandboxed, isApproved, piArgs }: Options): string[] {
	return [
		...["-e", dirname(packageFile("package.json")), `--${RUN_FLAG}`],
		...(isSandboxed ? ["--belay-sandbox"] : []),
		...(isApproved ? ["--approve"] : []),
		...["--mode", "json", ...piArgs],
	];
}
