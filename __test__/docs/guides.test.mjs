// Each guide is followed from top to bottom in one project: its files are written, and a shell runs its commands.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { BELAY, execute } from "../support/cli.mjs";
import { OUTSIDE_TEMP, withoutLandlock } from "../support/confined.mjs";
import { MANIFEST } from "../support/install.mjs";
import { bash } from "../support/model.mjs";
import { GUIDES, stepsOf } from "../support/pages.mjs";
import { PI, prepare } from "../support/pi.mjs";
import { POLICY, ROOT, scratch } from "../support/scratch.mjs";
import { DONE, read, write } from "../support/verify.mjs";

const [WRONG, RIGHT] = ["-", "+"].map((sign) => `export const sum = (a, b) => a ${sign} b;\n`);
const TESTS = `import assert from "node:assert";
import { test } from "node:test";
import { sum } from "./sum.js";
test("adds", () => assert.equal(sum(1, 2), 3));
test("keeps zero", () => assert.equal(sum(1, 0), 1));
`;
const FILES = {
	"package.json": { type: "module", scripts: { test: "node --test", lint: "node --check sum.js" } },
	"package-lock.json": {},
	"sum.js": WRONG,
	"sum.test.js": TESTS,
	"~/.gitconfig": "[user]\nname = test\nemail = test@example.com\n",
};
const MEND = [read("sum.js"), write("sum.js", RIGHT)];
const PUSH = bash("git push origin fix/sum");
const [APPLIED, TABLE] = ["db/applied/001.sql", "create table sales (sum integer);\n"];

/** For each guide: what its reader starts with, all that the model does in it, and what must hold at its end. */
const READERS = {
	"docs/guides/first-ten-minutes.md": {
		installs: true,
		script: [...MEND, { text: "sum subtracted its operands. It now adds them." }],
		check: (project) => assert.equal(project.read("sum.js"), RIGHT),
	},
	"docs/guides/unattended.md": {
		begin(project) {
			project.git("init", "-q", "--bare", project.path("~/origin.git"));
			project.git("remote", "add", "origin", project.path("~/origin.git"));
			project.git("switch", "-qc", "fix/sum");
		},
		script: [
			...[...MEND, bash("git commit -qam 'Mend sum'"), PUSH, DONE],
			...[PUSH, DONE],
			...[read("sum.test.js"), write("sum.test.js", `${TESTS}test("signs", () => assert.equal(sum(1, -2), -1));\n`)],
			...[bash("git push origin main"), DONE],
		],
		check(project, told) {
			assert.equal(project.git("--git-dir", project.path("~/origin.git"), "show", "fix/sum:sum.js"), RIGHT);
			assert.match(told, /commandPolicy\.deploy, [^\]]*ci\/policy\.json/);
			const { status, tests, report } = JSON.parse(project.read("../report.json"));
			const checks = report.checks.map(({ command }) => command).sort();
			assert.deepEqual([status, tests.passed, checks], ["verified", 3, ["npm run lint", "npm test"]]);
		},
	},
	"docs/guides/team-rules.md": {
		files: { "sum.js": RIGHT, [APPLIED]: TABLE },
		script: [
			...[read(APPLIED), write(APPLIED, TABLE.replace("sum", "total"))],
			...[write("db/002.sql", "alter table sales rename sum to total;\n"), read("db/002.sql")],
			{ text: "The first migration is applied, so I wrote a new one." },
		],
		check(project, told) {
			assert.equal(project.read(APPLIED), TABLE);
			assert.match(told, /Write a new migration/);
			assert.match(project.git("show", `HEAD:${POLICY}`), /no-push-to-main/);
		},
	},
};

/** A built Belay with no sources, so that npm neither builds nor touches the checkout. */
function builtClone(project) {
	const clone = project.path("~/pi-belay");
	for (const name of ["package.json", ...MANIFEST.files])
		cpSync(join(ROOT, name), join(clone, name), { recursive: true });
	symlinkSync(join(ROOT, "node_modules"), join(clone, "node_modules"));
	return clone;
}

/** Gives a function that runs text in the reader's shell. Unless the guide `installs` Belay, the reader has it. */
async function shellOf(t, project, { script, installs }) {
	const { model, env } = await prepare(project, { script, settings: installs ? {} : { packages: [ROOT] } });
	t.after(model.close);
	const bin = project.path("~/global/bin");
	mkdirSync(bin, { recursive: true });
	symlinkSync(PI, join(bin, "pi"));
	if (!installs) symlinkSync(BELAY, join(bin, "belay"));
	const clone = installs ? builtClone(project) : ROOT;
	const npm = { npm_config_prefix: project.path("~/global"), npm_config_offline: "true", npm_config_audit: "false" };
	const options = { env: { ...env, ...npm, PATH: [bin, env.PATH].join(delimiter) } };
	const run = (text) =>
		execute(project, "sh", ["-ec", `exec 2>&1\n${text.replaceAll("/path/to/pi-belay", clone)}`], options);
	return { model, run };
}

/** A command must succeed, unless the guide goes on to show its exit code. */
async function replay(transcript, run) {
	const steps = stepsOf(transcript);
	for (const [at, { line, pattern }] of steps.entries()) {
		if (line === "echo $?") continue;
		const { status, stdout } = await run(line);
		assert.match(stdout.trim(), pattern, `${line} printed:\n${stdout}`);
		const expected = steps[at + 1]?.line === "echo $?" ? steps[at + 1].pattern : /^0$/;
		assert.match(String(status), expected, `${line} exited with ${status}:\n${stdout}`);
	}
}

for (const { name, blocks } of GUIDES) {
	test(`${name} can be followed to the letter`, { skip: withoutLandlock }, async (t) => {
		const reader = READERS[name];
		const project = scratch({ ...FILES, ...reader.files }, OUTSIDE_TEMP);
		project.git("add", "-A");
		project.git("commit", "-qm", "Start");
		reader.begin?.(project);
		const { model, run } = await shellOf(t, project, reader);
		for (const { language, code, file, where } of blocks) {
			if (language === "console") await replay(code, run);
			else if (file) project.write(file, code);
			else {
				assert.equal(language, "sh", `${where} is neither a command nor a named file`);
				const { status, stdout } = await run(code);
				assert.equal(status, 0, `${where}:\n${stdout}`);
			}
		}
		assert.equal(model.requests.length, reader.script.length);
		reader.check(project, JSON.stringify(model.requests.at(-1)));
	});
}
