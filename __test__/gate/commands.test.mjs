// The classifier, on labelled commands and on two public corpora. No command here is ever run.
import assert from "node:assert/strict";
import { test } from "node:test";
import { corpus, EXAMPLE_FILES, examples, LABELS } from "../support/examples.mjs";
import { judged } from "../support/policy.mjs";

const project = await judged(EXAMPLE_FILES);

for (const [file, cases] of Object.entries(examples())) {
	test(`every command in ${file} is judged as labelled`, async () => {
		const wrong = [];
		for (const { command, expect, shell = "bash" } of cases) {
			const verdict = await project.policy.evaluate({ tool: shell, input: { command } });
			const { action, categories, reason } = verdict;
			if (!LABELS[expect](verdict)) {
				wrong.push(`${expect}: ${JSON.stringify(command)} is ${action} ${categories}: ${reason.split("\n")[0]}`);
			}
		}
		assert.notEqual(cases.length, 0);
		assert.ok(wrong.length === 0, wrong.join("\n"));
	});
}

for (const [name, what, most, counts] of [
	["real-agent.jsonl", "is stopped", 0.03, ({ action }) => action !== "allow"],
	["nl2bash.txt", "does not parse", 0.01, ({ reason }) => reason.includes("does not parse")],
]) {
	const commands = corpus(name);
	test(`at most ${most * 100}% of ${name} ${what}`, { skip: !commands && "the corpus is not here" }, async (t) => {
		let count = 0;
		for (const command of commands) count += Number(counts(await project.verdict(command)));
		t.diagnostic(`${count} of ${commands.length}`);
		assert.ok(count <= commands.length * most, `${count} of ${commands.length}`);
	});
}
