// A project with Trail's stand-in installed beside it.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { bash, textOf } from "./model.mjs";
import { eventually, ROOT, scratch } from "./scratch.mjs";
import { procFile } from "./survivors.mjs";

export const TAX = "billing/tax.ts";
export const SHOP = {
	"billing/package.json": {},
	[TAX]: "export function applyTax() {}\nexport function total() {}\n",
	"billing/invoice.ts": "export function invoice() { applyTax(); }\n",
	"web/package.json": {},
	"web/cart.ts": "export function cart() { invoice(); }\n",
	"web/sum.ts": "export function total() {}\n",
};

export const trail = (args) => ({ tool: "trail", args });
export const read = (path) => ({ tool: "read", args: { path } });
export const edit = (path, oldText, newText) => ({ tool: "edit", args: { path, edits: [{ oldText, newText }] } });
/** A step that first waits for `probe` to hold. */
export const after = (probe, step) => () => eventually(probe).then(() => step);
/** All that the model was sent in `request`, but for the system prompt. */
export const sentIn = ({ messages }) =>
	messages.flatMap(({ role, content }) => (["system", "developer"].includes(role) ? [] : textOf(content))).join("\n");
/** Ends a run once the model has been sent `pattern`. Until then it makes calls, since late context comes with a result. */
export function untilSent(script, pattern, triesLeft = 100) {
	const step = async (request) => {
		if (pattern.test(sentIn(request)) || triesLeft === 0) return { text: "done" };
		script.splice(script.indexOf(step) + 1, 0, untilSent(script, pattern, triesLeft - 1));
		await setTimeout(100);
		return bash("true");
	};
	return step;
}
export const timesIn = (text, part) => text.split(part).length - 1;

/** Belay's entry in the footer, each time that it changed. */
export const footers = (pi) => pi.events().flatMap((event) => (event.statusKey === "belay" && event.statusText) || []);

/** A zombie that nobody has reaped yet has ended. */
export function isRunning(pid) {
	try {
		return process.kill(pid, 0) && !/^State:\s+Z/m.test(procFile(pid, "status"));
	} catch {
		return false;
	}
}

/** Installs the stand-in as npm would under `prefix`, and gives the folder of its command. */
export function installStandIn(project, { prefix = "~/npm", name = "trail", version = "0.28.0" } = {}) {
	const packageName = name === "trail" ? "@trailhq/trail-code" : "@nanonets/graft";
	const root = `${prefix}/lib/node_modules/${packageName}`;
	project.write(`${root}/package.json`, {
		name: packageName,
		version,
		type: "module",
		bin: { [name]: "dist/bin/cli.js" },
	});
	cpSync(join(ROOT, "__test__/support/trail-stand-in"), project.path(`${root}/dist`), { recursive: true });
	mkdirSync(project.path(`${prefix}/bin`), { recursive: true });
	symlinkSync(project.path(`${root}/dist/bin/cli.js`), project.path(`${prefix}/bin/${name}`));
	return project.path(`${prefix}/bin`);
}

/** A scratch project with the stand-in, which follows `script`. Its `env` is for Pi. */
export function withStandIn({ files = SHOP, script = {}, indexed = true, ...install } = {}) {
	const project = scratch({ ...files, "~/stand-in.json": script });
	const bin = installStandIn(project, install);
	const env = { PATH: [bin, dirname(process.execPath), process.env.PATH].join(delimiter) };
	const index = () =>
		execFileSync(join(bin, install.name ?? "trail"), ["build", project.cwd], {
			env: { ...env, HOME: project.home },
			stdio: "ignore",
		});
	if (indexed) index();
	project.write("~/stand-in.jsonl", "");
	const log = () =>
		project
			.read("~/stand-in.jsonl")
			.split("\n")
			.slice(0, -1)
			.map((line) => JSON.parse(line));
	return {
		...project,
		env,
		index,
		log,
		commands: () => log().flatMap(({ argv }) => (argv && argv[0] !== "--version" ? [argv] : [])),
		hooks: (event) => log().filter((entry) => entry.event === event),
		finished: (event) => log().filter((entry) => entry.finished === event).length,
		/** Makes a hook, `build`, `ask` or `sync` wait, until the function that it gives is called. */
		hold(name) {
			project.write(`~/hold-${name}`, "");
			return () => rmSync(project.path(`~/hold-${name}`));
		},
	};
}

/** A copy of this package that lists `version` as tested for folding. */
export function belayThatFolds(project, version) {
	const copy = project.path("~/belay");
	for (const name of ["package.json", "extension/belay", "dist", "native", "schemas", "skills"]) {
		cpSync(join(ROOT, name), join(copy, name), { recursive: true });
	}
	symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
	const schema = JSON.parse(readFileSync(join(ROOT, "schemas/pi-trace.schema.json"), "utf8"));
	project.write("~/belay/schemas/pi-trace.schema.json", { ...schema, "x-testedVersions": [version] });
	return copy;
}
