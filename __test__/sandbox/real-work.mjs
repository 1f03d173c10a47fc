// Real tools in the sandbox, as an ordinary user with every kind of credential, at each level and with no setting.
// It downloads small packages, so `.ci/sandbox` runs it and `npm test` does not.
import assert from "node:assert/strict";

import { describe, test } from "node:test";
import { CHROMIUM } from "../../dist/extension/host/refusals.js";
import { confined, LEVELS, OUTSIDE_TEMP } from "../support/confined.mjs";
import { scratch } from "../support/scratch.mjs";
import { reachableRust } from "../support/unprivileged.mjs";

const CREDENTIALS = {
	"~/.ssh/id_ed25519": "key",
	"~/.netrc": "machine example.com login me password secret\n",
	"~/.npmrc": "fund=false\n//npm.example.com/:_authToken=secret\n",
	"~/.cargo/credentials.toml": '[registry]\ntoken = "secret"\n',
	"~/.config/gh/hosts.yml": "",
	"~/.gitconfig": "[user]\nname = test\nemail = test@example.com\n",
};
const NODE = { "package.json": { dependencies: { "is-number": "7.0.0" } } };
const USES_IT = `node -p 'require("is-number")(1) && "works"'`;
const SOCKET_TEST = `import multiprocessing, os, pty, socket
def test_socket(tmp_path):
    server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    server.bind(str(tmp_path / "s")); server.listen(); client.connect(str(tmp_path / "s"))
def test_pool_and_terminal():
    with multiprocessing.Pool(1) as pool: assert pool.map(abs, [-1]) == [1]
    assert os.isatty(pty.openpty()[1])
`;
const SERVER = `http.createServer((_, r) => r.end("works")).listen(0, function () { fs.writeFileSync("port", "" + this.address().port) })`;

/** Each with its files, its commands, and what to do outside first. The last command prints `works`. */
const WORK = {
	"npm install": [NODE, `npm install && npm ci && ${USES_IT}`],
	"pnpm install": [NODE, `pnpm install && ${USES_IT} && [ ! -e .pnpm-store ]`],
	"pnpm, after the user's own install": [NODE, `pnpm add is-odd@3.0.1 && ${USES_IT}`, "pnpm install"],
	"cargo build": [
		{
			"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\nitoa = "1"\n',
			"src/main.rs": 'fn main() { itoa::Buffer::new().format(1); println!("works") }',
		},
		"cargo build && target/debug/shop",
	],
	uv: [
		{ "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\n' },
		`uv add six && uv run python -c 'import six; print("works")'`,
	],
	uvx: [{}, "uvx pyflakes --version && echo works"],
	"nyc 14, which keeps a folder in the home": [
		{ "package.json": { devDependencies: { nyc: "14.1.1" } } },
		"npm install --loglevel=error && npx nyc --silent node -p '\"works\"'",
	],
	"pip in a venv, and pytest with its own socket": [
		{ "test_shop.py": SOCKET_TEST },
		"python3 -m venv .venv && .venv/bin/pip install pytest && .venv/bin/pytest && echo works",
	],
	"go build": [
		{ "go.mod": "module shop\n\ngo 1.20\n", "main.go": 'package main\n\nfunc main() { print("works\\n") }\n' },
		"go build && ./shop 2>&1",
	],
	"commit, stash, rebase and gc": [
		{ a: "1" },
		`git add -A && git commit -m one && git switch -c topic && echo 2 >a && git stash && git stash pop &&
		git commit -am two && git switch main && mkdir d && echo >d/b && git add -A && git commit -m three &&
		git mv d/b c && git commit -m four && git rebase main topic && git gc && echo works`,
	],
	"a dev server": [
		{},
		`node -e '${SERVER}' & until [ -s port ]; do sleep 0.1; done; curl -sS --noproxy '*' localhost:$(cat port); kill $!`,
	],
};

const inherited = Object.entries(process.env).filter(([name]) => /CERT|_CA_|_PROXY$|REGISTRY$|INDEX/i.test(name));
const PATH = [reachableRust(), process.env.SANDBOX_TOOLS, "/usr/bin:/bin"].join(":");

for (const [limit, skip] of LEVELS) {
	describe(`at ${limit}`, { skip, concurrency: 2 }, () => {
		const env = {
			...Object.fromEntries(inherited),
			PATH,
			BELAY_SANDBOX_LEVEL: limit,
			UV_SYSTEM_CERTS: "1",
			TMPDIR: "",
		};
		const inside = (project, command) => confined(project, command, { confine: false, sandbox: true, env });
		const outside = async (project, command) => {
			const { exitCode, output } = await confined(project, command, { confine: false, env });
			assert.equal(exitCode, 0, output);
		};
		const works = ({ exitCode, stdout, output, protectedChanges }) => {
			assert.equal(exitCode, 0, output);
			assert.match(stdout, /works\n?$/);
			assert.doesNotMatch(output, /denied|read-only|not permitted|busy|hardlink|EXDEV/i);
			assert.equal(protectedChanges, undefined);
		};

		for (const [name, [files, command, first]] of Object.entries(WORK)) {
			test(name, async () => {
				const project = scratch({ ...CREDENTIALS, ...files }, OUTSIDE_TEMP);
				if (first) await outside(project, first);
				works(await inside(project, command));
			});
		}

		test("a commit in a linked worktree, and in a submodule", async () => {
			const project = scratch({ ...CREDENTIALS, a: "" }, OUTSIDE_TEMP);
			const addModule = "git clone . ../lib && git -c protocol.file.allow=always submodule add ../lib libs/lib";
			await outside(project, `git add -A && git commit -m one && git worktree add ../linked && ${addModule}`);
			const commit = "echo >>a && git add -A && git commit -m more && echo works";
			for (const folder of ["~/linked", "libs/lib"])
				works(await inside({ ...project, cwd: project.path(folder) }, commit));
			works(await inside(project, `(cd libs/lib && ${commit}) && git mv a libs/a && ${commit}`));
		});

		test("headless Chromium, as the notice says to start it", async () => {
			const project = scratch(
				{ ...CREDENTIALS, "page.html": "<script>document.write('wor' + 'ks')</script>" },
				OUTSIDE_TEMP,
			);
			const quiet =
				"--disable-gpu --no-first-run --disable-background-networking --disable-component-update --disable-sync";
			const start = `chromium --headless ${quiet} --host-resolver-rules='MAP * ~NOTFOUND' --dump-dom page.html`;
			const plain = await inside(project, start);
			if (!plain.stdout.includes("works")) assert.match(plain.output, CHROMIUM);
			const advised = await inside(project, `${start} --no-sandbox`);
			assert.match(advised.stdout, /works/, advised.output);
		});
	});
}
