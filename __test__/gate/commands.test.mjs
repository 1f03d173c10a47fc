// The classifier, on labelled commands and on two public corpora. No command here is ever run.
import assert from "node:assert/strict";
import { test } from "node:test";
import { corpus, EXAMPLE_FILES, examples, LABELS } from "../support/examples.mjs";
import { judged } from "../support/policy.mjs";

const project = await judged(EXAMPLE_FILES);

/** A project of many ecosystems, with commits, build output and work that git lacks. */
async function furnished() {
	const each = (names) => Object.fromEntries(names.split(/\s+/).map((name) => [name, "A=1\n"]));
	const shop = await judged({
		...each(`src/app.ts src/tmp/a.ts docs/a.md requirements.txt go.mod app/build.gradle ios/Podfile cdk.json
			src/Api/Api.csproj .gitignore .env.example fixtures/sample.db tmp/.keep`),
		"package.json": {},
		"packages/fast/package.json": { scripts: { test: "bun test src/", build: "bun build ./a.ts --outdir dist" } },
		"packages/server/package.json": { name: "@shop/api", scripts: { test: "vitest" } },
		"packages/web/package.json": { name: "web", dependencies: { "@shop/api": "*" }, scripts: { test: "rm -r src" } },
	});
	shop.git("add", ".");
	shop.git("commit", "-qm", "first");
	const untracked = `.env dist/a.js vendor/a app/build/a ios/Pods/a ios/build/a cdk.out/a src/Api/bin/a src/Api/obj/a
		docs/bin/a logs/dev.log tmp/a.json terraform.tfstate data/customers.db data/shop_test.db
		android/app/release.keystore ~/.kube/config`;
	for (const [name, content] of Object.entries(each(untracked))) shop.write(name, content);
	shop.write("src/app.ts", "edited\n");
	return shop;
}

for (const [file, cases] of Object.entries(examples())) {
	test(`every command in ${file} is judged as labelled`, async () => {
		const [wrong, { policy }] = [[], file === "furnished.txt" ? await furnished() : project];
		for (const { command, expect, shell = "bash" } of cases) {
			const verdict = await policy.evaluate({ tool: shell, input: { command } });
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
