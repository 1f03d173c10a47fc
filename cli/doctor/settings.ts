import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../extension/host/text.js";
import { expand } from "../paths.js";
import type { Place } from "./finding.js";
import type { Answers } from "./pi.js";

export const REMOTE = /^(npm:|git:|git@|(https?|ssh):\/\/)/;
export const TARBALL = /\.(tgz|tar\.gz)$/;

export interface Manifest {
	name: string;
	version: string;
	root: string;
	extensions: string[];
}

/** A package or an extension that Pi's settings or its `extensions` folder name. */
export interface Entry {
	scope: "user" | "project";
	kind: "package" | "extension" | "discovered";
	source: string;
	/** The settings file or the folder that names it. */
	namedIn: string;
	/** Where it is on disk, if it is. */
	path: string | undefined;
	manifest: Manifest | undefined;
	/** Whether the settings choose among its extensions. */
	isFiltered: boolean;
	/** Whether that choice plainly leaves none. */
	isDisabled: boolean;
	/** Whether Pi takes it from the settings at all. It passes over those of a project that it does not trust. */
	isListed: boolean;
}

export interface Configuration {
	entries: Entry[];
	/** The settings files that Pi cannot read. */
	broken: Array<{ file: string; cause: string }>;
}

/** What Pi is told to load, for the user and for the project. Nothing in it is run. */
export function readConfiguration({ cwd, agentDir }: Place, answers: Answers | undefined): Configuration {
	const configuration: Configuration = { entries: [], broken: [] };
	for (const [scope, base] of [["user", agentDir] as const, ["project", join(cwd, ".pi")] as const]) {
		const [file, folder] = [join(base, "settings.json"), join(base, "extensions")];
		const add = (kind: Entry["kind"], source: string, isFiltered: boolean, isDisabled = false) => {
			const key = `${scope} ${source}`;
			const place = REMOTE.test(source) ? answers?.packages.get(key) : expand(source, base);
			const path = place && existsSync(place) ? realpathSync(place) : undefined;
			const manifest = path && !TARBALL.test(path) ? manifestAround(path) : undefined;
			const isListed = scope === "user" || (answers?.packages.has(key) ?? false);
			const namedIn = kind === "discovered" ? folder : file;
			configuration.entries.push({ scope, kind, source, namedIn, path, manifest, isFiltered, isDisabled, isListed });
		};
		let settings: Record<string, unknown> = {};
		try {
			settings = readJson(file);
		} catch (error) {
			configuration.broken.push({ file, cause: messageOf(error) });
		}
		for (const item of listIn(settings.packages)) {
			const { source = item, extensions, autoload } = Object(item);
			const isFiltered = extensions !== undefined || autoload === false;
			if (typeof source === "string")
				add("package", source, isFiltered, Array.isArray(extensions) && !extensions.length);
		}
		const patterns = listIn(settings.extensions).filter((item) => typeof item === "string");
		const hasExceptions = patterns.some((pattern) => /^[!-](?!builtin:)/.test(pattern));
		for (const source of patterns.filter((it) => !/^[!+-]|[*?]/.test(it))) add("extension", source, hasExceptions);
		const isFolder = statSync(folder, { throwIfNoEntry: false })?.isDirectory();
		for (const name of isFolder ? readdirSync(folder) : []) add("discovered", join(folder, name), hasExceptions);
	}
	return configuration;
}

/** Whether `entry` is the package `name`. One that is not on disk is known only by how its source is spelled. */
export function isPackage({ manifest, source }: Entry, name: string, spelling: RegExp): boolean {
	return manifest ? manifest.name === name : spelling.test(source.split(/[\\/]/).slice(-2).join("/"));
}

/** How to take `entry` out of Pi. */
export function removal({ kind, scope, source, namedIn }: Entry): string {
	if (kind === "discovered") return `Move ${source} out of that folder`;
	if (kind === "extension") return `Delete ${JSON.stringify(source)} from "extensions" in ${namedIn}`;
	// Pi stores a local path from its settings file, but reads an argument from the working directory.
	const argument = REMOTE.test(source) ? source : expand(source, dirname(namedIn));
	return `Run \`pi remove ${scope === "project" ? "-l " : ""}${quoted(argument)}\``;
}

export function quoted(word: string): string {
	return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The manifest of the package at `path` or, for an extension's own file, of the Pi package that holds it. */
export function manifestAround(path: string): Manifest | undefined {
	for (let root = path; root !== dirname(root); root = dirname(root)) {
		const file = join(root, "package.json");
		if (!existsSync(file)) continue;
		try {
			const { name, version, pi } = readJson(file);
			if (root !== path && (!pi || path.slice(root.length).includes(".pi"))) return undefined;
			const extensions = listIn(Object(pi).extensions).map(String);
			return { name: String(name), version: String(version), root, extensions };
		} catch {
			return undefined;
		}
	}
	return undefined;
}

function readJson(file: string): Record<string, unknown> {
	const stats = statSync(file, { throwIfNoEntry: false });
	if (stats && !stats.isFile()) throw new Error("it is not a file");
	return Object(JSON.parse((stats && new TextDecoder().decode(readFileSync(file))) || "{}"));
}

const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
