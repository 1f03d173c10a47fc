import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { oneLine } from "../host/text.js";
import type { ResearchCall } from "./call.js";
import { jsonOf, requireSuccess } from "./http.js";
import { type Registry, registryFor } from "./npm-registry.js";

interface Input {
	package?: string;
	query?: string;
	limit?: number;
}

/** What a publisher wrote, so any field may be of any type. */
type Manifest = Record<string, unknown>;

interface Packument {
	"dist-tags"?: Record<string, string>;
	versions?: Record<string, Manifest>;
	time?: Record<string, string>;
}

const SPEC = /^(?<name>(?:(?<scope>@[\w~-][\w.~-]*)\/)?[a-z\d~-][\w.~-]*)(?:@(?<version>.+))?$/i;
const UNTRUSTED = " The project's .npmrc was left out, since the project is not trusted: see /belay trust.";

export async function run({ session, ctx, input, signal }: ResearchCall<Input>): Promise<string> {
	const [spec, query] = [input.package?.trim(), input.query?.trim()];
	if (!spec === !query) throw new Error("Give either `package` or `query`.");
	// A repository's .npmrc can name any address, and send it any variable of the environment.
	const project = folderWithNpmrc(ctx.cwd);
	const isLeftOut = project !== undefined && !(await session.trusted(ctx));
	const registry = (scope?: string) => registryFor(scope, isLeftOut ? undefined : project, signal);
	const note = isLeftOut ? UNTRUSTED : "";
	if (query) return `${await search(registry(), query, input.limit ?? 8)}\n${note}`.trim();

	const { name, scope, version = "latest" } = SPEC.exec(spec ?? "")?.groups ?? {};
	if (!name) throw new Error(`"${oneLine(spec ?? "")}" is not a package's name.`);
	const source = registry(scope);
	const reply = await source.get(name.replace("/", "%2f"));
	if (reply.status === 404) throw new Error(`${source.name} has no package ${name}.${note}`);
	requireSuccess(reply, source.name);
	return `${describe(name, version, jsonOf<Packument>(reply, source.name))}\n${note}`.trim();
}

/** The nearest folder of the project with an `.npmrc`. In a workspace, that is its root. */
function folderWithNpmrc(cwd: string): string | undefined {
	for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder)) {
		const has = (name: string) => existsSync(join(folder, name));
		if (has(".npmrc") && (has("package.json") || has(".git"))) return folder;
		if (has(".git")) break;
	}
	return undefined;
}

function describe(name: string, wanted: string, { "dist-tags": tags = {}, versions = {}, time }: Packument): string {
	const version = new Map(Object.entries(tags)).get(wanted) ?? wanted.replace(/^v(?=\d)/, "");
	const manifest = Object.hasOwn(versions, version) ? versions[version] : undefined;
	const recent = Object.keys(versions).slice(-10).join(", ");
	if (!manifest) {
		throw new Error(`${name} has no version or tag "${oneLine(wanted)}". Its last versions: ${recent || "none"}.`);
	}
	const facts = {
		deprecated: manifest.deprecated,
		description: manifest.description,
		license: field(manifest.license, "type"),
		homepage: manifest.homepage,
		repository: field(manifest.repository, "url"),
		published: time?.[version],
		engines: pairs(manifest.engines),
		dependencies: pairs(manifest.dependencies),
		"peer dependencies": pairs(manifest.peerDependencies),
		tags: pairs(tags),
		"last versions": recent,
	};
	const lines = Object.entries(facts).flatMap(([label, value]) =>
		typeof value === "string" && value !== "" ? `${label}: ${oneLine(value, 2000)}` : [],
	);
	return [`${name}@${version}`, ...lines].join("\n");
}

async function search(registry: Registry, text: string, limit: number): Promise<string> {
	const reply = await registry.get(`-/v1/search?${new URLSearchParams({ text, size: String(limit) })}`);
	if (reply.status === 404) throw new Error(`${registry.name} offers no search. Look a package up by its name.`);
	requireSuccess(reply, registry.name);
	const { objects } = jsonOf<{ objects?: Array<{ package?: Manifest }> }>(reply, registry.name);
	if (!Array.isArray(objects)) throw new Error(`${registry.name} did not answer with a list of packages.`);
	const lines = objects
		.slice(0, limit)
		.map(({ package: found = {} }) => oneLine(`${found.name}@${found.version} ${found.description ?? ""}`, 300));
	return lines.join("\n") || "No package matches.";
}

const isRecord = (value: unknown): value is Manifest => typeof value === "object" && value !== null;

/** Some fields are text in one package, and an object that holds the text in another. */
const field = (value: unknown, key: string) => (isRecord(value) ? value[key] : value);

const pairs = (value: unknown) =>
	Object.entries(isRecord(value) ? value : {})
		.map((pair) => pair.join(" "))
		.join(", ");
