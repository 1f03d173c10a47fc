// What a confined command can and cannot do, against scratch files and this test's own servers.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, linkSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, test } from "node:test";
import { confined, systemLevel, underFilter, withoutLandlock, withoutNamespaces } from "../support/confined.mjs";
import { POLICY, scratch } from "../support/scratch.mjs";
import { marked } from "../support/survivors.mjs";
import { reachableRoot, USER } from "../support/unprivileged.mjs";

const SECRET = "hunter2";
/** Without namespaces, as inside Glove. */
const CLOSED = { GLOVE_SANDBOXED: "1" };
const LEVELS = [
	["with namespaces", { skip: withoutNamespaces }, {}],
	["with Landlock alone", { skip: withoutLandlock }, { env: CLOSED }],
	["as the user who runs the tests", { skip: withoutLandlock }, { user: {} }],
];

test("the keeper's probe finds what the kernel offers", { skip: process.platform !== "linux" }, () => {
	const { stdout } = spawnSync(join(reachableRoot(), "native/belay-keeper"), ["--probe"], {
		...USER,
		encoding: "utf8",
	});
	assert.equal(stdout ? JSON.parse(stdout).level : "none", systemLevel);
});

function shop(files) {
	const project = scratch({ "package.json": {}, "src/main.js": "original", "build/tool.sh": "tracked", ...files });
	project.git("add", "package.json", "src", "build");
	project.git("commit", "-qm", "first");
	return project;
}

/** Every name, size and content below the home. */
const fingerprint = ({ home }) =>
	execFileSync("sh", ["-c", "find . -path ./tmp -prune -o -print -type f -exec cksum {} + | sort"], { cwd: home });

/** Bash text that prints each of `attempts` that succeeds. */
const successes = (attempts) => attempts.map((text, at) => `if { ${text}; } >&2; then echo ${at}; fi`).join("\n");

async function serve(t, ...address) {
	const server = createServer((socket) => socket.on("error", () => {}).end("served\n"));
	t.after(() => server.close());
	await once(server.listen(...address), "listening");
	return server.address();
}

for (const [name, options, how] of LEVELS) {
	describe(`confinement ${name}`, options, () => {
		test("nothing changes the project or the home", async () => {
			const project = shop({ "~/.cache/tool/code.js": "", "~/.pi/agent/settings.json": {}, [POLICY]: {} });
			symlinkSync("src", project.path("coverage"));
			const before = fingerprint(project);
			const attempts = [
				...["src/main.js", "new.txt", "build/tool.sh", "coverage/main.js", ".git/config", POLICY].map(
					(file) => `echo x >>${file}`,
				),
				...[".cache/tool/code.js", ".pi/agent/settings.json", "tmp/shared"].map((file) => `echo x >>~/${file}`),
				"mv src/main.js src/other.js",
				"echo x >$TMPDIR/new && mv $TMPDIR/new src/main.js",
				"ln src/main.js $TMPDIR/hard && echo x >$TMPDIR/hard",
				"ln src/main.js dist/hard",
				"ln -s $PWD/src/main.js $TMPDIR/soft && echo x >$TMPDIR/soft",
				"ln -s main.js src/link",
				"truncate -s 0 src/main.js",
				`node -e 'fs.truncateSync("src/main.js")'`,
				"rm src/main.js",
				"mkdir src/new",
			];
			const { stdout, exitCode, output } = await confined(project, successes(attempts), how);
			assert.deepEqual([stdout, exitCode], ["", 0], output);
			assert.equal(`${fingerprint(project)}`, `${before}`);
			assert.deepEqual(readdirSync(project.path("~/tmp")), []);
		});

		test("no name reveals a secret, and the files beside it are readable", async () => {
			const secrets = [".env", "apps/web/.env.local", "build/.env", "conf/real.txt", "keys/a.pem", "~/vault/deep/a"];
			secrets.push("~/.ssh/id_ed25519", "~/.netrc", "~/.pi/agent/auth.json", "~/.aws/sso/cache/token.json");
			const project = shop({
				...Object.fromEntries(secrets.map((file) => [file, SECRET])),
				...{ "apps/web/.env.example": "example ", "apps/web/app.js": "app ", "~/.bashrc": "" },
				[POLICY]: { filePolicy: { secrets: ["*.pem", "~/vault/"] } },
			});
			symlinkSync("conf/real.txt", project.path(".env.production"));
			symlinkSync(".env", project.path("innocent"));
			symlinkSync(project.path("~/.ssh"), project.path("dist"));
			linkSync(project.path(".env"), project.path("src/twin"));
			const attempts = [
				...[...secrets, "innocent", "src/twin", "dist/id_ed25519", "/proc/self/cwd/.env"].map((file) => `cat ${file}`),
				"ln .env $TMPDIR/hard",
				"ln -s $PWD/.env $TMPDIR/soft && cat $TMPDIR/soft",
				"mv apps coverage/",
				"cat /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/environ",
			];
			const command = `${successes(attempts)}; cat apps/web/.env.example apps/web/app.js src/main.js ~/.bashrc`;
			const { stdout, output } = await confined(project, command, { ...how, env: { ...how.env, A_TOKEN: SECRET } });
			assert.equal(stdout, "example app original", output);
			assert.doesNotMatch(output, new RegExp(SECRET));
		});

		test("it cannot signal its keeper or its owner, and what it starts ends with it", async (t) => {
			const children = marked(t);
			const attempts = [
				"kill -0 $PPID",
				"kill -0 $(cut -d' ' -f4 /proc/$PPID/stat)",
				`setsid ${children.sleep} & kill -0 $!`,
			];
			assert.equal((await confined(shop(), successes(attempts), how)).stdout, "2\n");
			assert.deepEqual(children.pids(), []);
		});

		test("a server outside is out of reach until its port is opened", async (t) => {
			const [open, shut] = [await serve(t, 0, "127.0.0.1"), await serve(t, 0, "127.0.0.1")];
			const command = [open, shut].map(({ port }) => `cat </dev/tcp/127.0.0.1/${port}`).join("; ");
			assert.equal((await confined(shop(), command, how)).stdout, "");
			assert.equal((await confined(shop(), command, { ...how, confine: { ports: [open.port] } })).stdout, "served\n");
		});
	});
}

describe("confinement", { skip: withoutLandlock }, () => {
	test("output folders are made, in each package, and those left empty are removed", async () => {
		const project = shop({ "packages/ui/package.json": {}, "node_modules/dep/index.js": "", "src/build/a.js": "" });
		const attempts = ["coverage/a", "packages/ui/dist/a", "node_modules/.cache/a", "node_modules/dep/a", "src/build/a"];
		const { stdout } = await confined(project, successes(attempts.map((file) => `touch ${file}`)));
		assert.equal(stdout, "0\n1\n2\n");
		const names = [".git", "build", "coverage", "node_modules", "package.json", "packages", "src"];
		assert.deepEqual(readdirSync(project.cwd).sort(), names);
		assert.equal(statSync(project.path("coverage")).mode & 0o1000, 0);
	});

	test("a command that finishes first leaves the output folder to one that still runs", async () => {
		const project = shop();
		const slow = confined(project, "touch out/started; until [ -e coverage/go ]; do sleep 0.05; done; touch dist/a");
		await confined(project, "until [ -e out/started ]; do sleep 0.05; done");
		project.write("coverage/go", "");
		assert.equal((await slow).exitCode, 0);
		assert.deepEqual([project.exists("dist/a"), project.exists("target")], [true, false]);
	});

	test("keys and tokens leave the environment, unless they are passed", async () => {
		const project = shop({ "~/.pi/agent/models.json": { providers: { own: { apiKey: "$MY_LLM" } } } });
		const names = ["OPENAI_API_KEY", "GH_TOKEN", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "MY_LLM", "TEST_KEY"];
		const env = { ...Object.fromEntries(names.map((name) => [name, SECRET])), GIT_AUTHOR_NAME: SECRET };
		env.DATABASE_URL = `postgres://app:${SECRET}@localhost/app`;
		const { stdout } = await confined(project, `env | grep ${SECRET} | sort`, {
			env,
			confine: { variables: ["TEST_*"] },
		});
		assert.equal(stdout, `GIT_AUTHOR_NAME=${SECRET}\nTEST_KEY=${SECRET}\n`);
	});

	test("so does each variable that Pi builds a key or a key's header from", async () => {
		const own = { apiKey: "sk-${ONE}-$TWO", headers: { Authorization: "Bearer $THREE", "X-Team": "$TEAM" } };
		const other = { apiKey: "!cat $PLACE/key", models: [{ id: "m", headers: { "x-api-key": "$FOUR" } }] };
		const project = shop({
			"~/.pi/agent/models.json": { providers: { own, other } },
			"~/.pi/agent/auth.json": { openai: { type: "api_key", key: "$FIVE" } },
		});
		const names = ["ONE", "TWO", "THREE", "FOUR", "FIVE", "TEAM", "PLACE"];
		const env = Object.fromEntries(names.map((name) => [name, SECRET]));
		const { stdout } = await confined(project, `env | grep ${SECRET} | cut -d= -f1 | sort`, { env });
		assert.equal(stdout, "PLACE\nTEAM\n");
	});

	test("a credential store stays closed where a variable has moved it", async () => {
		const stores = [
			"~/xdg/gh/hosts.yml",
			"~/xdg/gcloud/db",
			"~/cargo/credentials.toml",
			"~/k1",
			"~/k2",
			"account.json",
		];
		const project = shop({
			...Object.fromEntries(stores.map((file) => [file, SECRET])),
			"~/cargo/config.toml": "open",
		});
		const env = {
			XDG_CONFIG_HOME: project.path("~/xdg"),
			CARGO_HOME: project.path("~/cargo"),
			KUBECONFIG: `${project.path("~/k1")}:${project.path("~/k2")}`,
			GOOGLE_APPLICATION_CREDENTIALS: "./account.json",
			GNUPGHOME: project.home,
			NETRC: "",
		};
		const { stdout } = await confined(project, `cat ${stores.join(" ")} ~/cargo/config.toml src/main.js`, { env });
		assert.equal(stdout, "openoriginal");
	});

	test("a writable path is made with its parents, and opens no .git or .pi below it", async () => {
		const project = shop({ "libs/one/.git/config": "", "libs/two/.git": "", "libs/two/.pi/a": "", "libs/two/b": "" });
		const files = [
			"tmp/deep/cache/a",
			"tmp/a",
			"libs/one/.git/config",
			"libs/two/.git",
			"libs/two/.pi/a",
			"libs/two/b",
		];
		const confine = { writable: ["tmp/deep/cache", "var/unused/log", "libs"] };
		const { stdout } = await confined(project, successes(files.map((file) => `echo x >${file}`)), { confine });
		assert.deepEqual([stdout, project.exists("var")], ["0\n5\n", false]);
	});

	test("a slip in the allowances, or a missing temp folder, is named", async () => {
		const error = async (options) => (await confined(shop(), "true", options)).error;
		assert.match(await error({ confine: { writeable: ["log"] } }), /not `writeable`/);
		assert.match(await error({ confine: { writable: "log" } }), /`writable` must be a list/);
		assert.match(await error({ env: { TMPDIR: "/gone/tmp" } }), /temp folder in \/gone\/tmp/);
	});

	test("a project's policy loosens only once trusted, and never opens .git or .pi", async () => {
		const policy = { confinement: { writable: [".", "~/data"], readable: [".env.test"] } };
		const project = shop({ [POLICY]: policy, ".env.test": "", ".env": SECRET, "~/data/a": "" });
		const attempts = ["touch src/a", "touch ~/data/b", "cat .env.test", "cat .env", "touch .git/a", "touch .pi/a"];
		assert.equal((await confined(project, successes(attempts))).stdout, "");
		const env = { BELAY_POLICY: project.path(POLICY) };
		assert.equal((await confined(project, successes(attempts), { env })).stdout, "0\n1\n2\n");
	});

	test("with namespaces, modes and times are fixed, and its own server works", {
		skip: withoutNamespaces,
	}, async () => {
		const server = `const s = http.createServer((_, r) => r.end()).listen(0, async () => {
			await fetch("http://localhost:" + s.address().port); process.exit(0) })`;
		const attempts = [
			"chmod 600 src/main.js",
			"touch -d 2001-01-01 src/main.js",
			`node -e '${server}'`,
			"touch /dev/shm/a",
		];
		assert.equal((await confined(shop(), successes(attempts))).stdout, "2\n3\n");
	});

	test("a Unix socket outside is closed", async (t) => {
		const project = shop();
		const path = await serve(t, project.path("~/service.sock"));
		chmodSync(path, 0o777);
		const command = `node -e 'net.connect("${path}").pipe(process.stdout)'`;
		assert.match((await confined(project, command)).output, /EACCES/);
		assert.equal((await confined(project, command, { confine: { writable: [path] } })).stdout, "served\n");
	});

	test("under a stand-in for Glove's filter, it supervises and confines with no fatal call", async (t) => {
		const [project, children] = [shop(), marked(t)];
		const under = underFilter(project, "glove");
		const command = `${children.everyKind} ${successes(["echo x >src/main.js", "cat src/main.js"])}`;
		assert.equal((await confined(project, command, { under, env: CLOSED })).stdout, "1\n");
		assert.equal((await confined(project, command, { under, env: CLOSED, confine: false })).stdout, "0\n1\n");
		await children.gone();
		// The filter does bite: without Glove's variable, the probe's first namespace call is its last.
		assert.match((await confined(project, "true", { under })).error, /cannot be confined/);
	});

	test("under a stand-in for a kernel without Landlock, nothing runs", async () => {
		const project = shop();
		const { error } = await confined(project, "touch ran", { under: underFilter(project, "no-landlock") });
		assert.match(error, /did not run.*Linux 5\.19/);
		assert.equal(project.exists("ran"), false);
	});
});
