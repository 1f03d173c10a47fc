// The sandbox holds the model's commands and Belay's own checks alike.
import assert from "node:assert/strict";
import { test } from "node:test";
import { withoutLandlock as skip } from "../support/confined.mjs";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { POLICY } from "../support/scratch.mjs";
import { committed, DONE, reportsOf } from "../support/verify.mjs";
import { belayRun, MENDED } from "./support.mjs";

/** A project whose passing test also tries to write in the home. */
const STRAYING = {
	...MENDED,
	"stray.test.js": `import { writeFileSync } from "node:fs";
		try { writeFileSync(process.env.HOME + "/by-the-test", ""); } catch {}`,
};

test("an untrusted project's checks run in it, and a wish for more waits", { skip }, async () => {
	const project = committed({ ...STRAYING, [POLICY]: { validationCommands: ["npm run lint | cat"] } });
	const wish = { tool: "bash", args: { command: "touch ~/asked", sandbox: { write: ["~/asked"], reason: "to note" } } };
	const script = [bash(`node -e 'fs.writeFileSync(os.homedir() + "/by-the-model", "")'`), wish, DONE];
	const { status, json, all } = await belayRun(project, ["go", "--json"], { script });
	assert.deepEqual([status, json.status, json.isSandboxed], [4, "verified", true], all);
	assert.deepEqual(["~/by-the-test", "~/by-the-model", "~/asked"].filter(project.exists), []);
	assert.deepEqual(json.report.checks.map(({ command }) => command).sort(), ["npm run lint", "npm test"]);
	assert.match(json.notices.join("\n"), /by-the-model/);
	assert.match(json.waiting[0].reasons.join("\n"), /asked.*to note.*sandbox\.writable/);
	assert.match(json.next.resume, / --belay-sandbox$/);
});

test("so do those of /verify", { skip }, async () => {
	const project = committed(STRAYING);
	const { events } = await runPi(project, { prompt: "/verify", args: ["--belay-sandbox", "--approve"] });
	assert.equal(reportsOf(events)[0].checks[0].counts.passed, 3);
	assert.equal(project.exists("~/by-the-test"), false);
});

test("it does not start if another extension's bash would run outside", { skip }, async () => {
	const shell = `import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";
		export default (pi) => pi.on("session_start", () => pi.registerTool(createBashToolDefinition(process.cwd())));`;
	const { status, requests, stderr } = await belayRun(
		committed({ ...MENDED, "~/.pi/agent/extensions/shell.ts": shell }),
		["go"],
	);
	assert.deepEqual([status, requests.length], [1, 0]);
	assert.match(stderr, /another extension owns bash.*--no-sandbox/);
});

test("a check that it makes fail is told with the setting that would allow it", { skip }, async () => {
	const project = committed({ "check.sh": "mkdir ~/.tool" });
	const { status, stdout, requests } = await belayRun(project, ["go", "--check", "sh check.sh"]);
	assert.equal(status, 3);
	assert.match(JSON.stringify(requests[1].messages.at(-1)), /the sandbox seems to have refused/);
	assert.match(stdout, /refused writing ~\/\.tool.*"writable": \["~\/\.tool"\]/s);
});
