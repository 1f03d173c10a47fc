import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { PACKAGE_REFERENCE_REGISTRY_KEY_V1 as KEY } from "pi-belay/contracts/v1";
import {
	packageReferenceOwnersV1 as owners,
	registerPackageReferenceOwnerV1 as register,
	unregisterPackageReferenceOwnerV1 as unregister,
} from "pi-belay/runtime/v1";
import { read } from "../../dist/extension/references/reader.js";
import { MANIFEST } from "../support/install.mjs";
import { PI, prepare, runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { POLICY, ROOT, scratch } from "../support/scratch.mjs";

const TOOL = "read_package_reference";
const MOUNT = { prefix: "references/review/", directory: "docs", extensions: [".md"] };
const FIELDS = {
	contractVersion: 1,
	packageName: "@shop/guides",
	packageVersion: "1.2.3",
	registeredBy: "index.js",
	publicMounts: [MOUNT],
};

/** An owner as they are written for the original reader, whose name it imports. */
const OWNER = `import { fileURLToPath } from "node:url";
import * as references from "@aefree/pi-package-references/runtime/v1";
export default (pi) => {
	let token;
	const packageRoot = fileURLToPath(new URL(".", import.meta.url));
	pi.on("session_start", async (_, ctx) => {
		token = await references.registerPackageReferenceOwnerV1(ctx.sessionManager, { ...${JSON.stringify(FIELDS)}, packageRoot });
	});
	pi.on("session_shutdown", () => void references.unregisterPackageReferenceOwnerV1(token));
};`;

/** A project with an owner package in a store, installed through a link, and with a copy of its own of our runtime. */
function withOwner(source = OWNER) {
	const store = "~/store/guides";
	const project = scratch({
		[`${store}/package.json`]: { name: "@shop/guides", type: "module", pi: { extensions: ["./index.js"] } },
		[`${store}/index.js`]: source,
		[`${store}/docs/policy.md`]: "Review twice.\n",
		[`${store}/docs/large.md`]: "a".repeat(51_201),
		[`${store}/docs/notes.txt`]: "hidden text",
		[`${store}/internal.md`]: "hidden text",
		"~/outside.md": "hidden text",
	});
	const root = project.path(store);
	const copy = join(root, "node_modules/@aefree/pi-package-references");
	for (const part of ["package.json", "dist/extension/references"])
		cpSync(join(ROOT, part), join(copy, part), { recursive: true });
	symlinkSync(project.path("~/outside.md"), join(root, "docs/outside.md"));
	symlinkSync("../internal.md", join(root, "docs/internal.md"));
	symlinkSync(root, project.path("~/linked"));
	return { ...project, root, owner: project.path("~/linked"), input: { ...FIELDS, packageRoot: root } };
}

const call = (name) => ({ tool: TOOL, args: { packageName: "@shop/guides", path: `references/review/${name}` } });
const PUBLISHED = "@shop/guides@1.2.3: references/review/policy.md (mount references/review/)\n\nReview twice.\n";
const REFUSED = {
	"large.md": "oversized",
	"notes.txt": "private",
	"gone.txt": "private",
	"../../internal.md": "escaping",
	"outside.md": "escaping",
	"internal.md": "escaping",
	"gone.md": "missing",
};
const offered = (request) => request.tools.map((tool) => tool.function.name);
const codeOf = (promise) =>
	promise.then(
		() => "read",
		({ message }) => message.match(/^\[(\w+)\]/)[1],
	);

for (const order of ["before", "after"]) {
	test(`an owner loaded ${order} Belay is read, also after /reload and /new`, async (t) => {
		const project = withOwner();
		project.write(
			"~/reload.js",
			'export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });',
		);
		const round = [["policy.md", ...Object.keys(REFUSED)].map(call), { text: "done" }];
		const packages = order === "before" ? [project.owner, ROOT] : [ROOT, project.owner];
		const extensions = [...packages, project.path("~/reload.js")];
		const pi = await rpcPi(t, project, { extensions, script: [...round, ...round, ...round] });
		for (const restart of [() => {}, () => pi.prompt("/again"), () => pi.send({ type: "new_session" })]) {
			await restart();
			const before = pi.toolResults().length;
			await pi.prompt();
			await pi.settled();
			const [published, ...refused] = pi.toolResults().slice(before);
			assert.equal(published.text, PUBLISHED);
			assert.deepEqual(published.details, {
				packageName: "@shop/guides",
				packageVersion: "1.2.3",
				mount: MOUNT.prefix,
				path: "references/review/policy.md",
			});
			assert.deepEqual(
				refused.map(({ isError, text }) => isError && text.match(/^\[(\w+)\]/)[1]),
				Object.values(REFUSED),
			);
			assert.equal(refused[1].text, refused[2].text);
		}
		assert.doesNotMatch(JSON.stringify(pi.toolResults()), /belay-test-|hidden text/);
		await pi.prompt("/references");
		await pi.until(() => pi.notices().some((text) => /@shop\/guides@1.2.3 +references\/review\/ \(.md\)/.test(text)));
	});
}

test("following the docs to the letter gives a Pi that reads the package", async () => {
	const page = readFileSync(join(ROOT, "docs/references.md"), "utf8");
	const steps = page.split("## Writing an owner package")[1].split("\n## ")[0];
	const project = scratch();
	// A built Belay with no sources, so that npm neither builds nor touches the checkout.
	const belay = project.path("~/pi-belay");
	for (const name of ["package.json", ...MANIFEST.files])
		cpSync(join(ROOT, name), join(belay, name), { recursive: true });
	const script = [...steps.matchAll(/(?:`([\w.]+)`:\n\n)?```(\w+)\n([\s\S]*?)```/g)].map(([, file, language, code]) =>
		language === "sh" ? code.replaceAll("/path/to/pi-belay", belay) : `cat > ${file} <<'END'\n${code}END\n`,
	);
	const { model, env } = await prepare(project, {});
	model.close();
	const PATH = [dirname(PI), env.PATH].join(delimiter);
	const offline = { npm_config_offline: "true", npm_config_audit: "false" };
	execFileSync("sh", ["-ec", script.join("")], { cwd: project.home, env: { ...env, PATH, ...offline }, stdio: "pipe" });

	const { packages } = JSON.parse(project.read("~/.pi/agent/settings.json"));
	const run = await runPi(project, { extensions: [], settings: { packages }, script: [call("policy.md")] });
	assert.deepEqual([run.stderr, run.toolResults[0].text], ["", PUBLISHED]);
	assert.ok(page.includes(PUBLISHED));
});

test("a record written straight into the registry's layout is read, in a restricted session too", async () => {
	const project = withOwner(`export default (pi) => pi.on("session_start", (_, ctx) => {
		const key = "@aefree/pi-package-references/owners/v1";
		const { packageName, packageVersion, ...rest } = ${JSON.stringify(FIELDS)};
		const packageRoot = decodeURIComponent(new URL(".", import.meta.url).pathname);
		const record = { ...rest, id: "x", owner: { packageName, packageVersion, packageRoot }, extra: true };
		const records = new Map([[[packageName, packageRoot, "x"].join("\\0"), { nonce: 1, record }]]);
		const versions = new Map([[1, { version: 1, scopes: new WeakMap([[ctx.sessionManager, { sequence: 1, records }]]) }]]);
		globalThis[Symbol.for(key)] = { protocol: "@aefree/pi-capability-registry/root", protocolVersion: 1, registryKey: key, versions };
	});`);
	for (const args of [[], ["--tools", `read,${TOOL}`], ["--start-mode", "plan"], ["--start-mode", "build"]]) {
		const run = await runPi(project, { extensions: [ROOT, project.owner], script: [call("policy.md")], args });
		assert.equal(run.toolResults[0].text, PUBLISHED);
	}
});

test("the tool is not offered without an owner or when it is off, and yields to the original reader", async () => {
	const project = withOwner();
	assert.ok(!offered((await runPi(project, {})).requests[0]).includes(TOOL));
	project.write(
		"~/reader.js",
		`export default (pi) => pi.registerTool({ name: "${TOOL}", label: "", description: "",
		parameters: { type: "object", properties: {} }, execute: async () => ({ content: [{ type: "text", text: "theirs" }] }) });`,
	);
	const extensions = [ROOT, project.owner];
	const both = await runPi(project, {
		extensions: [...extensions, project.path("~/reader.js")],
		script: [call("policy.md")],
	});
	assert.deepEqual([both.toolResults[0].text, both.stderr], ["theirs", ""]);
	project.write(`~/${POLICY}`, { features: { references: false } });
	assert.ok(!offered((await runPi(project, { extensions })).requests[0]).includes(TOOL));
});

test("the subpaths load in plain Node, add no global and load no addon", () => {
	const source = `const before = Reflect.ownKeys(globalThis).length;
		await import("pi-belay/contracts/v1");
		(await import("pi-belay/runtime/v1")).packageReferenceOwnersV1({});
		const addons = process.report.getReport().sharedObjects.filter((name) => name.endsWith(".node"));
		console.log(Reflect.ownKeys(globalThis).length - before, addons.length);`;
	assert.equal(String(execFileSync(process.execPath, ["--input-type=module", "-e", source], { cwd: ROOT })), "0 0\n");
});

test("registration is per session, is shared between copies, and a stale token removes nothing", async () => {
	const { input, root, owner } = withOwner();
	const copy = await import(
		join(root, "node_modules/@aefree/pi-package-references/dist/extension/references/runtime-v1.js")
	);
	const [scope, other] = [{}, {}];
	const stale = await register(scope, input);
	const token = await copy.registerPackageReferenceOwnerV1(scope, { ...input, packageRoot: owner });
	assert.deepEqual([owners(scope).length, owners(other).length], [1, 0]);
	const [{ id, owner: nested, ...fields }] = owners(scope);
	assert.deepEqual([fields, nested.packageRoot, id], [input, root, token.id]);
	assert.ok(Object.isFrozen(owners(scope)[0].publicMounts[0].extensions) && !Object.isFrozen(MOUNT));
	const tokens = [undefined, {}, stale, { ...token, scope: other }, token, token];
	assert.deepEqual(tokens.map(unregister), [false, false, false, false, true, false]);
	assert.deepEqual(owners(scope), []);
});

test("a registration that is not valid is refused by its field, and changes nothing", async () => {
	const { input } = withOwner();
	const scope = {};
	const mount = (fields) => ({ publicMounts: [{ ...MOUNT, ...fields }] });
	for (const [change, field] of [
		[{ contractVersion: 2 }, /contractVersion/],
		[{ packageName: "/a/b" }, /packageName/],
		[{ packageRoot: "guides" }, /packageRoot/],
		[{ packageRoot: join(input.packageRoot, "gone") }, /packageRoot/],
		[mount({ directory: "../other" }), /publicMounts\[0\].directory/],
		[mount({ extensions: ["md"] }), /extensions\[0\]/],
		[mount({ extensions: [] }), /extensions/],
	]) {
		await assert.rejects(register(scope, { ...input, ...change }), {
			name: "RegistryError",
			code: "INVALID_RECORD",
			message: field,
		});
	}
	await assert.rejects(register(undefined, input), { code: "INVALID_SCOPE" });
	assert.deepEqual(owners(scope), []);
});

test("owners and mounts that cannot be read fail with their codes", async () => {
	const { input, root, home } = withOwner();
	const readFrom = (scope) => codeOf(read(scope, "@shop/guides", "references/review/policy.md"));
	const codeWith = async (...inputs) => {
		const scope = {};
		for (const change of inputs) await register(scope, { ...input, ...change });
		return readFrom(scope);
	};
	const mounts = (...changes) => ({ publicMounts: changes.map((change) => ({ ...MOUNT, ...change })) });
	symlinkSync(home, join(root, "away"));
	mkdirSync(join(root, "other"));
	assert.equal(await codeWith(), "missing");
	assert.equal(await codeWith({}, { packageRoot: home }), "ambiguous");
	assert.equal(await codeWith(mounts({}, { directory: "other" })), "ambiguous");
	assert.equal(await codeWith(mounts({ prefix: "references/", directory: "other" }, {})), "read");
	assert.equal(await codeWith(mounts({ prefix: "references/rev" })), "private");
	assert.equal(await codeWith(mounts({ directory: "away" })), "escaping");

	const registry = globalThis[Symbol.for(KEY)];
	const holding = (record) => ({ sequence: 1, records: new Map([["key", { nonce: 1, record }]]) });
	const [later, broken] = [{}, {}];
	registry.versions.set(2, { version: 2, scopes: new WeakMap([[later, holding({ ...input, contractVersion: 2 })]]) });
	registry.versions.get(1).scopes.set(broken, holding({ ...input, publicMounts: "docs" }));
	assert.deepEqual([await readFrom(later), await readFrom(broken)], ["incompatible", "malformed"]);
	registry.protocolVersion = 2;
	assert.equal(await readFrom({}), "incompatible");
	await assert.rejects(register({}, input), { code: "REGISTRY_ROOT_INCOMPATIBLE" });
	registry.protocolVersion = 1;
});
