// A store that a release wrote opens whole in this one. See README.md.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { kept, stateOf, storesOf, summary } from "../support/checkpoints.mjs";
import { scratch } from "../support/scratch.mjs";

const nameOfStore = (path) => createHash("sha256").update(`blob ${path.length}\0${path}`).digest("hex").slice(0, 24);

test("the checkpoints of 0.2.0 can be listed, shown, undone and redone, and its killed call is recovered", async () => {
	const project = scratch();
	project.write("a.txt", "second\n", { mode: 0o644 });
	cpSync(join(import.meta.dirname, "0.2.0/checkpoints"), join(storesOf(project), nameOfStore(project.cwd)), { recursive: true });
	const store = await kept(project);
	const prompts = await store.list();
	assert.deepEqual(
		prompts.map(({ id, text, files, refused, wasCutShort }) => [id, text, summary(files), refused, wasCutShort]),
		[
			[3, "Killed", ["deleted notes.txt"], [], true],
			[2, "Undone", ["added b.txt"], [], false],
			[1, "Tidy up", ["deleted .env", "modified a.txt", "deleted empty/", "deleted link"], [{ call: "bash git push", why: "declined" }], false],
		],
	);
	assert.match(await store.diff({ id: 1 }), /^-first\n\+second$/m);
	await store.redo();
	for (const id of [3, 1]) assert.deepEqual((await store.undo({ id })).left, []);
	assert.deepEqual(stateOf(project.cwd), {
		".env": "file 600 KEY=1\n",
		"a.txt": "file 644 first\n",
		"b.txt": "file 644 b\n",
		empty: "folder 750 ",
		link: "link a.txt",
		"notes.txt": "file 644 notes\n",
	});
});
