// What is not the model's change, and what the person and the model are told, in real Pi.
import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bash, textOf } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { POLICY } from "../support/scratch.mjs";
import { committed, DONE, RIGHT, read, reportsOf, SHOP, verifiedPi, WRONG, write } from "../support/verify.mjs";

const edit = (content) => [read("sum.js"), write("sum.js", content)];

test("ignore files written in the background, submodules and a sparse checkout are not the model's", async () => {
	const library = committed({ "lib.js": "" });
	const project = committed({ ...SHOP, "far/a.js": "", "near/b.js": "" });
	project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.cwd, "near/library");
	project.git("commit", "-qm", "Add the library");
	project.git("submodule", "deinit", "-q", "near/library");
	project.git("sparse-checkout", "set", "near");
	// As Trail's indexing does, between two calls.
	const index = () => {
		for (const file of [".ignore", ".gitignore"]) project.write(file, "graft/\n");
		return bash("git submodule update --init");
	};
	const script = [...edit(RIGHT), bash("npm test"), index, bash("git sparse-checkout add far")];
	const { exitCode, rounds, report } = await verifiedPi(project, script);
	assert.ok(project.exists("near/library/lib.js") && project.exists("far/a.js"));
	assert.deepEqual([exitCode, rounds, report.verified], [0, [], ["sum.js"]]);
});

test("a failure of /verify reaches the model, and stays in /verify status", async () => {
	const prompt = ["/verify", "/verify status", "fix that"];
	const { events, requests } = await runPi(committed({ ...SHOP, "sum.js": WRONG }), { prompt, args: ["--approve"] });
	assert.deepEqual(
		reportsOf(events).map(({ status, checks }) => [status, checks[0].command]),
		Array(2).fill(["failing", "npm test"]),
	);
	assert.equal(requests.length, 1);
	assert.match(
		requests[0].messages.map(({ content }) => textOf(content)).join("\n"),
		/`npm test` fails:[\s\S]*AssertionError[\s\S]*fix that/,
	);
});

test("verified never stands over a failing check, and none is both failing and not run", async () => {
	const scripts = { test: "node sum.test.js", lint: "false" };
	const files = { ...SHOP, "package.json": { type: "module", scripts } };
	const options = {
		script: [bash("npm run lint"), DONE, ...edit(RIGHT), bash("npm test")],
		prompt: ["lint", "swap"],
		print: true,
	};
	const last = ({ stderr }) => stderr.slice(stderr.lastIndexOf("belay: "));
	const ordinary = last(await runPi(committed(files), options));
	assert.match(ordinary, /^belay: verified\n[\s\S]*Outdated +`npm run lint`: failed, but before the last change/);
	assert.doesNotMatch(ordinary, /Failing|Not run/);
	const strict = await verifiedPi(committed(files), options.script, options);
	assert.match(last(strict), /^belay: unverified, after 1 round\n[\s\S]*Failing +`npm run lint`/);
	assert.equal(strict.exitCode, 3);
});

test("a refused call is shown whole, unless it was done another way", async () => {
	const forgotten = `echo ${"long ".repeat(60)}> notes.js`;
	const script = [bash(forgotten), bash("echo > sum.js"), ...edit(RIGHT), bash("npm test")];
	const { stderr } = await runPi(committed({ ...SHOP, "notes.js": "" }), { script, print: true });
	assert.deepEqual(stderr.match(/(?<=^ {2}Blocked +)\S.*/gm), [`bash ${forgotten}`]);
});

test("the loop asks for no command that a learned rule blocks", async () => {
	const project = committed({ ...SHOP, [POLICY]: { memoryPolicy: { detectCorrections: true, autoPromote: true } } });
	project.write("~/bin/pnpm", "#!/bin/sh\n# A stand-in, which only has to be found.\n", { mode: 0o755 });
	const env = { PATH: `${project.path("~/bin")}:${process.env.PATH}` };
	const { rounds } = await verifiedPi(project, edit(RIGHT), { prompt: "use pnpm, not npm", env });
	assert.match(rounds[0], /Run `pnpm test`\./);

	const rules = [{ id: "no-make", when: { program: "make" }, action: "block" }];
	const blocked = await verifiedPi(committed({ Makefile: "test:\n\ttrue\n", [POLICY]: { rules } }), [write("a.c", "")]);
	assert.deepEqual([blocked.exitCode, blocked.rounds, blocked.report.needed[0].isBlocked], [3, [], true]);
});

test("uv run is offered only where uv is installed", async () => {
	const project = committed({ "pyproject.toml": "", "uv.lock": "", "test_a.py": "" });
	const offered = async () => {
		const { requests } = await runPi(project, { env: { PATH: project.path("~/bin") } });
		return /Checks: (.*)\./.exec(textOf(requests[0].messages[0].content))[1];
	};
	project.write("~/bin/node", `#!/bin/sh\nexec '${process.execPath}' "$@"\n`, { mode: 0o755 });
	assert.equal(await offered(), "`python3 -m pytest`");
	project.write("~/bin/uv", "");
	assert.equal(await offered(), "`uv run pytest`");
});

test("20,000 new files take little room in the session, and are still unverified after a resume", async () => {
	const unpack = `import fs from "node:fs";
for (let at = 0; at < 20000; at++) {
	fs.mkdirSync(\`pack/\${at % 100}\`, { recursive: true });
	fs.writeFileSync(\`pack/\${at % 100}/file\${at}.js\`, "");
}`;
	const project = committed({ ...SHOP, "~/unpack.mjs": unpack, [POLICY]: { features: { checkpoints: false } } });
	const first = await verifiedPi(project, [bash("node ../unpack.mjs")]);
	assert.deepEqual([first.exitCode, first.report.changed.length, first.report.leftOut], [3, 200, 19800]);
	const resumed = await verifiedPi(project, [bash("npm test")], {
		args: ["--continue"],
		prompt: ["/verify status", "test"],
	});
	assert.deepEqual(
		reportsOf(resumed.events).map(({ status, standings }) => [status, standings]),
		[
			["unverified", { unchecked: 20000 }],
			["verified", { checked: 20000 }],
		],
	);
	const sessions = readdirSync(project.path("~/.pi/agent/sessions"), { recursive: true, withFileTypes: true });
	const sizes = sessions.filter((it) => it.isFile()).map((it) => statSync(join(it.parentPath, it.name)).size);
	assert.ok(sizes.length === 1 && sizes[0] < 200_000, String(sizes));
});
