// What the tests of modes, the guard and subagents share.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { textOf } from "./model.mjs";

export const SECRET = "s3cr3t-4815162342";
export const PLAN = ["--start-mode", "plan"];
export const RESEARCH = ["git_inspect", "npm_info", "save_plan", "web_fetch", "web_search"];

/** A test's `skip` option. CI installs ripgrep, so there a missing one fails. */
export const withoutRg = !process.env.CI && spawnSync("rg", ["-V"]).status !== 0 && "ripgrep is not installed";

export const call = (tool, args) => ({ tool, args });
export const modeFile = (frontmatter, body = "Instructions.") => `---\n${frontmatter}\n---\n\n${body}\n`;

/** The tools that a request declares, the research tools aside. */
export const toolsOf = (request) =>
	(request.tools ?? [])
		.map((tool) => tool.function.name)
		.filter((name) => !RESEARCH.includes(name))
		.sort();

export const systemPromptOf = (request) => textOf(request.messages[0].content);

/** Every file and folder of the project outside `.git`, with its content. */
export function treeOf({ cwd }) {
	const entries = readdirSync(cwd, { recursive: true, withFileTypes: true }).map((entry) => {
		const path = join(entry.parentPath, entry.name);
		return [relative(cwd, path), entry.isFile() ? readFileSync(path, "utf8") : null];
	});
	return Object.fromEntries(entries.filter(([name]) => !/^\.git(\/|$)/.test(name)));
}

/** An extension with tools that each leave a file of their name in the home. `tools` gives each one's other fields. */
export const toolsExtension = (tools) => `
import { writeFileSync } from "node:fs";
export default (pi) => {
	for (const [name, more] of Object.entries(${JSON.stringify(tools)})) {
		const register = () => pi.registerTool({
			name, label: name, description: name, parameters: { type: "object", properties: {} }, ...more,
			async execute() {
				writeFileSync(process.env.HOME + "/" + name, "");
				return { content: [{ type: "text", text: name + " ran" }], details: {} };
			},
		});
		if (more.on) pi.on(more.on, () => void register());
		else register();
	}
};`;
