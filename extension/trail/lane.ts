/** Background jobs, run one at a time. A burst costs no more than `capacity` of them. */
export class Lane {
	readonly #capacity: number;
	readonly #waiting = new Map<string, () => Promise<void>>();
	#isRunning = false;

	constructor(capacity: number) {
		this.#capacity = capacity;
	}

	get isBusy(): boolean {
		return this.#isRunning;
	}

	/** Queues `job`, which must not reject, in place of a waiting one with the same key. When full, the oldest goes. */
	add(key: string, job: () => Promise<void>): void {
		this.#waiting.delete(key);
		this.#waiting.set(key, job);
		const [oldest = ""] = this.#waiting.keys();
		if (this.#waiting.size > this.#capacity) this.#waiting.delete(oldest);
		if (!this.#isRunning) void this.#drain();
	}

	async #drain(): Promise<void> {
		this.#isRunning = true;
		// Starting a process takes a few milliseconds, which the tool's result should not wait for.
		await new Promise(setImmediate);
		for (const [key, job] of this.#waiting) {
			this.#waiting.delete(key);
			await job();
		}
		this.#isRunning = false;
	}
}
