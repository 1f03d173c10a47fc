export type Scope = "bundled" | "user" | "project";

/** What one file defines. */
export interface Mode {
	/** In lower case. */
	name: string;
	description: string;
	/** Names in lower case, in which `*` stands for anything. */
	tools: string[];
	/** Whether `tools` adds to the tools that Pi would have had, rather than replace them. */
	keepsTools: boolean;
	/** `provider/model-id`. */
	model: string | undefined;
	inCycle: boolean;
	instructions: string;
	scope: Scope;
	file: string;
	/** What of the file does not count until the project is trusted. */
	withheld?: string[];
	/** Set on the stand-in for a mode that could not be loaded: why not. */
	failure?: string;
}

export const READING_TOOLS = ["read", "grep", "find", "ls"];
export const RESEARCH_TOOLS = ["save_plan", "web_fetch", "web_search", "npm_info", "git_inspect"];

/** Whether one of `patterns` names `tool`, in any letter case. */
export function lists(patterns: readonly string[], tool: string): boolean {
	const name = tool.toLowerCase();
	return patterns.some((pattern) => {
		const [first = "", ...rest] = pattern.toLowerCase().split("*");
		const last = rest.pop();
		if (last === undefined) return name === first;
		let at = first.length;
		for (const part of rest) {
			const found = name.indexOf(part, at);
			if (found < 0) return false;
			at = found + part.length;
		}
		return name.startsWith(first) && name.endsWith(last) && at <= name.length - last.length;
	});
}

export function canChangeFiles(tools: readonly string[]): boolean {
	return lists(tools, "edit") && lists(tools, "write");
}

/** Whether `mode` restricts the session whatever tools Pi has. */
export function restricts(mode: Mode): boolean {
	return !mode.keepsTools && !canChangeFiles(mode.tools);
}

/** Stands in for a mode that cannot be loaded, so that the session never falls back to full access. */
export function standIn(name: string, failure: string): Mode {
	return {
		name,
		description: "",
		tools: READING_TOOLS,
		keepsTools: false,
		model: undefined,
		inCycle: false,
		instructions: "The mode that the user chose could not be loaded. Until they choose another, you can only read.",
		scope: "bundled",
		file: "",
		failure,
	};
}
