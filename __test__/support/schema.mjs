import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./scratch.mjs";

export const POLICY_SCHEMA = JSON.parse(readFileSync(join(ROOT, "schemas/policy.schema.json"), "utf8"));

/** Every key that a JSON Schema admits, dotted, with its own schema and whether it is required. Lists are seen through. */
export function keysOf(schema, root = schema, prefix = "") {
	const resolved = (node) => (node.$ref ? root.$defs[node.$ref.split("/").at(-1)] : node);
	const object = resolved(resolved(schema).items ?? schema);
	return Object.entries(object.properties ?? {}).flatMap(([name, node]) => [
		{ key: prefix + name, schema: resolved(node), isRequired: object.required?.includes(name) ?? false },
		...keysOf(node, root, `${prefix}${name}.`),
	]);
}
