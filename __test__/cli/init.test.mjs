import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { test } from "node:test";
import { loadPolicy } from "../../index.js";
import { belay } from "../support/cli.mjs";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { POLICY, scratch } from "../support/scratch.mjs";

const NODE = { "package.json": { scripts: { test: "node --test" } }, "pnpm-lock.yaml": "", ".husky/pre-commit": "" };
const edit = (path) => ({ tool: "edit", input: { path } });
const run = (command) => ({ tool: "bash", input: { command } });

/** Each project's files, the checks that `init` should suggest, and what should become of some calls. */
const PROJECTS = {
	node: {
		files: NODE,
		checks: ["pnpm test"],
		block: [run("npm install zod"), run("sudo yarn add zod"), edit("pnpm-lock.yaml")],
		ask: [run("git commit --no-verify -m a")],
		allow: ["pnpm add zod", "npm test", "npm i -g pnpm", "git add pnpm-lock.yaml", "git commit -m '-n'"].map(run),
	},
	rust: {
		files: { "Cargo.toml": "", "Cargo.lock": "", "migrations/1.sql": "", "target/a/package-lock.json": "" },
		checks: ["cargo build", "cargo test", "cargo clippy"],
		block: [edit("Cargo.lock"), run("sed -i s/1/2/ Cargo.lock")],
		warn: [edit("migrations/1.sql")],
		allow: [
			edit("Cargo.toml"),
			run("cargo add serde"),
			run("pnpm install"),
			{ ...edit("migrations/2.sql"), tool: "write" },
		],
	},
	python: {
		files: { "pyproject.toml": "[tool.ruff]\n", "uv.lock": "", "tests/test_a.py": "" },
		checks: ["uv run pytest", "uv run ruff check"],
		block: [edit("uv.lock")],
		warn: [run("pip install requests")],
		allow: [run("uv add requests"), run("uv pip install -e ."), run("git commit -nm a")],
	},
	"go, with a web folder": {
		files: { "go.mod": "", "go.sum": "", "web/package.json": NODE["package.json"], "web/yarn.lock": "" },
		checks: ["go build ./...", "go test ./...", "go vet ./...", "cd web && yarn test"],
		block: [edit("go.sum"), edit("web/yarn.lock"), run("cd web && npm ci")],
		allow: [run("go mod tidy"), run("cd web && yarn install")],
	},
	"two package managers": {
		files: { ...NODE, "app/package-lock.json": "" },
		checks: ["pnpm test"],
		allow: [run("cd app && npm install"), run("pnpm install")],
	},
	empty: { files: {}, checks: ["./test.sh"], allow: [run("npm install")] },
};

for (const [name, { files, checks, ...outcomes }] of Object.entries(PROJECTS)) {
	test(`${name}: the policy holds without consent, and so it loads with every suggestion taken`, async () => {
		// `uv run` is suggested only where a uv is found.
		const project = scratch({ ...files, "~/bin/uv": "" });
		assert.equal((await belay(project, ["init"], { env: { PATH: project.path("~/bin") } })).status, 0);
		const policy = await loadPolicy({ cwd: project.cwd, home: project.home });
		assert.deepEqual(await policy.notices(), []);
		for (const [expected, calls] of Object.entries(outcomes)) {
			for (const call of calls) {
				const { action, warnings } = await policy.evaluate(call);
				assert.equal(warnings.length > 0 ? "warn" : action, expected, JSON.stringify(call));
			}
		}
		const text = project.read(POLICY);
		assert.deepEqual(JSON.parse(/"validationCommands": (.*),$/m.exec(text)[1]), checks);
		project.write(POLICY, text.replace(/\/\/ (?=["{])/g, ""));
		const trusted = await loadPolicy({ cwd: project.cwd, home: project.home, trusted: true });
		assert.deepEqual(await trusted.notices(), []);
		const push = async (by) => (await by.evaluate(run("git push origin fix/a"))).action;
		assert.deepEqual([await push(trusted), await push(policy)], ["allow", "ask"]);
	});
}

test("in real Pi it holds at once, with no notice, and gives no consent", async () => {
	const project = scratch({
		...NODE,
		"biome.json": {},
		"deploy/server.key": "k",
		"tests/a.key": "",
		"secrets.example.json": "",
	});
	const { stdout } = await belay(project, ["init"]);
	assert.match(stdout, /^ +Secrets +deploy\/server\.key$/m);
	assert.match(stdout, /biome\.json ignore \.pi/);
	assert.equal(project.exists("~/.pi"), false);
	const lock = { tool: "write", args: { path: "pnpm-lock.yaml", content: "a" } };
	const open = await runPi(project, { script: [bash("ls"), lock] });
	assert.match(open.toolResults[1].text, /generated-lock-files/);
	assert.doesNotMatch(open.stderr, /trust/);
	const script = [{ tool: "read", args: { path: "deploy/server.key" } }];
	const planning = await runPi(project, { script, args: ["--start-mode", "plan"] });
	assert.match(planning.toolResults[0].text, /secret/);
});

test("it never overwrites, even through a link, and --print writes nothing", async () => {
	const project = scratch({ ...NODE, [POLICY]: "mine", "linked/.pi/a": "", "file/.pi": "", "new/a": "" });
	const again = await belay(project, ["init"]);
	assert.deepEqual([again.status, project.read(POLICY)], [2, "mine"]);
	assert.match(again.stderr, /already there/);
	symlinkSync(project.path("target"), project.path(`linked/${POLICY}`));
	assert.deepEqual([(await belay(project, ["init", "--cwd", "linked"])).status, project.exists("target")], [2, false]);
	const refused = await belay(project, ["init", "--cwd", "file"]);
	assert.deepEqual([refused.status, /\.pi is a file/.test(refused.stderr)], [1, true]);
	const printed = await belay(project, ["init", "--print", "--cwd", "new"]);
	assert.equal(project.exists("new/.pi"), false);
	await belay(project, ["init", "--cwd", "new"]);
	assert.equal(project.read(`new/${POLICY}`), printed.stdout);
});

test("the home gets no project's rules, and odd names stay out of the file", async () => {
	const odd = ['a"b', "$(x)", "a\nb", "[a", "-rf"].map((name) => [`${name}/go.mod`, ""]);
	const project = scratch({ ...Object.fromEntries(odd), "*.key": "", "~/package-lock.json": "" });
	await belay(project, ["init", "--cwd", project.home]);
	await belay(project, ["init"]);
	for (const file of [`~/${POLICY}`, POLICY]) assert.doesNotMatch(project.read(file), /^\s*"(id|secrets)"|cd /m);
	assert.deepEqual(await (await loadPolicy({ cwd: project.cwd, home: project.home })).notices(), []);
});
