import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { lists, type Mode, READING_TOOLS, RESEARCH_TOOLS, restricts } from "./mode.js";

export const PI_TOOLS = [...READING_TOOLS, "bash", "powershell", "edit", "write"];
/** They only pass calls on, and the guard judges each of those. */
const DISPATCHERS = ["codemode", "tool_search"];
/** What listing `subagent` also allows. */
const WITH_SUBAGENT = ["bg_wait", "subagents_enable", "subagent_launch"];

/** `names` with the tools that come with them. */
export function withCompanions(names: string[]): string[] {
	return [...names, ...RESEARCH_TOOLS, ...(lists(names, "subagent") ? WITH_SUBAGENT : [])];
}

/** Pi's active tools under a mode, and the way back to what they would be without one. */
export class ToolSet {
	readonly #pi: ExtensionAPI;
	/** While a mode is on: the tools without it, and the tools as it last left them. */
	#held: { own: string[]; applied: string[] } | undefined;

	constructor(pi: ExtensionAPI) {
		this.#pi = pi;
	}

	/** The tools that would be active with no mode, with whatever other extensions have switched since. */
	own(): string[] {
		const live = this.#pi.getActiveTools();
		if (!this.#held) return live;
		const { own, applied } = this.#held;
		const kept = own.filter((name) => live.includes(name) || !applied.includes(name));
		return [...new Set([...kept, ...live.filter((name) => !applied.includes(name))])];
	}

	/** Sets the tools for `mode`, or for no mode. `own` replaces what is remembered of Pi's own. */
	apply(mode: Mode | undefined, own = this.own()): void {
		const wanted = mode ? this.#toolsOf(mode, own) : own;
		const live = this.#pi.getActiveTools();
		// Another order would change the request's start, and lose the provider's cache.
		if (wanted.length !== live.length || wanted.some((name) => !live.includes(name))) this.#pi.setActiveTools(wanted);
		this.#held = mode && { own, applied: this.#pi.getActiveTools() };
	}

	/** The entries of the mode's list that name no tool. */
	unknownIn(mode: Mode): string[] {
		const names = [...this.#pi.getAllTools().map((tool) => tool.name), ...PI_TOOLS, ...RESEARCH_TOOLS];
		return mode.tools.filter((entry) => !names.some((name) => lists([entry], name)));
	}

	#toolsOf(mode: Mode, own: string[]): string[] {
		const named = [...mode.tools, ...RESEARCH_TOOLS, ...(lists(mode.tools, "subagent") ? ["bg_wait"] : [])];
		const all = this.#pi.getAllTools();
		const isHarmless = (name: string) =>
			DISPATCHERS.includes(name) ||
			(!PI_TOOLS.includes(name) && all.some((tool) => tool.name === name && tool.annotations?.readOnlyHint === true));
		const kept = own.filter((name) => mode.keepsTools || lists(named, name) || (restricts(mode) && isHarmless(name)));
		// A wildcard does not declare the tools that their authors meant to be found by search.
		const listed = all.filter(({ name, exposure }) =>
			exposure === "direct" || exposure === "model-only" ? lists(named, name) : named.includes(name.toLowerCase()),
		);
		return [...new Set([...kept, ...listed.map((tool) => tool.name)])];
	}
}
