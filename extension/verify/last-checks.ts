import type { Policy } from "#native";
import { isShell, toNativeCall } from "../host/call.js";
import type { GatedCall } from "../host/record.js";
import type { LedgerEvent } from "./types.js";

const READING_TOOLS = ["read", "grep", "find", "ls"];
/** A variable can make a runner skip tests, or run none. */
const SETS_A_VARIABLE = /(^|[\s;&|(])[A-Za-z_]\w*=/;

/**
 * The checks that the model has run since it last did anything else. The ledger overlooks changes on purpose, such as to
 * prose, generated files and dependencies, so only these may stand in for Belay's own run.
 */
export class LastChecks {
	#commands: string[] = [];

	async note({ tool, input }: GatedCall, events: LedgerEvent[], policy: Policy): Promise<void> {
		if (READING_TOOLS.includes(tool)) return;
		const ran = events.flatMap((event) => (event.type === "checked" ? event.check.command : []));
		const isPlain = isShell(tool) && !SETS_A_VARIABLE.test(String(input.command));
		const found = isPlain ? await policy.explain(toNativeCall(tool, input)) : undefined;
		const doesMore = ({ parent, categories }: { parent?: number; categories: string[] }) =>
			parent === undefined && categories.join() !== "safeRead";
		const areAllChecks = found?.commands.filter(doesMore).length === ran.length;
		this.#commands = areAllChecks ? [...this.#commands, ...ran] : [];
	}

	/** Those after the last one that is not due, which may have been a build. */
	since(isDue: (command: string) => boolean): string[] {
		return this.#commands.slice(this.#commands.findLastIndex((command) => !isDue(command)) + 1);
	}
}
