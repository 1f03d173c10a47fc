// What Trail does unasked, in real Pi against the stand-in: indexing, dependents and retrieval.
import assert from "node:assert/strict";
import { renameSync, rmSync } from "node:fs";
import { describe, test } from "node:test";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { POLICY } from "../support/scratch.mjs";
import {
	footers,
	isRunning,
	read,
	SHOP,
	sentIn,
	TAX,
	timesIn,
	trail,
	untilSent,
	withStandIn,
} from "../support/trail.mjs";

/** A step that leaves what must not happen the time to happen, and a result to travel with. */
const pause = () => new Promise((done) => setTimeout(done, 500, bash("true")));

async function converse(pi, ...prompts) {
	for (const prompt of prompts) {
		await pi.prompt(prompt);
		await pi.settled();
	}
	return sentIn(pi.model.requests.at(-1));
}

describe("indexing", { concurrency: 2 }, () => {
	test("a repository is indexed in the background, with progress and one notice, and a query waits for it", async (t) => {
		const project = withStandIn({ indexed: false });
		const release = project.hold("build");
		const pi = await rpcPi(t, project, { env: project.env, script: [trail({ command: "ask", query: "applyTax" })] });
		await pi.until(() => footers(pi).some((text) => text.includes("trail indexing 25%")));
		await pi.prompt("a prompt that must not wait");
		await pi.until(() => pi.events().some((event) => event.type === "tool_execution_update"));
		release();
		await pi.settled();
		assert.match(pi.toolResults()[0].text, /billing\/tax\.ts/);
		await pi.until(() => footers(pi).at(-1).includes("9 nodes · synced"));
		assert.equal(timesIn(await converse(pi, "again"), "[trail] orientation"), 1);
		assert.equal(pi.notices().length, 1);
		assert.match(pi.notices()[0], /\.gitignore and \.ignore/);
	});

	test("quitting ends the build", async (t) => {
		const project = withStandIn({ indexed: false });
		project.hold("build");
		const pi = await rpcPi(t, project, { env: project.env });
		const { pid } = await pi.until(() => project.log().find(({ argv }) => argv?.[0] === "build"));
		await pi.quit();
		assert.equal(isRunning(pid), false);
	});

	test("a failed build is reported, and not tried again unasked", async (t) => {
		const project = withStandIn({ indexed: false, script: { buildFails: true } });
		const pi = await rpcPi(t, project, { env: project.env, script: [trail({ command: "map" })] });
		await pi.until(() => pi.notices().some((text) => text.includes("no parser for this repository")));
		assert.match(await converse(pi, "go"), /There is no graph of .*Use command "build"/);
		assert.equal(project.commands().length, 1);
	});

	const places = {
		"a folder outside any repository": (project) => rmSync(project.path(".git"), { recursive: true }),
		"a folder in a home that is kept in git": (project) => renameSync(project.path(".git"), project.path("~/.git")),
		"a repository with trail.autoIndex off": (project) => project.write(POLICY, { trail: { autoIndex: false } }),
	};
	for (const [name, arrange] of Object.entries(places)) {
		test(`${name} is left alone`, async () => {
			const project = withStandIn({ indexed: false });
			arrange(project);
			await runPi(project, { env: project.env, script: [read(TAX), pause], args: ["--approve"] });
			assert.deepEqual(project.log(), []);
		});
	}

	test("a home directory is not indexed, even on request", async () => {
		const project = withStandIn({ indexed: false });
		renameSync(project.path(".git"), project.path("~/.git"));
		const options = { env: project.env, script: [trail({ command: "build" })] };
		const { toolResults } = await runPi({ ...project, cwd: project.home }, options);
		assert.match(toolResults[0].text, /home directory is never indexed/);
		assert.deepEqual(project.log(), []);
	});
});

describe("context", { concurrency: 2 }, () => {
	test("any file that a tool names reports its dependents once, in a resumed session too", async () => {
		const project = withStandIn({ files: { ...SHOP, ".trail/learnings/a.md": "" } });
		const script = [read(`@./${TAX}`), read(TAX), bash("cat 'billing/invoice.ts' | wc -l"), read("web/cart.ts"), pause];
		script.push(untilSent(script, /radius for tax[\s\S]*radius for invoice/));
		await runPi(project, { env: project.env, script });
		const { requests } = await runPi(project, { env: project.env, script: [read(TAX), pause], args: ["--continue"] });
		assert.deepEqual(sentIn(requests.at(-1)).match(/\[trail\] (blast.*\n.*|orientation)/g), [
			"[trail] orientation",
			"[trail] blast radius for tax.ts:\n • calls ← invoice.ts",
			"[trail] blast radius for invoice.ts:\n • calls ← cart.ts",
		]);
	});

	test("a pack passes Trail's gates, is injected once, and narrows to the sub-project in hand", async (t) => {
		const project = withStandIn();
		const script = [{ text: "a" }, { text: "b" }, { text: "c" }, read("web/cart.ts")];
		const pi = await rpcPi(t, project, { env: project.env, script });
		const prompts = ["explain applyTax", "explain applyTax again", "vaguely about total", "go", "explain the total"];
		const sent = await converse(pi, ...prompts, "now explain invoice");
		assert.deepEqual(sent.match(/no strong match|(?<=for this task:)(\n .*)+/g), [
			"\n billing/tax.ts:L1-L1",
			"no strong match",
			"\n web/sum.ts:L1-L1",
			"\n billing/invoice.ts:L1-L1",
		]);
		assert.equal(timesIn(sent, "Searched web only."), 1);
	});

	test("after a compaction, guidance and dependents are given again", async (t) => {
		const project = withStandIn();
		const script = [read(TAX), pause];
		script.push(untilSent(script, /blast radius/));
		const pi = await rpcPi(t, project, { env: project.env, script, settings: { compaction: { keepRecentTokens: 1 } } });
		await converse(pi, "first", "second");
		assert.equal((await pi.send({ type: "compact" })).success, true);
		script[pi.model.requests.length] = read(TAX);
		script[pi.model.requests.length + 1] = pause;
		script[pi.model.requests.length + 2] = untilSent(script, /third[\s\S]*blast radius/);
		assert.match(await converse(pi, "third"), /third[\s\S]*orientation[\s\S]*blast radius for tax/);
		assert.deepEqual(
			project.hooks("session-start").map(({ input }) => input.source),
			["startup", "compact"],
		);
	});

	test("a broken graph gives one notice that names the file, and tools go on", async () => {
		const project = withStandIn();
		project.write("graft/.graph/wiring.json", '{"meta":');
		const { toolResults, stderr } = await runPi(project, { env: project.env, script: [read(TAX), read(TAX)] });
		assert.deepEqual(
			toolResults.map(({ text }) => text),
			[SHOP[TAX], SHOP[TAX]],
		);
		assert.equal(timesIn(stderr, "wiring.json: EOF while parsing"), 1);
	});
});
