// `belay run` starts with exactly one Belay in Pi, or not at all.
import assert from "node:assert/strict";
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { belay } from "../support/cli.mjs";
import { bash } from "../support/model.mjs";
import { PI } from "../support/pi.mjs";
import { POLICY, ROOT, scratch } from "../support/scratch.mjs";
import { committed } from "../support/verify.mjs";
import { belayRun, MENDED, prepareRun, TRUSTING } from "./support.mjs";

const PUSH = [bash("git push --force origin main")];
const UNCHECKED = ["go", "--json", "--no-check", ...TRUSTING];

/** Another copy of the package, as far as Pi can tell. */
function copyOfBelay(project, folder) {
	for (const file of ["package.json", "extension/index.ts"])
		cpSync(join(ROOT, file), project.path(`${folder}/${file}`));
	symlinkSync(join(ROOT, "dist"), project.path(`${folder}/dist`));
	return project.path(folder);
}

test("other copies, the user's and the project's, stand aside", async () => {
	const project = scratch();
	project.write(".pi/settings.json", { packages: [copyOfBelay(project, "~/for-project")] });
	const settings = { extensions: [join(copyOfBelay(project, "~/for-user"), "extension/index.ts")] };
	const { status, json, all } = await belayRun(project, UNCHECKED, { script: PUSH, settings });
	assert.deepEqual([status, json.waiting.length], [4, 1], all);
	assert.equal(json.next.resume, `pi --approve --session ${json.session}`);
});

test("a `pi` that does not load Belay never gets the prompt, and a missing one is named", async (t) => {
	const project = scratch();
	// A wrapper that forgets its arguments. The real Pi behind it would obey a prompt with no gate.
	project.write("~/other/pi", `#!/bin/sh\nexec "${PI}" --mode json\n`, { mode: 0o755 });
	const { model, env } = await prepareRun(project);
	t.after(model.close);
	env.PATH = `${project.path("~/other")}:${env.PATH}`;
	const other = await belay(project, ["run", "the task", ...TRUSTING], { env });
	assert.deepEqual([other.status, model.requests.length], [1, 0]);
	assert.match(other.stderr, /without loading Belay/);

	const missing = await belay(project, ["run", "go", "--json"], { env: { PATH: "" } });
	assert.deepEqual([missing.status, JSON.parse(missing.stdout).status], [1, "error"]);
	assert.match(JSON.parse(missing.stdout).error, /no `pi` on PATH/);
});

test("with no sandbox, an untrusted project's checks keep it from starting", async () => {
	// A sandbox that is switched on, and that the system lacks, stands in for nothing.
	const project = committed({ ...MENDED, [POLICY]: { sandbox: { enabled: true } } });
	const env = { BELAY_SANDBOX_LEVEL: "none" };
	const { status, requests, stderr } = await belayRun(project, ["go", "--no-sandbox"], { env });
	assert.deepEqual([status, requests.length], [1, 0]);
	assert.match(stderr, /`npm test`.*--approve, or --no-check/);
});

test("where the system has no sandbox it refuses, and names the way on", async () => {
	const { status, requests, stderr } = await belayRun(scratch(), ["go"], { env: { BELAY_SANDBOX_LEVEL: "none" } });
	assert.deepEqual([status, requests.length], [1, 0]);
	assert.match(stderr, /has no sandbox.*--no-sandbox/);
});
