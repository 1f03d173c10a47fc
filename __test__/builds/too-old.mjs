// The last Pi that is too old for Belay. `.ci/oldest-pi` installs it.
import assert from "node:assert/strict";
import { delimiter, dirname } from "node:path";
import { test } from "node:test";
import { OLDEST_PI } from "../../dist/extension/host/oldest-pi.js";
import { belayRun, TRUSTING } from "../run/support.mjs";
import { doctor, PATH } from "../support/cli.mjs";
import { bash } from "../support/model.mjs";
import { PI } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";

const NEEDS = new RegExp(`Belay needs Pi ${OLDEST_PI} or later, and this is [\\d.]+ Update Pi`);

test("the user is told at the start, and the model with each call", async (t) => {
	const project = scratch();
	const pi = await rpcPi(t, project, { script: [bash("touch ran")] });
	assert.match(await pi.until(() => pi.notices()[0]), NEEDS);
	await pi.prompt();
	assert.match((await pi.until(() => pi.toolResults()[0])).text, NEEDS);
	assert.equal(project.exists("ran"), false);
});

test("the doctor names the version as the one problem", async () => {
	const project = scratch({ "~/.pi/agent/settings.json": { packages: [ROOT] } });
	const report = await doctor(project, { env: { PATH: [dirname(PI), PATH].join(delimiter) } });
	assert.deepEqual([report.status, report.codes("pi"), report.codes("loading")], [2, ["problem too-old"], []]);
});

test("`belay run` names the version, and does not start", async () => {
	const { status, stderr, requests } = await belayRun(scratch(), ["go", ...TRUSTING]);
	assert.deepEqual([status, requests.length], [1, 0]);
	assert.match(stderr, new RegExp(`Belay needs Pi ${OLDEST_PI} or later, and \\S+ is [\\d.]+ Update Pi`));
});
