// What one look for changes costs beside `git status`, and how many tokens Belay adds to a request.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { textOf } from "../__test__/support/model.mjs";
import { runPi } from "../__test__/support/pi.mjs";
import { scratch } from "../__test__/support/scratch.mjs";
import { committed, tracked } from "../__test__/support/verify.mjs";
import { microseconds, percentile, table } from "./support.mjs";

const SAMPLES = 15;
const FILES_IN_A_FOLDER = 20;
const READS = ["ls -la", "cat p0/m0/f0.ts", "grep -rn sum p0 | head", "git status", "git diff --stat"];

async function looks(count) {
	const project = scratch({ ".gitignore": "node_modules/\n*.tmp\n" });
	for (let folder = 0; folder < count / FILES_IN_A_FOLDER; folder++) {
		const path = project.path(`p${folder % 50}/m${Math.floor(folder / 50)}`);
		mkdirSync(path, { recursive: true });
		for (let file = 0; file < FILES_IN_A_FOLDER; file++)
			writeFileSync(`${path}/f${file}.ts`, `export default ${file};\n`);
	}
	// Otherwise git would doubt its index, and read the files again.
	await sleep(1100);
	project.git("add", "-A");
	project.git("-c", "gc.auto=0", "commit", "-qm", "Start");
	const { tracker, pretend } = await tracked(project);
	for (const command of READS) await pretend(command);
	const forReads = (await tracker.news()).looks;
	const first = await microseconds(() => tracker.begin("first", { tool: "bash", command: "./generate" }, "unused"));
	await tracker.abandon("first");
	const [ours, gits] = [[], []];
	for (let sample = 0; sample < SAMPLES; sample++) {
		project.write(`p${sample}/m0/f0.ts`, `// ${sample}\n`);
		ours.push(await microseconds(() => tracker.catchUp()));
		gits.push(await microseconds(() => execFileSync("git", ["status", "--porcelain"], { cwd: project.cwd })));
	}
	const found = (await tracker.account()).files.length;
	if (found !== SAMPLES) throw new Error(`${found} of ${SAMPLES} changes were found.`);
	const [look, git] = [percentile(ours, 0.5) / 1000, percentile(gits, 0.5) / 1000];
	return [count.toLocaleString("en"), look, git, (look / git).toFixed(2), first / 1000, String(forReads)];
}

async function tokens() {
	const project = committed({ "package.json": { scripts: { build: "tsc", test: "vitest run", lint: "eslint ." } } });
	const measure = async (extensions) => {
		const [{ messages, tools }] = (await runPi(project, { extensions })).requests;
		const text = countTokens(messages.map(({ content }) => textOf(content)).join("\n"));
		return {
			text,
			tools: new Map(tools.map((tool) => [tool.function.name, countTokens(JSON.stringify(tool.function))])),
		};
	};
	const [bare, belay] = [await measure([]), await measure(undefined)];
	const tools = [...belay.tools].map(([name, count]) => [`Tool ${name}`, count - (bare.tools.get(name) ?? 0)]);
	const rows = [["Messages", belay.text - bare.text], ...tools.filter(([, count]) => count !== 0)];
	return [...rows, ["All", rows.reduce((sum, [, count]) => sum + count, 0)]].map((row) => row.map(String));
}

table("Tokens that Belay adds to a request (o200k_base)", [["Part", "Tokens"], ...(await tokens())]);
const heading = ["Files", "Look, ms", "git status, ms", "Ratio", "First look, ms", `Looks for ${READS.length} reads`];
table(`One look for changes, median of ${SAMPLES}`, [heading, await looks(10_000), await looks(100_000)]);
