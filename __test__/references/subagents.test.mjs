// Package references in a child of the real pi-subagents.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { delegate, family } from "../support/family.mjs";
import { call, modeFile, PLAN, toolsOf } from "../support/modes.mjs";
import { runPi } from "../support/pi.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";

const TOOL = "read_package_reference";
const READ = call(TOOL, { packageName: "guides", path: "docs/a.md" });
const OWNER = `import { registerPackageReferenceOwnerV1 } from ${JSON.stringify(join(ROOT, "dist/extension/references/runtime-v1.js"))};
export default (pi) => pi.on("session_start", (_, ctx) => registerPackageReferenceOwnerV1(ctx.sessionManager, {
	contractVersion: 1, packageName: "guides", packageVersion: "1.0.0", packageRoot: process.env.HOME + "/guides",
	publicMounts: [{ prefix: "docs/", directory: "docs", extensions: [".md"] }],
}));`;
const newProject = () =>
	scratch({
		"~/guides/index.js": OWNER,
		"~/guides/docs/a.md": "Review twice.",
		"~/.pi/agent/agents/reader.md": modeFile(`name: reader\ndescription: Reads\ntools: read, ${TOOL}`),
		"~/.pi/agent/agents/any.md": modeFile("name: any\ndescription: Lists no tools"),
	});

for (const args of [[], PLAN]) {
	test(`a foreground child reads what its parent's packages publish${args.length ? ", in plan too" : ""}`, async () => {
		const project = newProject();
		const { seen, options } = family({ parent: [delegate("reader", "child")], child: [READ] });
		await runPi(project, { ...options, extensions: [...options.extensions, project.path("~/guides/index.js")], args });
		assert.match(seen.parent.results[0], /child answers/);
		assert.deepEqual(seen.child.results, ["guides@1.0.0: docs/a.md (mount docs/)\n\nReview twice."]);
	});
}

test("with nothing published, a child that lists the tool starts, and one that does not is not offered it", async () => {
	const parent = [delegate("reader", "child"), delegate("any", "other")];
	const { seen, options } = family({ parent, child: [], other: [] });
	await runPi(newProject(), options);
	assert.match(seen.parent.results[0], /child answers/);
	assert.ok(!toolsOf(seen.other.request).includes(TOOL));
});
