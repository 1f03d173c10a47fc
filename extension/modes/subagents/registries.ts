// pi-subagents' two registries. They live on `globalThis`, so that a host need not import the package.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

interface RequiredExtension {
	id: string;
	path: string;
	requireForAllRunners?: true;
}
type Ceilings = Map<string, Map<symbol, unknown>>;
type Requirements = { version: 1; bySession: Map<string, readonly RequiredExtension[]> };

const SOURCE = "belay";
const OUR_CEILING = Symbol.for("belay.ceiling");

function registry<T>(name: string, empty: T): T {
	const key = Symbol.for(`pi-subagents.${name}.v1`);
	const store = globalThis as Record<symbol, unknown>;
	store[key] ??= empty;
	return store[key] as T;
}

/** Limits the session's children to `tools`, or lifts that limit. */
export function setCeiling(sessionId: string, tools: string[] | undefined): void {
	const sessions = registry<Ceilings>("capability-ceiling", new Map());
	const ceilings = sessions.get(sessionId) ?? new Map<symbol, unknown>();
	const ceiling = { version: 1, allowedTools: tools?.toSorted(), denyExtensions: false, sources: [SOURCE] };
	if (tools) ceilings.set(OUR_CEILING, { source: SOURCE, ceiling });
	else ceilings.delete(OUR_CEILING);
	if (ceilings.size > 0) sessions.set(sessionId, ceilings);
	else sessions.delete(sessionId);
}

/** Makes the session's children load `paths`, beside what other extensions require. */
export function requireExtensions(sessionId: string, paths: string[], refusesOtherRunners: boolean): void {
	const { bySession } = registry<Requirements>("required-child-extensions", { version: 1, bySession: new Map() });
	const others = (bySession.get(sessionId) ?? []).filter(({ id }) => !id.startsWith(`${SOURCE}-`));
	const flag = refusesOtherRunners ? { requireForAllRunners: true as const } : {};
	const all = [...others, ...paths.map((path, index) => ({ id: `${SOURCE}-${index}`, path, ...flag }))];
	if (all.length > 0) bySession.set(sessionId, Object.freeze(all));
	else bySession.delete(sessionId);
}

/** Whether the extension at `path` is a pi-subagents that reads both registries. Others name a tool `subagent` too. */
export function honoursRegistries(path: string): boolean {
	for (let folder = path; folder !== dirname(folder); folder = dirname(folder)) {
		try {
			const { name, exports } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
			if (name === undefined) continue;
			return name === "pi-subagents" && "./capability-ceiling" in exports && "./required-child-extensions" in exports;
		} catch {
			// No manifest here.
		}
	}
	return false;
}
