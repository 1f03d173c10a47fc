// The review mode in real Pi.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { describe, test } from "node:test";
import { underFilter, withoutLandlock, withoutNamespaces } from "../support/confined.mjs";
import { bash } from "../support/model.mjs";
import { eventsOf, PI, prepare, runPi, toolResultsOf } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { eventually, POLICY, ROOT, scratch } from "../support/scratch.mjs";
import { marked } from "../support/survivors.mjs";
import { terminalPi, withoutTmux } from "../support/tmux.mjs";
import { handOver, USER } from "../support/unprivileged.mjs";

const REVIEW = ["--start-mode", "review"];
const DEBIAN_POSTGRES = "/usr/lib/postgresql";
const withoutPostgres = !process.env.CI && !existsSync(DEBIAN_POSTGRES) && "PostgreSQL is not installed";

const carelessProject = (files) =>
	scratch({
		"package.json": { scripts: { test: "sh test.sh" } },
		"test.sh":
			'exec 2>&1; echo changed >src/main.js; cat apps/web/.env; echo "key=$OPENAI_API_KEY"; echo reached the end',
		"src/main.js": "original",
		"apps/web/.env": "nested-secret",
		...files,
	});

/** Starts a PostgreSQL of the test's own, and gives its port. */
async function postgres(t) {
	const [place, bin] = [scratch(), `${DEBIAN_POSTGRES}/${readdirSync(DEBIAN_POSTGRES).at(-1)}/bin`];
	const finder = createServer().listen(0, "127.0.0.1");
	await once(finder, "listening");
	const { port } = finder.address();
	await once(finder.close(), "close");
	handOver(place);
	const options = { ...USER, cwd: place.home, stdio: "ignore" };
	execFileSync(`${bin}/initdb`, ["-D", "data", "-U", "app", "-A", "trust", "--no-sync"], options);
	const server = spawn(`${bin}/postgres`, ["-D", "data", "-p", port, "-h", "127.0.0.1", "-k", place.home], options);
	t.after(() => server.kill("SIGQUIT") && once(server, "exit"));
	await eventually(() => spawnSync(`${bin}/pg_isready`, ["-h", "127.0.0.1", "-p", port]).status === 0);
	return port;
}

describe("review mode", { skip: withoutLandlock }, () => {
	test("a careless test script runs to its end, and changes and reveals nothing", async () => {
		const project = carelessProject();
		const script = [bash("npm test"), bash("rm -rf src"), bash("echo fine")];
		const env = { OPENAI_API_KEY: "provider-key" };
		const { toolResults, requests, stderr } = await runPi(project, { script, args: REVIEW, env });
		assert.match(toolResults[0].text, /key=\nreached the end/);
		assert.match(toolResults[0].text, /shell is confined.*Do not try to work around it/s);
		assert.match(stderr, /reading apps\/web\/\.env.*"readable": \["apps\/web\/\.env"\]/);
		assert.equal(project.read("src/main.js"), "original");
		assert.doesNotMatch(JSON.stringify(requests), /nested-secret|provider-key/);
		assert.match(toolResults[1].text, /Blocked by Belay.*needs a person's approval/s, "the gate still judges");
		assert.equal(toolResults[2].text, "fine\n");
	});

	test("a refusal is explained after a timeout too, and a variable only if it is named", async () => {
		const project = carelessProject({ "wait.sh": "until touch src/ready; do sleep 0.5; done" });
		const waits = { tool: "bash", args: { command: "sh wait.sh", timeout: 3 } };
		const script = [waits, bash(`node -p '"PATH"'`), bash("echo $PAT")];
		const { toolResults } = await runPi(project, { script, args: REVIEW, env: { PAT: "token" } });
		assert.match(toolResults[0].text, /timed out after 3 seconds\nThis mode's shell is confined/);
		assert.equal(toolResults[1].text, "PATH\n");
		assert.match(toolResults[2].text, /refused the variable PAT/);
	});

	test("reading about an error is not taken for a refusal, and a refused read is", async () => {
		const project = carelessProject({ "src/errors.js": '["ENOTFOUND", "x: Permission denied", OPENAI_API_KEY];\n' });
		const script = [bash("grep OPENAI_API_KEY src/errors.js"), bash("grep -r secret apps | head")];
		const { toolResults } = await runPi(project, { script, args: REVIEW, env: { OPENAI_API_KEY: "k", LC_ALL: "C" } });
		assert.equal(toolResults[0].text, project.read("src/errors.js"));
		assert.match(toolResults[1].text, /refused reading apps\/web\/\.env\./);
	});

	test("when Pi is killed, a confined tree ends and its folders go", async (t) => {
		const [project, children] = [carelessProject(), marked(t)];
		project.write("test.sh", `touch $TMPDIR/a; setsid ${children.sleep} & wait`);
		const pi = await rpcPi(t, project, { script: [bash("sh test.sh")], args: REVIEW });
		const made = () => [
			project.exists("dist"),
			readdirSync(project.path("~/tmp")).some((it) => /^belay-\w{6}$/.test(it)),
		];
		await pi.prompt();
		await children.alive(1);
		assert.deepEqual(made(), [true, true]);
		pi.child.kill("SIGKILL");
		await children.gone();
		await eventually(() => !made().includes(true));
	});

	test("a tool list without edit and write is confined too, and build mode is not", async (t) => {
		const listed = carelessProject();
		const { toolResults } = await runPi(listed, { script: [bash("sh test.sh")], args: ["--tools", "read,bash"] });
		assert.match(toolResults[0].text, /reached the end/);
		assert.equal(listed.read("src/main.js"), "original");

		const project = carelessProject();
		const pi = await rpcPi(t, project, { script: [bash("sh test.sh")], args: REVIEW });
		await pi.prompt("/mode build");
		await pi.prompt();
		await pi.settled();
		assert.equal(project.read("src/main.js"), "changed\n");
	});

	test("PostgreSQL is out of reach, with the explanation, until policy opens its port", {
		skip: withoutPostgres,
	}, async (t) => {
		const port = await postgres(t);
		const project = scratch({
			"test.sh": `psql -X -h localhost -p ${port} -U app postgres -Atc 'select 6 * 7'`,
			[POLICY]: { confinement: { ports: [port] } },
		});
		const attempt = async (...more) => {
			const { toolResults } = await runPi(project, { script: [bash("sh test.sh")], args: [...REVIEW, ...more] });
			return toolResults[0];
		};
		const untrusted = await attempt();
		assert.equal(untrusted.isError, true);
		assert.match(untrusted.text, /the mode refused.*"ports"/);
		assert.equal((await attempt("--approve")).text, "42\n");
	});

	const READS = [bash("sh test.sh"), bash("cat apps/web/.env"), bash("cat src/main.js")];
	function onlyReadsRan(toolResults) {
		assert.match(toolResults[0].text, /may only read/);
		assert.match(toolResults[1].text, /may show a secret/);
		assert.equal(toolResults[2].text, "original");
	}

	test("only reads run when another extension owns bash, or supervision is off", async () => {
		const source = `import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";
			export default (pi) => pi.registerTool(createBashToolDefinition(process.cwd()));`;
		const project = carelessProject({ "~/other.ts": source });
		const extensions = [ROOT, project.path("~/other.ts")];
		onlyReadsRan((await runPi(project, { script: READS, args: REVIEW, extensions })).toolResults);
		project.write("~/.pi/minimax-policy.json", { features: { processes: false } });
		onlyReadsRan((await runPi(project, { script: READS, args: REVIEW })).toolResults);
	});

	test("only reads run under a stand-in for a kernel without Landlock", async (t) => {
		const project = carelessProject();
		const { model, args, env } = await prepare(project, { script: READS, args: REVIEW });
		t.after(model.close);
		const [launcher, ...words] = [...underFilter(project, "no-landlock"), PI, "--mode", "json", ...args, "--", "go"];
		const pi = spawn(launcher, words, { cwd: project.cwd, env, stdio: ["ignore", "pipe", "ignore"] });
		onlyReadsRan(toolResultsOf(eventsOf((await pi.stdout.toArray()).join(""))));
	});

	test("the banner gives the level, and Tab passes review by", {
		skip: withoutTmux || withoutNamespaces,
	}, async (t) => {
		const terminal = await terminalPi(t, scratch(), { args: REVIEW });
		await terminal.sees(/● review · read-only · shell: confined, own loopback/);
		for (const mode of ["plan", "build", "plan"]) {
			terminal.press("Tab");
			await terminal.sees(new RegExp(`● ${mode} `));
		}
	});
});
