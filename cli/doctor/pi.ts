import { stripVTControlCharacters } from "node:util";
import { run } from "../../extension/api/run.js";
import { locate } from "../../extension/sage/locate.js";
import type { Place } from "./finding.js";

const TIMEOUT_MS = 60_000;

/** What the installed Pi says of itself. */
export interface Answers {
	program: string;
	version: string;
	/** Whether Belay's extension ran, and registered its flag. */
	hasBelay: boolean;
	/** What would stop a session from starting. */
	errors: string[];
	/** The packages that it takes from its settings, by `scope source`, each with its folder if it is installed. */
	packages: Map<string, string | undefined>;
}

export const findPi = (): string | undefined => (process.platform === "win32" && locate("pi.cmd")) || locate("pi");

/**
 * Asks the `pi` on `PATH`, or gives `undefined` if there is none. Pi's help lists each loaded extension's flags, so it
 * shows what really loads without starting a session. Offline, Pi installs nothing.
 */
export async function askPi({ cwd, approve }: Place): Promise<Answers | undefined> {
	const program = findPi();
	if (!program) return undefined;
	const ask = async (...args: string[]) => {
		const env = { ...process.env, PI_OFFLINE: "1" };
		const result = await run({ program, args, cwd, env, timeoutMs: TIMEOUT_MS });
		const [stdout = "", stderr = ""] = [result.stdout, result.stderr].map(stripVTControlCharacters);
		const command = `\`${program} ${args.join(" ")}\``;
		if (result.timedOut) throw new Error(`${command} gave no answer in ${TIMEOUT_MS / 1000} s`);
		if (result.exitCode !== 0) throw new Error(`${command} failed: ${/^\w*Error\b.*/m.exec(stderr)?.[0] ?? stderr}`);
		return { stdout, stderr };
	};
	const trust = approve ? ["--approve"] : [];
	// In turn, since a Pi that finds its settings locked goes on without them.
	const [version, help, list] = [await ask("--version"), await ask("--help", ...trust), await ask("list", ...trust)];
	return {
		program,
		version: version.stdout.trim(),
		hasBelay: /^\s+--belay-policy\b/m.test(help.stdout),
		errors: help.stderr.match(/(?<=^Error: ).*/gm) ?? [],
		packages: packagesIn(list.stdout),
	};
}

function packagesIn(list: string): Answers["packages"] {
	const packages: Answers["packages"] = new Map();
	let [scope, key] = ["", ""];
	for (const line of list.split(/\r?\n/)) {
		if (line.startsWith("    ")) packages.set(key, line.trim());
		else if (line.startsWith("  ")) {
			key = `${scope} ${line.trim().replace(/ \(filtered\)$/, "")}`;
			packages.set(key, undefined);
		} else scope = line.startsWith("Project") ? "project" : "user";
	}
	return packages;
}
