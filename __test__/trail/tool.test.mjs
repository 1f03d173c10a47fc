// The `trail` tool in real Pi, against the stand-in.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { PARAMETERS } from "../../dist/extension/trail/request.js";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { isRunning, read, TAX, trail, withStandIn } from "../support/trail.mjs";

const run = (project, script, options) => runPi(project, { script, env: project.env, ...options });

describe("the trail tool", { concurrency: 2 }, () => {
	test("each command gets its own options, before --, and the graph's root", async () => {
		const project = withStandIn();
		const calls = [
			[{ command: "ask", query: "--applyTax", limit: "2", fixed: true }, "ask -n 2 -- --applyTax"],
			[
				{ command: "callers", query: "applyTax", depth: 2, direction: "OUT" },
				"callers --direction out --depth 2 -- applyTax",
			],
			[
				{ command: "grep", query: "$(x)", ignoreCase: true, fixed: true, in: "web/" },
				"grep -i --fixed --in web -- $(x)",
			],
			[{ command: "map", maxDirs: 3, in: "web", query: null }, "map --max-dirs 3 --"],
			[{ command: "skeleton", query: project.path(TAX) }, `skeleton -- ${TAX}`],
			[{ command: "check" }, "build --check --"],
			[{ command: "build", noReuse: true }, "build --no-reuse --"],
		];
		const { toolResults, stderr } = await run(
			project,
			calls.map(([args]) => trail(args)),
		);
		assert.deepEqual(
			project.commands(),
			calls.map(([, line]) => [...line.split(" "), project.cwd]),
		);
		assert.deepEqual(
			toolResults.filter((result) => result.isError),
			[],
		);
		assert.match(toolResults[5].text, /STALE[\s\S]*use command "build"/);
		assert.equal(stderr, "");
	});

	test("past defect: no description reads as another tool's name", async () => {
		const { requests } = await run(withStandIn(), []);
		const { description, parameters } = requests[0].tools.find((tool) => tool.function.name === "trail").function;
		const commands = PARAMETERS.properties.command.enum.join("|");
		const likeAName = new RegExp(`^\\W*(${commands})\\b|\\b(${commands}):|trail[ _.](${commands})`, "i");
		for (const text of [description, ...Object.values(parameters.properties).map((it) => it.description)]) {
			assert.doesNotMatch(text, likeAName);
		}
		assert.match(requests[0].messages[0].content, /skills\/trail\/SKILL\.md/);
	});

	test('past defects: "true" and "True" are booleans, and full implies source', async () => {
		const options = [
			{ source: "true" },
			{ source: "True" },
			{ full: "True" },
			{ source: "False" },
			{ source: "maybe" },
		];
		const script = options.map((option) => trail({ command: "ask", query: "applyTax", ...option }));
		const { toolResults } = await run(withStandIn(), script);
		assert.deepEqual(
			toolResults.map(({ text }) => text.includes("export function")),
			[true, true, true, false, false],
		);
		assert.match(toolResults[4].text, /source: expected boolean/);
	});

	test("past defect: from a subfolder, a call names the graph's root", async () => {
		const project = withStandIn({ name: "graft" });
		const script = [trail({ command: "skeleton", query: "tax.ts" }), trail({ command: "check" })];
		const { toolResults } = await run({ ...project, cwd: project.path("billing") }, script);
		assert.deepEqual(project.commands(), [
			["skeleton", "--", TAX, project.cwd],
			["check", "--", project.cwd],
		]);
		assert.ok(toolResults[0].text.includes(`Paths start at ${project.cwd}.`));
	});

	test("empty answers, errors and long answers say what to try next", async () => {
		const calls = [
			[{ command: "ask", query: "nothing" }, false, /Next, try command "grep"/],
			[{ command: "grep", query: "zebra" }, false, /no hits for "zebra"\s+Next, try a shorter pattern/],
			[{ command: "grep", query: "." }, false, /Cut after 2000 of 5000 lines\. Narrow it/],
			[{ command: "callers", query: "nope" }, true, /no symbol "nope".*\nNext, try the bare name/],
			[{ command: "callers" }, true, /needs a query: a symbol's name/],
		];
		const { toolResults } = await run(
			withStandIn(),
			calls.map(([args]) => trail(args)),
		);
		for (const [index, [, isError, pattern]] of calls.entries()) {
			assert.equal(toolResults[index].isError, isError);
			assert.match(toolResults[index].text, pattern);
		}
	});

	test("ask keeps to the sub-project in hand, unless that holds nothing or it is told otherwise", async () => {
		const ask = (query, more) => trail({ command: "ask", query, ...more });
		const script = [read("web/sum.ts"), ask("total"), ask("total", { in: "." }), ask("applyTax")];
		const [, narrowed, whole, widened] = (await run(withStandIn(), script)).toolResults.map(({ text }) => text);
		assert.match(narrowed, /web\/sum\.ts[\s\S]*Searched web only/);
		assert.doesNotMatch(narrowed, /billing/);
		assert.match(whole, /billing\/tax\.ts[\s\S]*web\/sum\.ts/);
		assert.match(widened, /billing\/tax\.ts/);
	});

	test("cancelling kills a query that ignores SIGTERM, and clears its lock", async (t) => {
		const project = withStandIn();
		project.hold("ask");
		const pi = await rpcPi(t, project, { env: project.env, script: [trail({ command: "ask", query: "hang" })] });
		await pi.prompt();
		await pi.until(() => project.exists("graft/.cache/.sync.lock"));
		await pi.send({ type: "abort" });
		await pi.settled();
		assert.equal(isRunning(project.log().find(({ argv }) => argv?.includes("hang")).pid), false);
		assert.equal(project.exists("graft/.cache/.sync.lock"), false);
	});
});
