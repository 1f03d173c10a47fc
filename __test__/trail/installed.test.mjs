// Against a real Trail, on Linux. Opt in with BELAY_TEST_TRAIL=1, and have `trail` or `graft` on PATH.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { hooksOf } from "../../dist/extension/trail/events.js";
import { findTrail } from "../../dist/extension/trail/find.js";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { scratch } from "../support/scratch.mjs";
import { allPids, procFile } from "../support/survivors.mjs";
import { belayThatFolds, edit, footers, read, sentIn, timesIn, trail } from "../support/trail.mjs";

const TAX = "src/tax.ts";
const install = findTrail(process.env);
const env = { DO_NOT_TRACK: "1", TRAIL_NO_FETCH: "1" };
/** A check made just now is the only switch that the update check has (Graft's src/upkeep.ts:117). */
const updateCheck = { latest: null, checkedAt: Date.now() };
const shop = () =>
	scratch({
		"~/.graft/update-check.json": updateCheck,
		"~/.trail/update-check.json": updateCheck,
		[TAX]: "export function applyTax(amount: number) {\n  return amount * 1.2;\n}\n",
		"src/invoice.ts":
			'import { applyTax } from "./tax";\nexport function invoiceTotal() {\n  return applyTax(10);\n}\n',
	});
const nodesIn = (footer) => Number(footer?.match(/(\d+) nodes.*synced/)?.[1]);

async function indexed(t, project, options) {
	const pi = await rpcPi(t, project, { env, ...options });
	await pi.until(() => nodesIn(footers(pi).at(-1)));
	return pi;
}

describe(install ? `${install.name} ${install.version}` : "an installed Trail", {
	skip: !process.env.BELAY_TEST_TRAIL && "BELAY_TEST_TRAIL is not set",
}, () => {
	test("index, ask, edit, see dependents, sync, quit, and nothing is left running", async (t) => {
		assert.ok(install, "Trail is not installed");
		const project = shop();
		const queries = [
			[{ command: "ask", query: "--apply tax", full: "True" }, /amount \* 1\.2/],
			[{ command: "callers", query: "applyTax", depth: "all" }, /invoiceTotal/],
			[{ command: "grep", query: "applytax(", fixed: true, ignoreCase: true, in: "src" }, /applyTax\(10\)/],
			[{ command: "map" }, /2 files/],
			[{ command: "check" }, /^(?![\s\S]*--deep)[\s\S]*\bOK\b/],
			[{ command: "ask", query: "zebra quokka" }, /Next, try command "grep"/],
			[{ command: "skeleton", query: "src/invoice.ts" }, /function invoiceTotal/],
		];
		const change = edit(TAX, "export", "export function zeroTax() {}\nexport");
		const pi = await indexed(t, project, { script: [...queries.map(([args]) => trail(args)), read(TAX), change] });
		const before = nodesIn(footers(pi).at(-1));
		await pi.prompt("how is the invoice total computed");
		await pi.settled();
		for (const [index, [, pattern]] of queries.entries()) assert.match(pi.toolResults()[index].text, pattern);
		assert.deepEqual(
			pi.toolResults().filter(({ isError }) => isError),
			[],
		);
		await pi.until(() => nodesIn(footers(pi).at(-1)) === before + 1);

		await pi.prompt("how is the invoice total computed");
		await pi.settled();
		const sent = sentIn(pi.model.requests.at(-1));
		assert.match(sent, /blast radius for tax\.ts[\s\S]*← invoiceTotal/);
		assert.equal(timesIn(sent, "blast radius for tax.ts"), 1);
		assert.equal(sent.match(/^ \d\. invoiceTotal/gm).length, 1);
		assert.deepEqual(
			pi.notices().filter((text) => text.includes("without an answer")),
			[],
		);
		t.diagnostic(footers(pi).at(-1));

		await pi.quit();
		const processes = allPids().map((pid) => procFile(pid, "cmdline"));
		assert.deepEqual(
			processes.filter((line) => line.includes(project.home) || line.includes(`${install.root}/dist`)),
			[],
		);
		assert.deepEqual(
			["graft", ".trail/cache"].filter((folder) => project.exists(`${folder}/.cache/.sync.lock`)),
			[],
		);
	});

	test("its hooks are the ones that its release is known to have", async () => {
		const hooks = await hooksOf(install);
		if (install.version === "0.12.0")
			assert.deepEqual(hooks, ["session-start", "prompt", "post-edit", "tool-savings", "stop"]);
		else if (install.name === "trail") assert.ok(hooks.includes("pre-bash") && hooks.includes("pre-edit"));
		else assert.ok(hooks.includes("stop"));
	});

	test("a restricted mode leaves a stale project as it is", async (t) => {
		const project = shop();
		await (await indexed(t, project)).quit();
		project.write("src/new.ts", "export function later() {}\n");
		const snapshot = () => {
			project.git("add", "--all", "--force");
			return project.git("ls-files", "--stage");
		};
		const before = snapshot();
		const script = [trail({ command: "callers", query: "applyTax" }), trail({ command: "check" }), read(TAX)];
		const options = { env, script, args: ["--tools", "read,trail"], prompt: "how is the invoice total computed" };
		const { toolResults } = await runPi(project, options);
		assert.match(toolResults[1].text, /src\/new\.ts/);
		assert.equal(snapshot(), before);
	});

	const skip = !existsSync(join(install?.root ?? "", "dist/trace/runs.js")) && "this version has no folding";
	test("its folding gives a valid report", { skip }, async (t) => {
		const project = shop();
		const pi = await indexed(t, project, {
			extensions: [belayThatFolds(project, install.version)],
			script: [read(TAX)],
		});
		await pi.prompt();
		await pi.until(() => /1 call, 0 failed · 1 run/.test(footers(pi).at(-1)));
	});
});
