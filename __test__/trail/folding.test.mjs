// Event folding, against the stand-in. No real version is listed, so a copy of the package lists the stand-in's.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { normalise, RECEIPT, receiptFor, tally } from "../../dist/extension/trail/trace.js";
import { bash } from "../support/model.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { eventually } from "../support/scratch.mjs";
import { terminalPi, withoutTmux } from "../support/tmux.mjs";
import { belayThatFolds, footers, read, TAX, withStandIn } from "../support/trail.mjs";

const folds = (project) => project.log().filter((entry) => entry.fold);
const options = (project, listed, script) => ({
	env: project.env,
	extensions: [belayThatFolds(project, listed)],
	script,
});
const script = [read(TAX), bash("false"), { text: "one" }, read("missing")];

describe("folding", { concurrency: 2 }, () => {
	test("each snapshot starts afresh as pi, tier D, with no learning, and RPC is not a person", async (t) => {
		const project = withStandIn();
		const pi = await rpcPi(t, project, options(project, "0.28.0", script));
		for (const footer of ["2 calls, 1 failed · 1 run", "3 calls, 2 failed · 1 run"]) {
			await pi.prompt();
			await pi.settled();
			await pi.until(() => footers(pi).at(-1).endsWith(footer));
		}
		const { fold, identity, runsBefore } = await pi.until(() => folds(project)[1]);
		assert.deepEqual([identity, runsBefore], [["pi", "D", false], 0]);
		assert.deepEqual(
			fold.flatMap(({ name, input }) => (name ? [[name, input]] : [])),
			[
				["Read", { file_path: project.path(TAX) }],
				["Bash", { command: "false" }],
				["Read", { file_path: project.path("missing") }],
			],
		);
		assert.deepEqual(
			fold.filter(({ text }) => text === "go").map(({ kind }) => kind),
			["injected", "injected"],
		);
	});

	test("what a person types in the terminal is human", { skip: withoutTmux }, async (t) => {
		const project = withStandIn();
		const terminal = await terminalPi(t, project, options(project, "0.28.0", script));
		await terminal.sees(/◤ stand-in · 9 nodes · synced/);
		await terminal.submit("mend the tax");
		await terminal.sees(/2 calls, 1 failed · 1 run/);
		const { fold } = await eventually(() => folds(project)[0]);
		assert.deepEqual(
			fold.filter(({ kind }) => kind === "typed").map(({ text }) => text),
			["mend the tax"],
		);
	});

	test("a version that is not listed is not folded, and its calls are still counted", async (t) => {
		const project = withStandIn();
		const pi = await rpcPi(t, project, options(project, "0.28.1", script));
		for (const _ of [1, 2]) {
			await pi.prompt();
			await pi.settled();
		}
		await pi.until(() => footers(pi).at(-1).endsWith("3 calls, 2 failed"));
		assert.deepEqual(folds(project), []);
	});

	test("a report that raises the tier is dropped, and the hooks go on", async (t) => {
		const project = withStandIn({ script: { foldedState: { tier: "A" } } });
		const pi = await rpcPi(t, project, options(project, "0.28.0", script));
		await pi.prompt();
		await pi.until(() => pi.notices().some((text) => /event folding.*tier must be equal/.test(text)));
		await pi.prompt();
		await pi.until(() => project.hooks("prompt").length === 2 && footers(pi).at(-1).endsWith("3 calls, 2 failed"));
	});
});

const message = (fields) => ({ type: "message", message: fields });

test("a receipt proves one later message with its digest", () => {
	const user = (content) => message({ role: "user", content });
	const receipt = { type: "custom", customType: RECEIPT, data: receiptFor("yes") };
	const kinds = normalise([user("yes"), receipt, user("yes!"), user("yes"), user("yes")], "/", String).map(
		({ kind }) => kind,
	);
	assert.deepEqual(kinds, ["injected", "injected", "typed", "injected"]);
});

test("a replayed call counts once, and a reused id counts again", () => {
	const call = (timestamp) => [
		message({ role: "assistant", timestamp, content: [{ type: "toolCall", id: "0", name: "ls", arguments: {} }] }),
		message({ role: "toolResult", toolCallId: "0", isError: true, content: [] }),
	];
	assert.deepEqual(tally([1, 1, 2].flatMap(call)), { calls: 2, failures: 2 });
});
