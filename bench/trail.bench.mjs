// What Trail costs an edit, and what its graph costs to consult. The hooks are the stand-in's, slowed to Trail's pace.
import { readFileSync } from "node:fs";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";
import { runPi } from "../__test__/support/pi.mjs";
import { ROOT, scratch } from "../__test__/support/scratch.mjs";
import { edit, read, withStandIn } from "../__test__/support/trail.mjs";
import { CodeGraph } from "../native/index.js";
import { microseconds, percentile, table } from "./support.mjs";

const WIRING = "graft/.graph/wiring.json";
const NODES_PER_FILE = 10;
const SLOW_HOOKS = { loadMs: 500, hooks: { "post-edit": [{ busyMs: 8000 }] } };
const MODEL_MS = 1000;
const fileName = (index) => `src/file${index}.ts`;

/** About a kilobyte for each node, like a real graph. */
function wiring(nodeCount) {
	const nodes = Array.from({ length: nodeCount }, (_, index) => {
		const path = fileName(Math.floor(index / NODES_PER_FILE));
		const rest = {
			kind: "function",
			span: "L1-L9",
			signature: "s".repeat(200),
			body_hash: "h".repeat(64),
			exported: true,
		};
		return { id: `${path}#f${index}`, name: `f${index}`, path, ...rest };
	});
	const call = ({ id }, to) => ({
		source: id,
		target: nodes[to % nodeCount].id,
		relation: "calls",
		confidence: "inferred",
	});
	const edges = nodes.flatMap((node, index) => [1, 37, 401].map((step) => call(node, index + step)));
	return JSON.stringify({ meta: { version: 1 }, nodes, edges }, null, 2);
}

/** The obvious adapter: it runs each hook in turn, and waits for it. */
const plainAdapter = (project) => `
import { execFile } from "node:child_process";
const hooks = ${JSON.stringify(project.path("~/npm/lib/node_modules/@trailhq/trail-code/dist/claude/hooks.js"))};
const hook = (name) => ({ toolName, input }, { cwd }) => {
	if (toolName !== "edit") return;
	const args = ["-e", "import(process.argv[1]).then((it) => it.main(process.argv[2]))", hooks, name];
	const child = execFile(process.execPath, args, { env: { ...process.env, CLAUDE_PROJECT_DIR: cwd } });
	child.stdin.end(JSON.stringify({ tool_input: { file_path: input.path } }));
	return new Promise((done) => child.once("exit", () => done()));
};
export default (pi) => {
	pi.on("tool_call", hook("pre-edit"));
	pi.on("tool_result", hook("post-edit"));
};`;

/** Milliseconds from the model's call to its next request, for the first edit of each of `count` files. */
async function editTimes(count, configure) {
	const names = Array.from({ length: count }, (_, index) => fileName(index));
	const files = { ...Object.fromEntries(names.map((name) => [name, "old\n"])), [WIRING]: wiring(15_000) };
	const project = withStandIn({ files, script: SLOW_HOOKS, indexed: false });
	const times = [];
	let sentAt;
	const timed = (step) => async () => {
		if (sentAt) times.push(performance.now() - sentAt);
		await setTimeout(MODEL_MS);
		sentAt = performance.now();
		return step;
	};
	const script = [names.map(read), ...names.map((name) => timed(edit(name, "old", "new"))), timed({ text: "done" })];
	const { stderr } = await runPi(project, { script, ...configure(project) });
	if (stderr || names.some((name) => project.read(name) !== "new\n")) throw new Error(`An edit failed. ${stderr}`);
	return { times, hooks: project.hooks("pre-edit").length };
}

const without = await editTimes(11, () => ({}));
const belay = await editTimes(11, ({ env }) => ({ env }));
const plain = await editTimes(2, (project) => {
	project.write("~/plain.js", plainAdapter(project));
	return { extensions: [ROOT, project.path("~/plain.js")] };
});
const row = (name, { times, hooks }) => {
	const median = percentile(times, 0.5);
	return [name, String(hooks), median, Math.max(...times), median - percentile(without.times, 0.5)];
};
table("An edit in real Pi, with a post-edit hook of 8 s (ms)", [
	["", "pre-edit hooks run", "median", "slowest", "added to the median"],
	row("Without Trail", without),
	row("Belay", belay),
	row("An adapter that waits", plain),
]);

/** The median time of `work`, and the longest that it kept the event loop from turning. */
async function measure(rounds, work, before = () => {}) {
	const [times, stalls] = [[], []];
	for (let round = 0; round < rounds; round++) {
		before();
		const loop = monitorEventLoopDelay({ resolution: 1 });
		loop.enable();
		await setTimeout(3);
		times.push((await microseconds(() => work(fileName(round)))) / 1000);
		await setTimeout(3);
		loop.disable();
		stalls.push(loop.max / 1e6);
	}
	return [times, stalls].map((samples) => percentile(samples, 0.5).toFixed(2));
}

const rows = [];
for (const nodeCount of [1500, 15_000]) {
	const text = wiring(nodeCount);
	const project = scratch({ [WIRING]: text });
	const graph = new CodeGraph(project.cwd, project.cwd, project.home);
	const indexed = (file) => graph.view(project.path(WIRING), [file], 8);
	const parsedEachTime = (file) => {
		const { nodes, edges } = JSON.parse(readFileSync(project.path(WIRING), "utf8"));
		const ids = new Set(nodes.filter(({ path }) => path === file).map(({ id }) => id));
		return edges.filter(({ source, target }) => ids.has(target) && !ids.has(source));
	};
	if ((await indexed(fileName(0))).files[0].dependentCount !== parsedEachTime(fileName(0)).length) {
		throw new Error("The two disagree.");
	}
	const size = `${nodeCount} (${(text.length / 1e6).toFixed(1)} MB)`;
	rows.push(
		[size, "Belay, after a change", ...(await measure(9, indexed, () => project.write(WIRING, text)))],
		[size, "Belay, unchanged", ...(await measure(99, indexed))],
		[size, "JSON.parse and a scan", ...(await measure(9, parsedEachTime))],
	);
}
table("One file's dependents (ms)", [["Nodes", "", "median", "longest event-loop turn"], ...rows]);
