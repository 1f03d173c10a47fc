import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { test } from "node:test";
import { clearAbandonedLock } from "../../dist/extension/trail/lock.js";
import { scratch } from "../support/scratch.mjs";

test("clearing an abandoned sync writes through no link beside Trail's stats", () => {
	const project = scratch({ ".sync.lock": { pid: process.pid }, "stats.json": { syncing: true }, "~/notes": "mine" });
	symlinkSync(project.path("~/notes"), project.path(`stats.json.${process.pid}.tmp`));
	clearAbandonedLock(project.cwd, [process.pid]);
	assert.deepEqual([project.read("~/notes"), JSON.parse(project.read("stats.json"))], ["mine", { syncing: false }]);
});
