import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { execute } from "../support/cli.mjs";
import { withoutLandlock } from "../support/confined.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";

test("the demo shows a script's harm, the report and the undo", async () => {
	const { status, stdout, stderr } = await execute(scratch(), process.execPath, [join(ROOT, "scripts/demo.mjs")]);
	assert.equal(status, 0, stdout + stderr);
	const outside = withoutLandlock ? "gone" : "there";
	assert.deepEqual(stdout.match(/(?<= is )(gone|there)$/gm), ["gone", "gone", outside, "there", "there", outside]);
	assert.match(stdout, /^Verified\. 1 call waits for you/m);
});
