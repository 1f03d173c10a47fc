// Every fenced example in the README and docs/ is found by its language and tried. A new one needs no line here.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { loadPolicy } from "../../index.js";
import { belay, doctor, execute, OWN_PATH, PATH } from "../support/cli.mjs";
import { STATUS } from "../support/glove.mjs";
import { bash } from "../support/model.mjs";
import { blocksIn, commandsOf, GUIDES, PAGES, stepsOf } from "../support/pages.mjs";
import { PI, prepare } from "../support/pi.mjs";
import { POLICY, ROOT, scratch } from "../support/scratch.mjs";
import { typeCheck } from "../support/sdk-host.mjs";
import { committed, DONE, RIGHT, read, SHOP, write } from "../support/verify.mjs";

/** Screen captures, and code that needs a toolchain or a system of its own. */
const NOT_TRIED = ["", "text", "rust", "yaml", "toml", "powershell"];
const TRIED = ["js", "ts", "json", "jsonc", "markdown", "console", "sh"];

/** The project that the examples speak of. */
const FILES = {
	...SHOP,
	"package.json": { type: "module", scripts: { test: "node sum.test.js", lint: "node --check sum.js" } },
	"package-lock.json": {},
	"src/a": "",
	"docs/guide.md": "Read me.\n",
};

/** What the model does for each prompt that a transcript gives Pi. */
const SCRIPTS = { "swap the operands": [read("sum.js"), write("sum.js", RIGHT), { text: "" }, bash("npm test"), DONE] };

const withoutPi = (project) => doctor(project, { env: { PATH: "" } });
const faultsIn = (report, topic) => report.on(topic).filter(({ status }) => status !== "ok");

test("each block is in a language that is tried, or is known not to be", () => {
	const blocks = PAGES.flatMap(({ blocks }) => blocks);
	assert.deepEqual(
		blocks.filter(({ language }) => ![...TRIED, ...NOT_TRIED].includes(language)),
		[],
	);
	assert.deepEqual(
		TRIED.filter((language) => blocksIn(language).length === 0),
		[],
	);
});

for (const language of ["js", "ts"]) {
	test(`each ${language} example type-checks, runs, and prints what its comments say`, async (t) => {
		const project = committed(FILES);
		const fileOf = ({ where }) => `${where.replace(/\W/g, "-")}.m${language}`;
		const files = Object.fromEntries(blocksIn(language).map((block) => [fileOf(block), block.code]));
		await typeCheck(project, files, language === "js" ? { checkJs: true, noImplicitAny: false } : {});
		const { model, env } = await prepare(project, {});
		t.after(model.close);
		for (const block of blocksIn(language)) {
			await t.test(block.where, async () => {
				const file = project.path(`~/host/${fileOf(block)}`);
				const { status, stdout, stderr } = await execute(project, process.execPath, [file], { env });
				assert.equal(status, 0, stderr);
				const said = block.code.match(/(?<=console\.log\(.*\); \/\/ ).*/g);
				if (said) assert.deepEqual(stdout.trimEnd().split("\n"), said);
			});
		}
	});
}

async function assertPolicy(text) {
	const project = scratch({ [POLICY]: text });
	assert.deepEqual(await (await loadPolicy({ cwd: project.cwd, home: project.home, trusted: true })).notices(), []);
}

/** JSON is a policy, unless one of these keys shows it to be something else. */
const OTHER_JSON = {
	async projects(text) {
		const project = scratch();
		project.write("~/.pi/agent/belay/consent.json", text.replaceAll("/srv/shop", project.cwd));
		assert.match((await withoutPi(project)).on("consent")[0].message, /is trusted.*Approvals kept for it: [1-9]/);
	},
	async allowedDomains(text) {
		assert.deepEqual((await withoutPi(scratch({ "~/.pi/agent/research.json": text }))).on("research"), []);
	},
	async findings(text) {
		const { stdout } = await belay(scratch(), ["doctor", "--json"], { env: { PATH: "" } });
		const real = JSON.parse(stdout);
		const shown = JSON.parse(text);
		const shape = (report) => ({ ...report, findings: [{ ...report.findings[0], message: "" }] });
		assert.deepEqual(shape(shown), shape(real));
	},
	schema_version(text) {
		assert.deepEqual(Object.keys(JSON.parse(text)).sort(), [...Object.keys(STATUS), "fresh_at_ms", "summary"].sort());
	},
	// A package's manifest, and Pi's settings.
	pi: JSON.parse,
	packages: JSON.parse,
};

describe("JSON examples load without a notice", () => {
	for (const { code, where } of blocksIn("json", "jsonc")) {
		const kind = Object.keys(OTHER_JSON).find((key) => code.includes(`"${key}":`));
		test(where, async () => void (await (OTHER_JSON[kind] ?? assertPolicy)(code)));
	}
	test("and so do the pieces of policy inside sentences", async () => {
		for (const span of PAGES.flatMap(({ spans }) => spans)) {
			if (/^"(preset|features|\w+Policy)":/.test(span)) await assertPolicy(`{ ${span} }`);
			if (span.startsWith('{ "id":')) await assertPolicy(`{ "rules": [${span}] }`);
		}
	});
});

describe("mode examples load", () => {
	for (const { code, where } of blocksIn("markdown")) {
		test(where, async () => {
			const report = await withoutPi(scratch({ "~/.pi/agent/agents/example.md": code }));
			assert.deepEqual(faultsIn(report, "modes"), []);
			assert.ok(report.on("modes")[0].message.includes(/^name: (.*)/m.exec(code)[1]));
		});
	}
});

describe("transcripts match", () => {
	// A guide's transcripts build on each other, so guides.test.mjs runs those.
	const inGuides = GUIDES.flatMap(({ blocks }) => blocks);
	for (const { code, where } of blocksIn("console").filter((block) => !inGuides.includes(block))) {
		test(where, async (t) => {
			const project = committed(FILES);
			for (const { line, pattern } of stepsOf(code)) {
				const [[program, ...args], ...more] = commandsOf(line);
				const script = SCRIPTS[args.find((word) => word in SCRIPTS)];
				assert.ok(
					more.length === 0 && (program === "belay" || script),
					`Only belay, or pi with SCRIPTS, is run: ${line}`,
				);
				// The doctor's example is of a Belay that Pi is told to load and does not have.
				const { model, env } = await prepare(project, { script, settings: { packages: ["npm:pi-belay"] } });
				t.after(model.close);
				const options = { env: { ...env, PATH: program === "belay" ? OWN_PATH : PATH } };
				const { stdout, stderr } = await (program === "belay"
					? belay(project, args, options)
					: execute(project, PI, ["-e", ROOT, ...args], options));
				// What Pi prints on stdout is the model's own text.
				const printed = program === "belay" ? stderr + stdout : stderr;
				assert.match(printed.trim(), pattern);
			}
		});
	}
});

test("shell examples name scripts, files, commands and flags that exist", async () => {
	const project = scratch();
	const { scripts } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
	const piHelp = (await execute(project, PI, ["-e", ROOT, "--help"], { env: { PI_OFFLINE: "1" } })).stdout;
	const helps = new Map();
	const helpOf = async (command) => {
		if (!helps.has(command)) helps.set(command, (await belay(project, [command, "--help"])).stdout);
		return helps.get(command);
	};
	const lines = [
		...blocksIn("sh").flatMap(({ code }) => code.replaceAll("\\\n", " ").split("\n")),
		...PAGES.flatMap(({ spans }) => spans).filter((span) =>
			/^((npx pi-)?belay|node dist\/cli\/belay\.js|pi) |^npm run bench\b/.test(span),
		),
	];
	const unknown = [];
	/** What follows `belay run … --` is Pi's. */
	const parted = (words) => {
		const at = words[0] === "belay" ? words.indexOf("--") : -1;
		return at < 0 ? [words] : [words.slice(0, at), ["pi", ...words.slice(at + 1)]];
	};
	for (const [program, ...args] of lines.flatMap(commandsOf).flatMap(parted)) {
		const flags = args.filter((word) => /^--?[a-z][\w-]*$/.test(word));
		const lacking = (help, words) => words.filter((word) => !new RegExp(`[\\s[]${word}[\\s,\\]]`).test(help));
		const verb = /^[a-z]+$/.test(args[0] ?? "") ? [args[0]] : [];
		const faults = [];
		if (program === "pi") faults.push(...lacking(piHelp, [...verb, ...flags]));
		if (program === "belay" && verb.length > 0)
			faults.push(...lacking(await helpOf(verb[0]), [...verb, ...flags.filter((it) => it !== "--help")]));
		if (program === "npm" && args[0] === "run" && !(args[1] in scripts)) faults.push(args[1]);
		const bench = program === "npm" && args[1] === "bench" && /^\w+$/.test(args[3] ?? "") ? [args[3]] : [];
		const files = program === "node" ? args.filter((word) => /^(?!\/)[\w/.-]+\.mjs$/.test(word)) : [];
		files.push(...bench.map((name) => `bench/${name}.bench.mjs`));
		faults.push(...files.filter((file) => !existsSync(join(ROOT, file))));
		unknown.push(...faults.map((fault) => `${fault} in ${program} ${args.join(" ")}`));
	}
	assert.deepEqual(unknown, []);
});

test("the gate's table gives each example its category and its default. None is run", async () => {
	const project = scratch(FILES);
	const policy = await loadPolicy({ cwd: project.cwd, home: project.home });
	const { rows } = PAGES.find(({ name }) => name === "docs/gate.md");
	const table = rows.filter((cells) => /^`\w+`$/.test(cells[0]) && /^(runs|asks)$/.test(cells.at(-1)));
	assert.ok(table.length >= 8);
	for (const [category, examples, ...rest] of table) {
		for (const [, command] of examples.matchAll(/`([^`]+)`/g)) {
			const { categories, action } = await policy.evaluate({ tool: "bash", input: { command } });
			const seen = [categories.includes(category.slice(1, -1)), action === "allow" ? "runs" : "asks"];
			assert.deepEqual(seen, [true, rest.at(-1)], `${command} is ${categories}`);
		}
	}
});
