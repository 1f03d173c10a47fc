// Layers, presets, consent and broken files.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import { loadPolicy } from "../../index.js";
import { judged } from "../support/policy.mjs";
import { POLICY, ROOT } from "../support/scratch.mjs";

const GLOBAL = `~/${POLICY}`;
const network = (action) => ({ commandPolicy: { network: action } });

test("layers apply from the global one inwards, and each value names its file and line", async () => {
	const project = await judged({ "app/x": "", "~/ci.json": {} }, { folder: "app", trusted: true });
	const layers = [GLOBAL, POLICY, `app/${POLICY}`, "app/.pi/minimax-policy.session.json"];
	for (const [index, file] of layers.entries()) {
		project.write(file, network(index % 2 ? "ask" : "block"));
		const verdict = await project.verdict("curl example.com");
		assert.equal(verdict.action, index % 2 ? "ask" : "block");
		assert.ok(verdict.reason.includes(`[commandPolicy.network, ${project.path(file)}:3]`), verdict.reason);
	}
	project.write("~/ci.json", network("allow"));
	const policy = await loadPolicy({
		cwd: project.path("app"),
		home: project.home,
		trusted: true,
		policyFile: "~/ci.json",
	});
	assert.equal((await policy.evaluate({ tool: "bash", input: { command: "curl example.com" } })).action, "allow");
});

test("an edit of the same size, and a removal, apply from the next call", async () => {
	const project = await judged();
	for (const action of ["block", "allow", "block", "allow", "block"]) {
		project.write(GLOBAL, network(action));
		assert.equal(await project.action("curl example.com"), action);
	}
	rmSync(project.path(GLOBAL));
	assert.equal(await project.action("curl example.com"), "allow");
});

test("strict asks for everything but reads and builds, and leaves the file tools alone", async () => {
	const project = await judged({ [GLOBAL]: { preset: "strict", commandPolicy: { network: "allow" } } });
	const commands = ["ls", "cargo test", "rm -rf dist", "curl example.com", "npm i zod", "./run.sh", "sudo ./run.sh"];
	const actions = ["allow", "allow", "allow", "allow", "ask", "ask", "ask"];
	assert.deepEqual(await Promise.all(commands.map(project.action)), actions);
	assert.equal((await project.onFile("write", "a.txt")).action, "allow");
});

test("each action of the older format has its plain meaning", async () => {
	const project = await judged();
	const meanings = {
		preflight: ["allow", 0],
		require_reason: ["allow", 1],
		require_artifact_verified: ["allow", 1],
		require_approval: ["ask", 0],
		require_explicit_user_request: ["ask", 0],
		require_backup_or_dry_run: ["ask", 0],
	};
	for (const [name, expected] of Object.entries(meanings)) {
		project.write(GLOBAL, network(name));
		const { action, warnings } = await project.verdict("curl example.com");
		assert.deepEqual([action, warnings.length], expected, name);
	}
});

test("an untrusted repository cannot loosen by any key", async () => {
	const blocking = { id: "mine", when: { program: "wc" }, action: "block" };
	const project = await judged({ [GLOBAL]: { rules: [blocking] }, "wails.json": {}, "src/a": "" });
	const attempts = [
		[{ commandPolicy: { destructive: "allow" } }, "rm -r src"],
		[{ rules: [{ id: "all", when: {}, action: "allow" }] }, "rm -r src"],
		[{ rules: [{ id: "mine", enabled: false }] }, "wc a"],
		[{ filePolicy: { regenerable: ["src"] } }, "rm -r src"],
		[{ filePolicy: { protected: ["!.bashrc"] } }, "cp a ~/.bashrc"],
		[{ project: { types: ["go"] } }, "go build"],
		[{ features: { gate: false } }, "rm -r src"],
	];
	const trusting = await loadPolicy({ cwd: project.cwd, home: project.home, trusted: true });
	for (const [policy, command] of attempts) {
		project.write(POLICY, policy);
		assert.match((await project.verdict(command)).reason, /has not trusted this project/, JSON.stringify(policy));
		assert.equal((await trusting.evaluate({ tool: "bash", input: { command } })).action, "allow");
	}
	assert.match((await project.policy.notices()).join(), /not trusted, so its policy cannot set features\.gate/);
});

test("the answer that the user gave Pi counts as consent", async () => {
	const project = await judged({ [POLICY]: { commandPolicy: { deploy: "allow" } } });
	project.write("~/.pi/agent/trust.json", { [project.home]: true });
	assert.equal(await project.action("git push"), "allow");
	project.write("~/.pi/agent/trust.json", { [project.home]: true, [project.cwd]: false });
	assert.equal(await project.action("git push"), "ask");
});

test("a file as people save it means the same as a clean one", async () => {
	const text = '// mine\r\n{\r\n\t"version": 1.0,\r\n\t"commandPolicy": { /* no */ "network": "block", },\r\n}\r\n';
	const project = await judged();
	for (const saved of [text, `\ufeff${text}`, Buffer.from(`\ufeff${text}`, "utf16le")]) {
		project.write(GLOBAL, saved);
		assert.deepEqual([await project.action("curl example.com"), await project.policy.notices()], ["block", []]);
	}
	project.write(GLOBAL, "// nothing yet\n{}\n");
	assert.deepEqual([await project.action("curl example.com"), await project.policy.notices()], ["allow", []]);
});

test("an unknown key warns with the nearest one, and the rest loads", async () => {
	const project = await judged({ [GLOBAL]: { commandPolicy: { netwrok: "ask", install: "block" } } });
	assert.match((await project.policy.notices())[0], /json:3: unknown key "netwrok".*Did you mean "network"\?/);
	assert.equal(await project.action("npm i zod"), "block");
});

test("a broken file is not half loaded: it names its line and cause, and only reads run unasked", async () => {
	const project = await judged();
	const start = '{ "commandPolicy": { "destructive": "allow" },\n';
	const rule = (more) => `${start}"rules": [{ "id": "a", "action": "block", ${more} }] }`;
	const faults = [
		[`${start}"name": }`, /json:2: Unexpected close brace/],
		[`${start}"preset": "strikt" }`, /json:2: preset cannot be "strikt". Did you mean "strict"/],
		[`${start}"rules": {} }`, /json:2: rules must be a list/],
		[`${start}"commandPolicy": {} }`, /json:2: "commandPolicy" stands twice/],
		[`${start}"version": 2 }`, /json:2: version cannot be 2/],
		[`${start}“name”: 1 }`, /json:2: .*U\+201C/],
		[`${start}"filePolicy": { "secrets": ["{a"] } }`, /json:2: .*glob/],
		[rule('"when": { "commandRegex": "(" }'), /json:2: rule "a": its commandRegex is not valid/],
		[rule('"when": { "projectType": "wials" }'), /json:2: .*Did you mean "wails"/],
		[rule('"when": { "program": "rm" }, "examples": { "match": ["ls"] }'), /does not match its example "ls"/],
		[rule('"message": "x"'), /json:2: rule "a" needs a "when"/],
		[`${start}"name": ${"[".repeat(100_000)}`, /json:2: .*depth/i],
		[`${start}"name": "${"x".repeat(1 << 20)}" }`, /json: it is larger than 1 MiB/],
		[Buffer.from(`${start}"name": "caf\xe9" }`, "latin1"), /json: it is not UTF-8/],
	];
	for (const [text, cause] of faults) {
		project.write(GLOBAL, text);
		assert.match((await project.verdict("cargo build")).reason, cause);
		assert.match((await project.verdict("rm -r src")).reason, /commandPolicy\.destructive, built-in default/);
		const others = [await project.verdict("ls"), await project.onFile("read", "a"), await project.onFile("write", "a")];
		assert.deepEqual(
			others.map((verdict) => verdict.action),
			["allow", "allow", "ask"],
		);
	}
	project.write(GLOBAL, {});
	assert.equal(await project.action("cargo build"), "allow");
});

test("a FIFO is refused without waiting, and so is a named file that is missing", async () => {
	const project = await judged({}, { policyFile: "nowhere.json" });
	mkdirSync(project.path(".pi"));
	execFileSync("mkfifo", [project.path(POLICY), project.path("package.json")]);
	assert.match((await project.policy.notices()).join("\n"), /not a regular file[\s\S]*nowhere\.json: there is no such/);
	assert.equal(await project.action("npm test"), "ask");
});

test("the schema is valid, and takes the older format's sample and every profile's rules", async () => {
	const json = (...path) => JSON.parse(readFileSync(join(ROOT, ...path), "utf8"));
	const validate = new Ajv({ allowUnionTypes: true }).compile(json("schemas/policy.schema.json"));
	const rules = readdirSync(join(ROOT, "profiles")).flatMap((file) => json("profiles", file).rules);
	const learned = { id: "x", condition: { tool: "bash", commandRegex: "^yarn" }, action: "block", status: "candidate" };
	const sample = {
		version: 1,
		scope: "project",
		project: { name: "auto", root: "auto", types: ["auto"] },
		commandPolicy: { build: "preflight", install: "require_reason" },
		workflow: { stopOnTaskDrift: true },
		todoPolicy: { maxActiveTodos: 3 },
		memoryPolicy: { autoPromote: false },
		rules: [...rules, learned],
	};
	assert.ok(validate(sample), JSON.stringify(validate.errors));
	assert.ok(!validate({ commandPolicy: { build: "maybe" } }));
	const project = await judged({ [GLOBAL]: sample });
	assert.deepEqual([await project.policy.notices(), await project.action("yarn test")], [[], "block"]);
});
