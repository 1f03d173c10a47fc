// What a release stored opens whole in this one. See promised/README.md.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, test } from "node:test";
import { loadPolicy, readResearchConfig } from "../../native/index.js";
import { doctor } from "../support/cli.mjs";
import { systemPromptOf, toolsOf } from "../support/modes.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { ROOT } from "../support/scratch.mjs";
import { runHost } from "../support/sdk-host.mjs";
import { sentIn, timesIn, untilSent, withStandIn } from "../support/trail.mjs";
import { committed, DONE, read, reportsOf, tracked, write } from "../support/verify.mjs";

/** A scratch home with the files that `release` stored, and Trail's stand-in. */
function restored(release) {
	const project = withStandIn({ files: {}, indexed: false });
	const folder = join(ROOT, "__test__/promised", release, "stored");
	for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true }).filter((it) => it.isFile())) {
		const file = join(entry.parentPath, entry.name);
		project.write(`~/${relative(folder, file)}`, readFileSync(file, "utf8").replaceAll("/srv", project.home));
	}
	project.index();
	return project;
}

const leavesOf = (value, key = "") =>
	Object(value) === value && !Array.isArray(value)
		? Object.entries(value).flatMap(([name, inner]) => leavesOf(inner, key ? `${key}.${name}` : name))
		: [[key, value]];

describe("the files of 0.1.0", () => {
	test("policies, consent, modes and research.json open with no fault", async () => {
		const report = await doctor(restored("0.1.0"), { env: { PATH: "" } });
		assert.deepEqual(["policy", "consent", "modes", "research"].map(report.codes), [
			["ok global", "ok project", "ok profiles"],
			["ok trusted"],
			["ok listed"],
			[],
		]);
		assert.match(report.on("modes")[0].message, /audit, docs/);
	});

	test("each setting, rule and approval still holds. No command is run", async () => {
		const project = restored("0.1.0");
		const policy = await loadPolicy({ cwd: project.cwd, home: project.home });
		const settings = new Map((await policy.describe()).settings.map(({ key, value }) => [key, value]));
		const { version, name, scope, rules, ...stored } = JSON.parse(project.read("~/.pi/minimax-policy.json"));
		for (const [key, value] of leavesOf(stored)) assert.deepEqual(settings.get(key), value, key);
		const expected = {
			"git push --force": "block",
			"yarn add zod": "block",
			"git stash drop": "block",
			"cat .env": "ask",
			"git push origin other": "ask",
			"psql -h db -c 'DELETE FROM users'": "ask",
			"git push origin main": "allow",
			"rm -r scratch": "allow",
			"psql -h db -c 'DELETE FROM carts'": "allow",
			"KUBECONFIG=a kubectl apply -f k8s": "allow",
		};
		project.write("scratch/a", "");
		for (const [command, action] of Object.entries(expected)) {
			assert.equal((await policy.rule({ tool: "bash", command })).verdict.action, action, command);
		}
		const research = await readResearchConfig(project.path("~/.pi/agent"));
		const access = (host) => research.judge({ scheme: "https", host, hasCredentials: false }, []).action;
		assert.deepEqual(
			[research.apiKey, research.endpoint, access("example.com"), access("example.org")],
			["KEY", "https://search.example.com/", "allow", "ask"],
		);
	});

	test("a session resumes with its mode, its plan, its ledger and what Trail has shown", async (t) => {
		const project = restored("0.1.0");
		const undo = write("cart.ts", "export function cart() { invoice(); }\n");
		const script = [DONE, DONE, read("invoice.ts"), read("tax.ts"), read("cart.ts"), undo];
		script.push(untilSent(script, /blast radius for invoice/));
		const pi = await rpcPi(t, project, {
			env: project.env,
			script,
			args: ["--session", project.path("~/session.jsonl")],
		});
		const turn = async (...prompts) => {
			for (const prompt of prompts) await pi.prompt(prompt);
			await pi.settled();
			return pi.model.requests.at(-1);
		};
		const status = async () => {
			await pi.prompt("/verify status");
			return reportsOf(pi.events()).at(-1).unverified;
		};

		const inDocs = await turn("go");
		assert.deepEqual(toolsOf(inDocs), ["find", "grep", "ls", "read", "trail"]);
		assert.match(systemPromptOf(inDocs), /Explain the code\. Cite files and lines\./);
		assert.deepEqual(await status(), ["cart.ts", "total.ts"]);
		const inAudit = await turn("/mode audit", "go");
		assert.deepEqual([toolsOf(inAudit), systemPromptOf(inAudit).includes("Look for faults.")], [["read"], true]);

		const sent = sentIn(await turn("/mode build", "go"));
		assert.ok(sent.includes(`The plan is saved in ${project.path(".pi/plans/add-a-discount.md")}`));
		const shown = ["orientation", "blast radius for tax.ts", "blast radius for invoice.ts"];
		assert.deepEqual(
			shown.map((text) => timesIn(sent, `[trail] ${text}`)),
			[1, 1, 1],
		);
		// The stored fingerprint of the file's first content shows that its change is undone.
		assert.deepEqual(await status(), ["total.ts"]);
		assert.deepEqual(
			pi.notices().filter((notice) => /cannot be read|broken|unknown/i.test(notice)),
			[],
		);
	});

	test("an SDK host gets the stored report", async () => {
		const project = restored("0.1.0");
		const entries = project
			.read("~/session.jsonl")
			.trim()
			.split("\n")
			.map((line) => JSON.parse(line));
		const code = `
			import { createAgentSession, SessionManager } from "@earendil-works/pi-coding-agent";
			import { createBelay } from "pi-belay/sdk";
			const belay = createBelay();
			const sessionManager = SessionManager.open(process.env.HOME + "/session.jsonl");
			const { session } = await createAgentSession({ ...(await belay.sessionOptions()), sessionManager });
			await session.bindExtensions({});
			console.log(JSON.stringify(belay.report()));
			await belay.dispose();`;
		const { data } = entries.findLast(({ customType }) => customType === "belay-report");
		assert.deepEqual(JSON.parse((await runHost(project, code)).stdout), data);
	});
});

test("a ledger of 0.2.0 still tells of its weakened tests", async () => {
	const project = committed({ "Cargo.toml": "", "tests/sum.rs": "" });
	const { tracker } = await tracked(project, ".", { isStrict: true });
	const events = readFileSync(join(ROOT, "__test__/promised/0.2.0/ledger.json"), "utf8");
	assert.equal(await tracker.restore(JSON.parse(events.replaceAll("/srv", project.home))), 0);
	const path = project.path("tests/sum.rs");
	assert.deepEqual((await tracker.account()).weakened, [
		{ path, how: "removed", test: "adds", hadFailed: true },
		{ path, how: "skipped", test: "zero", hadFailed: false },
	]);
});
