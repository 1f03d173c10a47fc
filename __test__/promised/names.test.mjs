// A program written against a release keeps working. See promised/README.md.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { belay, execute } from "../support/cli.mjs";
import { PI } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { withSage } from "../support/sage.mjs";
import { keysOf, POLICY_SCHEMA } from "../support/schema.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";
import { runHost } from "../support/sdk-host.mjs";
import { installStandIn } from "../support/trail.mjs";

const PROMISED = join(ROOT, "__test__/promised");
const NAMES = join(PROMISED, "names.txt");
const MANIFEST = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/** The words that follow a slash command. They open no dialog. */
const VERBS = {
	belay: ["all", "revoke", "trust", "untrust"],
	verify: ["status", "off", "on", "cancel"],
	ps: ["list", "stop all", "release all"],
	mode: ["plan", "build", "review", "off", "add off", "edit x", "remove x", "rm x", "delete x"],
};

/** Publishes a reference, so that its tool appears, and has a command that reports every tool. */
const PROBE = `
import { registerPackageReferenceOwnerV1 } from ${JSON.stringify(import.meta.resolve("pi-belay/runtime/v1"))};
export default (pi) => {
	pi.on("session_start", (_, ctx) => registerPackageReferenceOwnerV1(ctx.sessionManager, {
		contractVersion: 1, packageName: "a", packageVersion: "1.0.0", packageRoot: ctx.cwd, registeredBy: "a",
		publicMounts: [{ prefix: "a/", directory: "a", extensions: [".md"] }],
	}));
	pi.registerCommand("tools", { handler: (_, ctx) => ctx.ui.notify(JSON.stringify(pi.getAllTools())) });
};`;

/** What a schema lets its users write. A key that becomes required changes the first line, and so counts as a loss. */
function admitted(prefix, schema) {
	const keys = keysOf(schema);
	const required = keys.filter(({ isRequired }) => isRequired).map(({ key }) => key);
	const forms = (node) =>
		node.anyOf?.flatMap(forms) ??
		("const" in node ? [node.const] : node.enum)?.map((value) => `= ${JSON.stringify(value)}`) ??
		[node.type].flat().map((type) => `is ${type}`);
	return [
		`${prefix} requires ${required.sort().join(", ") || "nothing"}`,
		...keys.flatMap(({ key, schema }) => forms(schema).map((form) => `${prefix} ${key} ${form}`)),
	];
}

/** The keys of a value, with their types. */
function shape(prefix, value) {
	if (Array.isArray(value)) return [`${prefix} is array`, ...value.flatMap((item) => shape(`${prefix}[]`, item))];
	if (Object(value) !== value) return [`${prefix} is ${typeof value}`];
	return Object.entries(value).flatMap(([key, inner]) => shape(`${prefix}.${key}`, inner));
}

async function exported() {
	const facts = Object.keys(MANIFEST.bin).map((name) => `bin ${name}`);
	for (const [subpath, { types }] of Object.entries(MANIFEST.exports).filter(([, target]) => target.types)) {
		const name = join(MANIFEST.name, subpath);
		for (const [key, value] of Object.entries(await import(name)))
			facts.push(`export ${name} ${key} is ${typeof value}`);
		const declared = readFileSync(join(ROOT, types), "utf8").match(/(?<=^export (type|interface) )(\w+|\{[^}]*\})/gm);
		facts.push(...(declared?.join().match(/\w+/g) ?? []).map((type) => `type ${name} ${type}`));
	}
	return facts;
}

async function commandLine() {
	const project = scratch({ ".pi/minimax-policy.json": { nope: 1 } });
	assert.equal((await belay(project, ["--version"])).stdout, `${MANIFEST.version}\n`);
	const facts = [];
	for (const command of (await belay(project, ["--help"])).stdout.match(/(?<=^ {2})\w+/gm)) {
		const { stdout } = await belay(project, [command, "--help"]);
		const options = [...stdout.matchAll(/^ {2}(--[\w-]+)( <)?/gm)].map(([, flag, value]) => [
			flag,
			...(value ? ["x"] : []),
		]);
		const { status, stderr } = await belay(project, [command, ...options.flat(), "--help"]);
		assert.equal(status, 0, stderr);
		facts.push(
			`belay ${command}`,
			...options.map(([flag, value]) => `belay ${command} ${flag}${value ? " <value>" : ""}`),
		);
	}
	const json = async (...args) => JSON.parse((await belay(project, [...args, "--json"])).stdout);
	const report = await json("doctor");
	return [
		...facts,
		...shape("json check", await json("check", "sudo cp .env a")),
		...shape("json doctor", report),
		...report.findings.map(({ topic }) => `json doctor topic ${topic}`),
	];
}

/** Real Pi, with the stand-ins for Sage and Trail and with Glove's variables, so that every tool is there. */
async function insidePi(t) {
	const project = withSage({}, { "~/probe.js": PROBE });
	const env = {
		PATH: `${installStandIn(project)}:${project.PATH}`,
		GLOVE_GUEST_CHANNEL_ROOT: project.home,
		GLOVE_GUEST_CHANNEL_ENDPOINT: project.path("~/wallet"),
		GLOVE_GUEST_CHANNEL_OWNER_UID: "54321",
	};
	const pi = await rpcPi(t, project, { env, extensions: [ROOT, project.path("~/probe.js")] });
	await pi.prompt();
	await pi.settled();
	const answer = async (line) => {
		const before = pi.notices().length;
		await pi.prompt(line);
		return pi.notices().slice(before).join("\n");
	};
	const isOurs = ({ sourceInfo }) => sourceInfo.path.startsWith(ROOT);
	// The shells' parameters are Pi's, and the tools of Sage's server are its own.
	const isDefinedHere = ({ name }) => !/^(bash|powershell|sage_search|sage_execute|get_skill)$/.test(name);
	const tools = JSON.parse(await answer("/tools"))
		.filter(isOurs)
		.filter(isDefinedHere);
	const { commands } = (await pi.send({ type: "get_commands" })).data;
	const facts = [
		...commands.filter((it) => it.source === "extension" && isOurs(it)).map(({ name }) => `command /${name}`),
		...tools.flatMap(({ name, parameters }) => admitted(`tool ${name}`, parameters)),
	];
	for (const [command, verbs] of Object.entries(VERBS)) {
		const refusal = await answer(`/${command} nonsense`);
		for (const verb of verbs) {
			const word = verb.split(" ")[0];
			const isRefused = [verb, word]
				.map((it) => refusal.replace("nonsense", it))
				.includes(await answer(`/${command} ${verb}`));
			if (!isRefused) facts.push(`command /${command} ${word}`);
		}
	}
	const { stdout } = await execute(project, PI, ["-e", ROOT, "--help"], { env: { PI_OFFLINE: "1" } });
	const flags = /^Extension CLI Flags:\n((?: +--.*\n)+)/m.exec(stdout)[1].match(/(?<=^ +)--[\w-]+( <value>)?/gm);
	return [...facts, ...flags.map((flag) => `pi ${flag}`)];
}

test("every promised name is still there, and every public name is promised", async (t) => {
	const found = await Promise.all([exported(), commandLine(), insidePi(t), admitted("policy", POLICY_SCHEMA)]);
	const today = [...new Set(found.flat())];
	const read = () => readFileSync(NAMES, "utf8").split("\n").filter(Boolean);
	if (process.env.BELAY_PROMISE) writeFileSync(NAMES, `${[...new Set([...read(), ...today])].sort().join("\n")}\n`);
	const promised = read();
	const lost = promised.filter((fact) => !today.includes(fact));
	assert.equal(lost.join("\n"), "", `These were promised, and are gone:\n${lost.join("\n")}`);
	const added = today.filter((fact) => !promised.includes(fact));
	const how = "BELAY_PROMISE=1 node --test __test__/promised/names.test.mjs";
	assert.equal(added.join("\n"), "", `These are new. To promise them for good, run ${how}\n${added.join("\n")}`);
});

for (const release of readdirSync(PROMISED).filter((name) => /^\d/.test(name))) {
	test(`the program written against ${release} type-checks and runs`, async () => {
		const code = readFileSync(join(PROMISED, release, "program.mts"), "utf8");
		const { stdout } = await runHost(scratch({ "refs/a.md": "Text.\n", "src/a": "" }), code);
		assert.equal(stdout, "ran to the end\n");
	});
}
