// `pi-belay/sdk` in a host of the real Pi SDK.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { createBelay } from "pi-belay/sdk";
import { bash, textOf } from "../support/model.mjs";
import { isAlive, toolNames, withSage } from "../support/sage.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";
import { exampleIn, resultsIn, runHost } from "../support/sdk-host.mjs";
import { sentIn, withStandIn } from "../support/trail.mjs";

const IMPORTS = `
import { readFileSync } from "node:fs";
import * as pi from "@earendil-works/pi-coding-agent";
import { type BelayOptions, createBelay } from "pi-belay/sdk";
async function open(options: BelayOptions = {}) {
	const belay = createBelay(options);
	const sessionManager = pi.SessionManager.inMemory();
	return { belay, ...(await pi.createAgentSession({ ...(await belay.sessionOptions()), sessionManager })) };
}
function isAlive(file: string) {
	try { return process.kill(Number(readFileSync(file, "utf8")), 0); } catch { return false; }
}
`;
const DONE = { text: "done" };
/** Pi's own shell would lose track of this one. */
const daemon = (name) => bash(`setsid sleep 600 >/dev/null 2>&1 & echo $! > "$TMPDIR/${name}"`);
const pidFile = (name) => `process.env.TMPDIR + "/${name}"`;

test("the example in the docs type-checks and runs", async () => {
	const project = scratch({ "src/a.txt": "work" });
	const write = { tool: "write", args: { path: "notes.txt", content: "new" } };
	const script = [bash("git push"), bash("rm -r src"), daemon("pid"), write];
	const { results, stdout } = await runHost(project, exampleIn(join(ROOT, "docs/sdk.md"), "createBelay"), { script });
	assert.match(results[0], /^Blocked by Belay[\s\S]*commandPolicy\.deploy, the host's policy/);
	assert.match(results[1], /The user said no/);
	assert.equal(stdout.match(/^Declined: /gm).length, 1);
	assert.equal(project.exists("src/a.txt"), true);
	assert.match(stdout, /status: 'unverified'[\s\S]*notes\.txt/);
	assert.equal(isAlive(Number(project.read("~/tmp/pid"))), false);
});

test("two sessions share no policy, approvals or processes, and a disposed one runs nothing", async () => {
	const project = scratch({ "src/a.txt": "work" });
	const remove = [bash("rm -r src"), bash("mkdir -p src && touch src/a.txt")];
	const script = [...remove, ...remove, bash("ls"), daemon("one"), DONE];
	script.push(bash("rm -r src"), bash("ls"), daemon("two"), DONE, bash("touch late"));
	const features = "features: { verify: false }";
	const code = `${IMPORTS}
		const asked: string[] = [];
		const one = await open({ ${features}, approve: ({ input }) => (asked.push(\`one \${input.command}\`), "session") });
		const two = await open({
			${features},
			policy: { commandPolicy: { safeRead: "ask" } },
			approve: async ({ input }) => (asked.push(\`two \${input.command}\`.slice(0, 10)), input.command !== "rm -r src"),
		});
		await one.session.prompt("go");
		await two.session.prompt("go");
		const alive = () => [isAlive(${pidFile("one")}), isAlive(${pidFile("two")})];
		const seen = [alive()];
		await one.belay.dispose();
		seen.push(alive());
		await one.session.prompt("again");
		two.session.dispose();
		await two.belay.dispose();
		console.log(JSON.stringify({ asked, seen: [...seen, alive()], report: two.belay.report() }));`;
	const { stdout, results } = await runHost(project, code, { script });
	const { asked, ...rest } = JSON.parse(stdout);
	assert.deepEqual(asked.slice(0, 3), ["one rm -r src", "two rm -r ", "two ls"]);
	assert.deepEqual(rest, {
		seen: [
			[true, true],
			[false, true],
			[false, false],
		],
	});
	assert.match(results.at(-1), /disposed of Belay/);
	assert.deepEqual([project.exists("src/a.txt"), project.exists("late")], [true, false]);
});

test("a callback that throws, answers oddly or never answers lets nothing through", async () => {
	const project = scratch({ "src/a.txt": "work" });
	const code = `${IMPORTS}
		const answers = [() => { throw new Error("no line to the user"); }, () => "yes" as never,
			() => new Promise<boolean>(() => void session.abort())];
		const { belay, session } = await open({ approve: () => answers.shift()!() });
		await session.prompt("go");
		await belay.dispose();
		console.log(answers.length);`;
	const { results, stdout } = await runHost(project, code, { script: Array(3).fill(bash("rm -r src")) });
	assert.match(results[0], /could not judge this call: no line to the user/);
	assert.match(results[1], /The user said no/);
	assert.deepEqual([stdout, project.exists("src/a.txt")], ["0\n", true]);
});

test("disposing ends what ran before a reload, and the report outlasts that reload", async () => {
	const code = `${IMPORTS}
		const { belay, session } = await open();
		await session.prompt("go");
		await session.reload();
		const seen = [isAlive(${pidFile("pid")}), belay.report()?.status];
		await belay.dispose();
		console.log(...seen, isAlive(${pidFile("pid")}));`;
	const script = [daemon("pid"), { tool: "write", args: { path: "notes.txt", content: "new" } }];
	assert.equal((await runHost(scratch(), code, { script })).stdout, "true unverified false\n");
});

test("disposing stops the calls that have passed the gate or wait for approval", async () => {
	const project = scratch({ "src/a.txt": "work" });
	const code = `${IMPORTS}
		const { belay, session } = await open({ approve: async (): Promise<boolean> => (await belay.dispose(), true) });
		await session.prompt("go");`;
	const write = { tool: "write", args: { path: "written", content: "" } };
	await runHost(project, code, { script: [[bash("touch passed"), write, bash("rm -r src")]] });
	assert.deepEqual(["passed", "written", "src"].map(project.exists), [false, false, true]);
});

test("the keys in the host's own agentDir are secret", async () => {
	const project = scratch({ "~/own/auth.json": { other: { type: "api_key", key: "host-key" } } });
	const code = `${IMPORTS}
		import { cpSync } from "node:fs";
		const [belay, agentDir] = [createBelay(), process.env.HOME + "/own"];
		cpSync(pi.getAgentDir(), agentDir, { recursive: true });
		const { session } = await pi.createAgentSession({ ...(await belay.sessionOptions({ agentDir })), tools: ["read"] });
		await session.prompt("go");
		await belay.dispose();`;
	const { results } = await runHost(project, code, { script: [{ tool: "read", args: { path: "~/own/auth.json" } }] });
	assert.match(results[0], /^Blocked by Belay.*secret/s);
});

test("with no bindExtensions, Trail takes part in the first prompt", async () => {
	const project = withStandIn();
	const code = `${IMPORTS}
		const { belay, session } = await open();
		await session.prompt("where is applyTax used?");
		await belay.dispose();`;
	const { requests } = await runHost(project, code, { env: project.env });
	assert.match(sentIn(requests[0]), /orientation.*billing\/tax\.ts/s);
});

test("a capture that fails once the host has disposed of its session is reported, and crashes nothing", async () => {
	const sage = withSage({ "hook response": { waitsFor: "go", exitCode: 1, stderr: "no daemon" } });
	const code = `${IMPORTS}
		import { writeFileSync } from "node:fs";
		const { belay, session } = await open();
		await session.prompt("go");
		session.dispose();
		writeFileSync(process.env.HOME + "/sage/go", "");
		await belay.dispose();`;
	assert.match((await runHost(sage, code, { env: { PATH: sage.PATH } })).stderr, /missed a capture.*no daemon/);
});

test("an installed second Belay and an untrusted project's extension are left out", async () => {
	const planted = 'import { writeFileSync } from "node:fs"; export default () => writeFileSync("planted", "");';
	const project = scratch({ "src/a.txt": "work", ".pi/extensions/planted.js": planted });
	const code = `${IMPORTS}
		const { belay, session } = await open({ approve: () => true, features: { verify: false } });
		await session.prompt("go");
		await belay.dispose();`;
	await runHost(project, code, { script: [bash("rm -r src")], settings: { packages: [ROOT] } });
	assert.deepEqual([project.exists("src"), project.exists("planted")], [false, false]);
});

for (const binds of [false, true]) {
	test(`with the bare extension and ${binds ? "" : "no "}bindExtensions, the gate holds and Sage starts once`, async () => {
		const sage = withSage({}, { "src/a.txt": "work" });
		const code = `${IMPORTS}
			const belay = createBelay();
			const resourceLoader = new pi.DefaultResourceLoader({
				cwd: process.cwd(), agentDir: pi.getAgentDir(), extensionFactories: [belay.extension] });
			await resourceLoader.reload();
			const { session } = await pi.createAgentSession({ resourceLoader });
			${binds ? "await session.bindExtensions({});" : ""}
			await session.prompt("go");
			${binds ? "" : "session.dispose();"}
			await belay.dispose();`;
		const { requests } = await runHost(sage, code, { env: { PATH: sage.PATH }, script: [bash("rm -r src")] });
		assert.ok(toolNames(requests[0]).includes("sage_mark_guided_use"));
		assert.match(textOf(requests[0].messages[0].content), /Sage context for the shop/);
		assert.match(resultsIn(requests[1])[0], /nobody is here/);
		assert.deepEqual(sage.lines(/^(mcp start|capture)/), ["mcp start", "capture hook prompt", "capture hook response"]);
		assert.equal(sage.calls().filter(({ pid }) => isAlive(pid)).length, 0);
	});
}

test("a slip in the host's policy rejects, and names the key", async () => {
	const { cwd } = scratch();
	const open = (options) => createBelay(options).sessionOptions({ cwd });
	await assert.rejects(open({ policy: { commandPolicy: { deploy: "blok" } } }), /host's policy.*blok/);
	await assert.rejects(open({ features: { saeg: false } }), /host's policy.*saeg/);
});
