// A toy indexer: `export function` defines, and a name before `(` calls.
import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readJson, wiringFile, writeJson } from "./state.js";

export function build(root) {
	const files = readdirSync(root, { recursive: true }).sort();
	const sources = files.filter((file) => file.endsWith(".ts"));
	const text = (file) => readFileSync(join(root, file), "utf8");
	const symbols = sources.flatMap((path) =>
		[...text(path).matchAll(/export function (\w+)/g)].map(([, name]) => ({ id: `${path}#${name}`, name, path })),
	);
	const edges = sources.flatMap((source) =>
		symbols
			.filter(({ name, path }) => path !== source && text(source).includes(`${name}(`))
			.map(({ id }) => ({ source, target: id, relation: "calls" })),
	);
	const scopes = files.filter((file) => file.endsWith("/package.json")).map((file) => ({ prefix: dirname(file) }));
	const nodes = [...sources.map((path) => ({ id: path, name: basename(path), path })), ...symbols];
	if (!existsSync(wiringFile(root))) appendFileSync(join(root, ".gitignore"), "/graft/\n");
	writeJson(wiringFile(root), { meta: { version: 1, scopes }, nodes, edges });
	return nodes.length;
}

/** A query with the word "vaguely" matches weakly. */
export function ask(root, query, within = "") {
	const hits = (readJson(wiringFile(root))?.nodes ?? [])
		.filter(({ id, name, path }) => id !== path && path.startsWith(within) && query.includes(name))
		.map(({ name, path }) => ({ title: name, pointer: `${path}:L1-L1` }));
	return { query, hits, coverageStrong: query.includes("vaguely") ? 0 : 1 };
}
