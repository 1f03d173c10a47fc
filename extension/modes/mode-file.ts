import { basename } from "node:path";
import { isMap, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import type { Mode, Scope } from "./mode.js";

/** `/mode` takes these words for its own. */
export const VERBS = ["add", "edit", "remove", "rm", "delete", "off"];
const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,63}$/u;
const MAX_FRONTMATTER = 16 * 1024;
/** Fields that only pi-subagents reads. A file with one of them is a subagent. */
const SUBAGENT_FIELD =
	/^(acceptance\w*|advertise|alias(es)?|allow(edAgents|NestedSubagents)|async|default(Context|Progress|Reads)|excludeTools|extensions|fallbackModels|fast|inherit\w+|launcher|machine|maxSubagentDepth|memory|mutationTools|output\w*|package|runner|skill(s|Path)?|subagentOnlyExtensions|systemPromptMode|thinking|timeoutMs|tool(Budget|TimeoutMs)):/m;

/** A fault in a mode file. Its message starts with the file and the line. */
export class ModeError extends Error {
	constructor(file: string, line: number, cause: string) {
		super(`${file}:${line}: ${cause}`);
	}
}

export function whyNotAName(name: string): string | undefined {
	if (VERBS.includes(name.toLowerCase())) return `"${name}" is one of /mode's own words, and cannot name a mode`;
	return NAME.test(name) ? undefined : `a mode's name is one word of letters, digits, "-", "_" or ".", not "${name}"`;
}

export function keyOf(name: string): string {
	return name.normalize("NFC").toLowerCase();
}

/** The frontmatter, the index of the line that opens it, and the body. */
function split(text: string): { yaml: string; opens: number; body: string } | undefined {
	const lines = text.replace(/^\ufeff/, "").split(/\r\n?|\n/);
	const opens = lines.findIndex((line) => line.trim() !== "");
	const closes = lines.findIndex((line, index) => index > opens && line.trimEnd() === "---");
	if (lines[opens]?.trim() !== "---" || closes < 0) return undefined;
	const yaml = lines.slice(opens + 1, closes).join("\n");
	return { yaml: yaml.replaceAll("\u00a0", " "), opens, body: lines.slice(closes + 1).join("\n") };
}

/** The name that a file is meant to have, even if it is broken. */
export function intendedName(text: string, file: string): string {
	return keyOf(/^name: *["']?([^\s"']+)/im.exec(text)?.[1] ?? basename(file).slice(0, -".md".length));
}

/** Whether the file is one of pi-subagents' agents, which share the folder. `mode: true` or `false` settles it. */
export function isSubagent(text: string, isModeByDefault: boolean): boolean {
	const yaml = split(text)?.yaml ?? "";
	const said = /^mode: *(true|false)\b/im.exec(yaml)?.[1];
	if (said !== undefined) return said.toLowerCase() === "false";
	// Taken for a mode, a subagent called `plan` that lists no tools would give that mode all of them.
	if (isModeByDefault && /^tools:/im.test(yaml)) return false;
	return /^description:/m.test(yaml) && SUBAGENT_FIELD.test(yaml);
}

/** Reads a mode, or throws a {@link ModeError}. */
export function parseMode(text: string, file: string, scope: Scope): Mode {
	const parts = split(text);
	if (!parts) throw new ModeError(file, 1, "a mode starts with its frontmatter, between two lines of ---");
	if (parts.yaml.length > MAX_FRONTMATTER) throw new ModeError(file, 1, "the frontmatter is larger than 16 KiB");
	const lineCounter = new LineCounter();
	const document = parseDocument(parts.yaml, { lineCounter, schema: "failsafe", prettyErrors: false });
	const fault = (offset: number, cause: string) =>
		new ModeError(file, parts.opens + 1 + lineCounter.linePos(offset).line, cause);
	const [error] = document.errors;
	if (error) throw fault(error.pos[0], `${error.message}. Put quotes around a value that holds ": " or "*"`);
	if (!isMap(document.contents)) throw fault(0, "the frontmatter needs lines such as `name: review`");

	const fields = new Map<string, { at: number; node: unknown }>();
	for (const { key, value } of document.contents.items) {
		const [name, at] = [String(key).toLowerCase(), key?.range[0] ?? 0];
		if (fields.has(name)) throw fault(at, `\`${name}\` is given twice`);
		// Ignoring a misspelt tool list would give the mode every tool.
		if (/tool|^tols$/.test(name) && name !== "tools" && (name === "excludetools" || !SUBAGENT_FIELD.test(`${key}:`))) {
			throw fault(at, `\`${key}\` is not a field of a mode; list its tools under \`tools\``);
		}
		fields.set(name, { at, node: value });
	}
	const faultIn = (key: string, cause: string) => fault(fields.get(key)?.at ?? 0, cause);
	const textIn = (key: string, node = fields.get(key)?.node): string => {
		if (node === undefined || node === null) return "";
		if (!isScalar(node)) throw faultIn(key, `\`${key}\` must be text`);
		return String(node.value ?? "").trim();
	};

	const name = textIn("name").normalize("NFC");
	const badName = name === "" ? "the frontmatter needs a `name`" : whyNotAName(name);
	if (badName) throw faultIn("name", badName);
	const list = fields.get("tools")?.node;
	const entries = (isSeq(list) ? list.items.map((item) => textIn("tools", item)) : [textIn("tools")])
		.flatMap((entry) => entry.toLowerCase().split(/[\s,;]+/))
		.filter((entry) => entry !== "");
	const odd = entries.find((entry) => !/^\+?[\w*][\w*.:/-]*$/.test(entry));
	if (odd) throw faultIn("tools", `"${odd}" is not the name of a tool`);
	const added = entries.filter((entry) => entry.startsWith("+"));
	if (added.length > 0 && added.length < entries.length) {
		throw faultIn("tools", "either every tool starts with +, to add to Pi's own, or none does");
	}
	const model = textIn("model") || undefined;
	if (model && !/^[^/\s]+\/\S+$/.test(model)) throw faultIn("model", "`model` is written provider/model-id");
	const cycle = textIn("cycle").toLowerCase() || "true";
	if (!["true", "false", "yes", "no"].includes(cycle)) throw faultIn("cycle", "`cycle` is true or false");

	return {
		name: keyOf(name),
		description: textIn("description") || textIn("summary"),
		tools: [...new Set(entries.map((entry) => entry.replace(/^\+/, "")))],
		keepsTools: !fields.has("tools") || added.length > 0,
		model,
		inCycle: cycle === "true" || cycle === "yes",
		instructions: parts.body.trim(),
		scope,
		file,
	};
}
