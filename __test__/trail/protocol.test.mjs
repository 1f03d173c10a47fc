// What Belay reads of Trail's: hook replies, answers and the graph. The recordings are of Graft 0.12.0.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Ajv2020 } from "ajv/dist/2020.js";
import { findTrail, versionIn } from "../../dist/extension/trail/find.js";
import { Formatter } from "../../dist/extension/trail/formatter.js";
import { Lane } from "../../dist/extension/trail/lane.js";
import { HOOKS, parseReply, withoutOwnBlocks } from "../../dist/extension/trail/protocol.js";
import { shippedSchema } from "../../dist/extension/trail/schema.js";
import { readAnswer } from "../../dist/extension/trail/tool.js";
import { CodeGraph } from "../../native/index.js";
import { eventually, ROOT } from "../support/scratch.mjs";
import { withStandIn } from "../support/trail.mjs";

const RECORDINGS = join(ROOT, "../shared/contracts/trail-recordings");
const recordings = (folder) =>
	readdirSync(join(RECORDINGS, folder)).map((name) => ({
		number: Number.parseInt(name, 10),
		...JSON.parse(readFileSync(join(RECORDINGS, folder, name), "utf8")),
	}));

describe("the recordings", { skip: !existsSync(RECORDINGS) && "they are not beside the checkout" }, () => {
	test("every hook's reply is accepted, and only packs and dependents are taken out", async () => {
		const hooks = recordings("hooks").filter(({ event }) => event in HOOKS);
		assert.equal(hooks.length, 15);
		for (const { event, stdout } of hooks) {
			const { context } = await parseReply(event, stdout);
			assert.equal(context, stdout ? JSON.parse(stdout).hookSpecificOutput.additionalContext : undefined);
			assert.equal(withoutOwnBlocks(context), event === "session-start" ? context?.trim() : undefined);
		}
	});

	test("every answer is told apart as a result, an empty one or an error", () => {
		const kinds = { result: [], empty: [], error: [] };
		for (const { number, argv, exit, stdout, stderr } of recordings("cli")) {
			try {
				kinds[readAnswer(argv[0], exit, stdout, stderr).isEmpty ? "empty" : "result"].push(number);
			} catch (error) {
				assert.ok(error.message.includes(stderr.trim()));
				kinds.error.push(number);
			}
		}
		assert.deepEqual(kinds.error, [3, 4, 5, 19, 23, 31, 36, 39, 44]);
		// The tool asks for text, so empty answers in JSON (2, 21 and 42) never reach it.
		assert.deepEqual(kinds.empty, [6, 7, 26, 32, 35, 54]);
		assert.equal(versionIn(recordings("cli")[0].stdout), "0.12.0");
	});

	test("the graph gives the edges that Trail's own incomingEdges gave", async () => {
		const { args, result } = recordings("format").find((it) => it.function === "incomingEdges");
		const view = await new CodeGraph("/", "/", "/").view(
			join(RECORDINGS, "files/wiring.json"),
			[args[1], "none.ts"],
			8,
		);
		assert.deepEqual([view.nodeCount, view.edgeCount, view.scopes], [18, 24, ["packages/billing", "packages/web"]]);
		assert.deepEqual(
			view.files.map(({ dependents }) => dependents.map(({ relation, name }) => [relation, name])),
			[result.map(({ relation, source }) => [relation, source.split(/[#/]/).at(-1)])],
		);
	});
});

test("the shipped schemas are valid JSON Schema 2020-12", () => {
	for (const name of ["trail-hook-reply", "pi-trace"])
		assert.equal(new Ajv2020().validateSchema(shippedSchema(name)), true);
});

test("a reply may have unknown fields, but not wrong ones", async () => {
	const reply = (value) => parseReply("prompt", JSON.stringify(value));
	assert.equal((await reply({ systemMessage: "hi", later: 1 })).notice, "hi");
	await assert.rejects(reply([]), /must be object/);
	await assert.rejects(reply({ decision: "block" }), /must have property reason/);
	await assert.rejects(reply({ systemMessage: "x".repeat(50_001) }), /more than 50000/);
	await assert.rejects(reply({ hookSpecificOutput: { hookEventName: "Stop" } }), /for Stop, not UserPromptSubmit/);
});

test("a root index.ts is a dependent of a/index.ts, and dependents past the eighth are counted", async () => {
	const users = Object.fromEntries([...Array(9).keys()].map((index) => [`use${index}.ts`, "inner()"]));
	const project = withStandIn({
		files: { "a/index.ts": "export function inner() {}", "index.ts": "inner()", ...users },
	});
	const graph = new CodeGraph(project.cwd, project.cwd, project.home);
	const { files } = await graph.view(project.path("graft/.graph/wiring.json"), ["a/index.ts"], 8);
	const text = await new Formatter(findTrail({ ...project.env, HOME: project.home })).dependents(files[0]);
	assert.match(text, /:\n • calls ← index\.ts(\n • calls ← use\d\.ts){7}\n • \+2 more$/);
	assert.equal(process.env.TRAIL_INVOKED_AS, undefined);
});

test("a full lane keeps its latest jobs, one for each key", async () => {
	const lane = new Lane(3);
	const ran = [];
	for (const job of ["a1", "b1", "c1", "b2", "d1"]) lane.add(job[0], async () => ran.push(job));
	await eventually(() => !lane.isBusy);
	assert.deepEqual(ran, ["c1", "b2", "d1"]);
});
