import { basename } from "node:path";

const tag = () => (process.env.TRAIL_INVOKED_AS === "trail" ? "[trail]" : "[graft]");

export function relevantRetrieval({ hits, coverageStrong }, state) {
	if (hits.length === 0) return null;
	if (coverageStrong < 0.1) return `${tag()} no strong match for this prompt`;
	const pointers = hits.map(({ pointer }) => pointer).filter((pointer) => !state.injectedPointers?.includes(pointer));
	if (pointers.length === 0) return null;
	state.injectedPointers = [...(state.injectedPointers ?? []), ...pointers];
	return [`${tag()} starting points for this task:`, ...pointers].join("\n ");
}

/** Like the real one, it matches a file by suffix. */
export function formatBlastRadius({ nodes, edges }, file, cap = 8) {
	const byId = new Map(nodes.map((it) => [it.id, it]));
	const node = (id) => byId.get(id);
	const isInFile = (id) => node(id) && `/${file}`.endsWith(`/${node(id).path}`);
	const incoming = edges.filter(({ source, target }) => isInFile(target) && !isInFile(source));
	if (incoming.length === 0) return null;
	const lines = incoming.slice(0, cap).map(({ relation, source }) => `${relation} ← ${node(source).name}`);
	const more = incoming.length > cap ? [`+${incoming.length - cap} more`] : [];
	return [`${tag()} blast radius for ${basename(file)}:`, ...lines, ...more].join("\n • ");
}

export function renderStatusline({ nodeCount, dirty, syncing }, { savedTokens }) {
	const freshness = syncing ? "syncing" : dirty ? "stale" : "synced";
	return [
		`\x1b[38;5;244m◤ stand-in\x1b[0m · ${nodeCount} nodes · ${freshness}${savedTokens ? ` · ${savedTokens} saved` : ""}`,
	];
}
