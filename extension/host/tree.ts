import { constants } from "node:os";
import { resolve } from "node:path";
import { setImmediate } from "node:timers";
import * as native from "#native";
import { KEEPER } from "./keeper.js";

export const DEFAULT_GRACE_MS = 1000;
/** The longest that a timer can wait. */
const FOREVER_MS = 2 ** 31 - 1;

/** What to start. */
export interface ProcessOptions {
	/** A path, or a name to look up in `PATH`. No shell reads it. */
	program: string;
	args?: readonly string[];
	/** The working directory. By default, the process's. */
	cwd?: string;
	/** The whole environment. By default, the process's. */
	env?: Readonly<Record<string, string | undefined>>;
	/** Ends the tree if the first command runs longer. By default there is no limit. */
	timeoutMs?: number;
	/** The time between SIGTERM and SIGKILL. By default, 1000. */
	graceMs?: number;
	/** Ends the tree, unless the first command is already over. */
	signal?: AbortSignal;
}

export interface TreeOptions extends ProcessOptions {
	hasStdin?: boolean;
	maxOutputBytes?: number;
	/** Programs that are meant to stay. */
	keep?: string[];
	/** From `planConfinement`. */
	confinement?: string;
	/** A file to make, for the end of what is printed once the first command is over. Windows makes none. */
	log?: string;
	/** Takes a piece of output. After giving `false`, it owes a call of `resume`. */
	onOutput(data: Buffer, isStderr: boolean): boolean;
}

/** How the first command ended. */
export interface Exit {
	/** `null` if a signal ended it. */
	exitCode: number | null;
	/** The signal that ended it, such as "SIGKILL". */
	signal: string | null;
	timedOut: boolean;
	/** Whether output past `maxOutputBytes` was dropped. */
	truncated: boolean;
}

/** A command and all that it starts. */
export class Tree {
	readonly startedAt = Date.now();
	/** The first command's pid. Rejects if it could not start. */
	readonly started: Promise<number>;
	/** Once the first command is over and its output delivered. If the tree was being ended, once it has been. */
	readonly exited: Promise<Exit>;
	/** Once nothing is left to own. Waiting for this does not keep Node running. */
	readonly ended: Promise<void>;
	/** Whether the first command is over and something that it started still runs. */
	isAdopted = false;
	/** Whether it was told to outlive this process. */
	isReleased = false;
	/** Where its later output is kept, if it leaves anything running. */
	readonly log: string | undefined;

	readonly #native: native.Tree;
	readonly #started = deferred<number>();
	readonly #exited = deferred<Exit>();
	readonly #ended = deferred<void>();
	readonly #writes: Array<(wentIn: boolean) => void> = [];
	readonly #listings: Array<(members: native.Member[]) => void> = [];
	readonly #keepAlive: NodeJS.Timeout;
	#isFinished = false;
	#isOver = false;
	#isAwaited = false;

	constructor(options: TreeOptions) {
		const { signal, onOutput } = options;
		signal?.throwIfAborted();
		this.log = options.log;
		this.#native = new native.Tree(toLaunch(options), (event) => this.#take(event, onOutput));
		this.#keepAlive = setInterval(() => {}, FOREVER_MS);
		[this.started, this.exited, this.ended] = [this.#started.promise, this.#exited.promise, this.#ended.promise];
		const cancel = () => void this.end();
		const forget = () => signal?.removeEventListener("abort", cancel);
		signal?.addEventListener("abort", cancel);
		this.exited.then(forget, forget);
		this.started.catch(() => {});
	}

	/** Ends the tree, and resolves once it is reaped. Programs that are meant to stay go too only if `all`. */
	end(all = false): Promise<void> {
		this.#native.end(all);
		return this.#awaitEnd();
	}

	/** Lets the tree outlive this process. */
	release(): Promise<void> {
		this.isReleased = true;
		this.#native.release();
		return this.#awaitEnd();
	}

	/** The live processes, oldest first. */
	members(): Promise<native.Member[]> {
		if (this.#isOver) return Promise.resolve([]);
		this.#native.list();
		const keepAlive = setInterval(() => {}, FOREVER_MS);
		return new Promise<native.Member[]>((done) => this.#listings.push(done)).finally(() => clearInterval(keepAlive));
	}

	/** Gives whether `data` went into the command's input. */
	write(data: Uint8Array): Promise<boolean> {
		if (data.length === 0) return Promise.resolve(true);
		if (this.#isFinished || this.#isOver) return Promise.resolve(false);
		this.#native.write(data);
		return new Promise((done) => this.#writes.push(done));
	}

	closeStdin(): void {
		this.#native.write(new Uint8Array());
	}

	/** Asks for one more piece of an output. */
	resume(isStderr: boolean): void {
		// Node takes the addon's events for as long as they come, so asking at once would starve all else in a flood.
		setImmediate(() => this.#native.resume(isStderr));
	}

	/** Lets Node exit while the first command runs. The tree ends when it does. */
	unref(): void {
		if (!this.#isAwaited) this.#keepAlive.unref();
	}

	#awaitEnd(): Promise<void> {
		this.#isAwaited = true;
		this.#keepAlive.ref();
		return this.ended;
	}

	#take(event: native.TreeEvent, onOutput: TreeOptions["onOutput"]): void {
		switch (event.type) {
			case "started":
				this.#started.resolve(event.pid);
				break;
			case "output":
				if (onOutput(event.data, event.isStderr)) this.resume(event.isStderr);
				break;
			case "written":
				this.#writes.shift()?.(event.wentIn);
				break;
			case "members":
				this.#listings.shift()?.(event.members);
				break;
			case "finished": {
				const { code = null, signal, timedOut, truncated } = event;
				[this.#isFinished, this.isAdopted] = [true, event.isAdopted];
				this.unref();
				for (const done of this.#writes.splice(0)) done(false);
				if (code === null && !signal) this.#fail("The command's keeper was killed, so the command may still run.");
				else this.#exited.resolve({ exitCode: code, signal: signal ? signalName(signal) : null, timedOut, truncated });
				break;
			}
			case "failed":
				this.#fail(event.reason);
				this.#close();
				break;
			case "ended":
				this.#close();
		}
	}

	#fail(reason: string): void {
		this.#started.reject(new Error(reason));
		this.#exited.reject(new Error(reason));
	}

	#close(): void {
		[this.#isOver, this.isAdopted] = [true, false];
		clearInterval(this.#keepAlive);
		for (const done of this.#writes.splice(0)) done(false);
		for (const done of this.#listings.splice(0)) done([]);
		this.#ended.resolve();
	}
}

function signalName(signal: number): string {
	return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] ?? `SIG${signal}`;
}

function deferred<T>() {
	let resolve!: (value: T) => void;
	let reject!: (error: Error) => void;
	const promise = new Promise<T>((...settlers) => {
		[resolve, reject] = settlers;
	});
	return { promise, resolve, reject };
}

const isText = (value: unknown) => typeof value === "string" && !value.includes("\0");

function toLaunch(options: TreeOptions): native.Launch {
	const { program, args = [], cwd = ".", env = process.env, timeoutMs, maxOutputBytes } = options;
	const { graceMs = DEFAULT_GRACE_MS, hasStdin = false, keep = [], log, confinement } = options;
	if (!isText(program) || program === "") throw new TypeError("`program` must be a program's name or path.");
	if (!Array.isArray(args) || !args.every(isText)) throw new TypeError("`args` must be a list of texts without NUL.");
	if (!isText(cwd)) throw new TypeError("`cwd` must be a path.");
	for (const [name, value] of Object.entries({ timeoutMs, graceMs, maxOutputBytes })) {
		const least = name === "timeoutMs" ? 1 : 0;
		if (value === undefined || (typeof value === "number" && value >= least)) continue;
		throw new RangeError(`\`${name}\` must be a number, at least ${least}.`);
	}
	return {
		...{ keeper: KEEPER, program, args, cwd: resolve(cwd), env: encodeEnv(env) },
		...{ hasStdin, timeoutMs, graceMs: Math.min(graceMs, FOREVER_MS), maxOutputBytes, keep, log, confinement },
	};
}

/** An environment as the addon takes it. */
export function encodeEnv(env: NonNullable<ProcessOptions["env"]>): string {
	const pairs: string[] = [];
	// Each look at `process.env` is a search of the real environment, and `Object.entries` takes three of them.
	for (const name of Object.getOwnPropertyNames(env)) {
		const value = env[name];
		if (value === undefined) continue;
		if (name.includes("\0") || `${value}`.includes("\0"))
			throw new TypeError(`The environment variable ${name} holds a NUL.`);
		pairs.push(`${name}=${value}`);
	}
	return pairs.join("\0");
}
