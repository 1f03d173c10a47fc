// The docs lead somewhere, and the two references leave nothing out.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { loadPolicy } from "../../native/index.js";
import { anchorsOf, PAGES } from "../support/pages.mjs";
import { keysOf, POLICY_SCHEMA } from "../support/schema.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";

const KEYS = keysOf(POLICY_SCHEMA);
const pageNamed = (name) => PAGES.find((page) => page.name === name);
const linksIn = ({ prose }) => [...prose.matchAll(/\]\((?![a-z]+:)([^)\s]+)\)/g)].map(([, link]) => link);
const failing = (find) => PAGES.flatMap((page) => find(page).map((fault) => `${page.name}: ${fault}`));

test("each link leads to a file, and to a heading in it", () => {
	const isBroken = (page, link) => {
		const [path, anchor] = link.split("#");
		const file = path ? join(ROOT, dirname(page.name), path) : join(ROOT, page.name);
		return !existsSync(file) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
	};
	assert.deepEqual(
		failing((page) => linksIn(page).filter((link) => isBroken(page, link))),
		[],
	);
});

test("no page sends a user to the package `belay`, which is someone else's", () => {
	const commandsIn = ({ name }) =>
		readFileSync(join(ROOT, name), "utf8").match(/\b(npx|bunx|dlx)( -\S+)* belay\b/g) ?? [];
	assert.deepEqual(failing(commandsIn), []);
});

test("each page is linked from another", () => {
	const linked = PAGES.flatMap((page) => linksIn(page).map((link) => join(dirname(page.name), link.split("#")[0])));
	assert.deepEqual(
		PAGES.slice(1)
			.map(({ name }) => name)
			.filter((name) => !linked.includes(name)),
		[],
	);
});

test("each of the project's files that the docs name is there", () => {
	const OURS = /^((extension|cli|schemas|profiles|__test__|bench|fuzz|\.ci)\/[\w./-]+|src\/[\w/-]+\.(rs|json))$/;
	assert.deepEqual(
		failing(({ spans }) => spans.filter((it) => OURS.test(it) && !existsSync(join(ROOT, it)))),
		[],
	);
});

test("every key and value of the policy's schema is documented", () => {
	/** Whether one page has the whole key, or has a table of its group's keys and then the rest of it. */
	const isDocumented = (key) =>
		PAGES.some(({ spans, rows }) => {
			const [group, ...rest] = key.split(".");
			const hasGroup = rows.some(([head]) => [`Key of \`${group}\``, `\`${group}\` key`].includes(head));
			const isNamed = (name) => spans.some((span) => span === name || span.startsWith(`${name}.`));
			return isNamed(key) || (hasGroup && rest.some((_, from) => isNamed(rest.slice(from).join("."))));
		});
	assert.deepEqual(
		KEYS.map(({ key }) => key).filter((key) => !isDocumented(key)),
		[],
	);
	const { spans } = pageNamed("docs/policy.md");
	const groups = Object.keys(POLICY_SCHEMA.properties);
	const values = KEYS.flatMap(({ key, schema }) => (key === "version" ? [] : (schema.enum ?? [])));
	const isInReference = (name) => spans.some((span) => span.split(".")[0] === name);
	assert.deepEqual(
		[...groups, ...values].filter((name) => !isInReference(name)),
		[],
	);
});

test("every key that the docs name is in the schema, with the default that they give", async () => {
	const groups = KEYS.filter(({ key, schema }) => !key.includes(".") && schema.properties).map(({ key }) => key);
	const isKey = (text) => new RegExp(`^(${groups.join("|")})\\.(?!(md|json|rs|ts)$)\\w+$`).test(text);
	assert.deepEqual(
		failing(({ spans }) => spans.filter((it) => isKey(it) && !KEYS.some(({ key }) => key === it))),
		[],
	);

	const { cwd, home } = scratch();
	const { settings } = await (await loadPolicy({ cwd, home })).describe();
	const defaults = new Map(settings.map(({ key, value }) => [key, String(value)]));
	/** Each key in a table's first column with the cell beside it. A table of one group's keys may leave the group out. */
	const statedIn = ({ tables }) =>
		tables.flatMap(([[head, column], ...rows]) => {
			const group = column === "Default" && /^(?:Key of `(\w+)`|`(\w+)` key)$/.exec(head)?.slice(1).find(Boolean);
			const keysIn = (cell) => [...cell.matchAll(/`([\w.]+)`/g)].map(([, key]) => (group ? `${group}.${key}` : key));
			return rows.flatMap(([names, cell = ""]) => keysIn(names).map((key) => [key, cell]));
		});
	const misstated = ([key, cell]) => {
		const said = /^(?:`([\w+]+)`$|(on|off)$|(\d+))/.exec(cell)?.slice(1).find(Boolean);
		if (!said || !isKey(key)) return false;
		return ({ on: "true", off: "false" }[said] ?? said) !== (defaults.get(key) ?? "false");
	};
	assert.deepEqual(
		failing((page) => statedIn(page).filter(misstated)),
		[],
	);
});

test("every promised name is documented, and every export is in the API reference", () => {
	const facts = readFileSync(join(ROOT, "__test__/promised/names.txt"), "utf8").split("\n");
	const named = (pattern) => [...new Set(facts.flatMap((fact) => pattern.exec(fact)?.[1] ?? []))];
	const { spans } = pageNamed("docs/api.md");
	assert.deepEqual(
		named(/^(?:export|type) \S+ (\w+)/).filter((name) => !spans.includes(name)),
		[],
	);
	const words = new Set(PAGES.flatMap(({ spans }) => spans.flatMap((span) => span.split(/[\s(]/))));
	const others = named(/^(?:belay \w+ (?=--)|pi |command |tool )(\S+)/);
	assert.ok(others.includes("--start-mode"));
	assert.deepEqual(
		others.filter((name) => !words.has(name)),
		[],
	);
});
