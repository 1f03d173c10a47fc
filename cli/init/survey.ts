import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { loadPolicy, Tracker, Workspace } from "#native";
import { packageFile } from "../../extension/host/package-files.js";

const MAX_DEPTH = 4;
const MAX_FOLDERS = 2000;
const MAX_PROJECTS = 8;
/** Names that need no quoting in a command, a glob or a comment. Others are passed over. */
const PLAIN = /^[\p{L}\p{N}_.@][\p{L}\p{N}_.@-]*$/u;
/** Folders whose manifests, keys and migrations are not the project's own. */
const NOT_OURS =
	/^(\..*|vendor|third_party|fixtures|testdata|tests?|__tests?__|spec|examples?|samples?|templates?|docs?)$/;

/** What `init` reads of a file in `profiles/`. */
interface Profile {
	profile: string;
	detectWhen: string[];
	sources?: string[];
	packageManagers?: Record<string, string>;
	outputs: string[];
	caches: string[];
}

/** What stands in a project. */
export interface Survey {
	profiles: string[];
	/** The files and folders near its top, with forward slashes. */
	paths: string[];
	/** The commands that Belay would take for its checks. */
	checks: string[];
	/** For each profile, the package managers whose lock files are there. */
	managers: Map<string, Array<{ name: string; lockFile: string }>>;
}

export const NOTHING: Survey = { profiles: [], paths: [], checks: [], managers: new Map() };

export async function survey(cwd: string): Promise<Survey> {
	const folder = packageFile("profiles");
	const known: Profile[] = readdirSync(folder).map((file) => JSON.parse(readFileSync(join(folder, file), "utf8")));
	const paths = pathsIn(cwd, new Set(known.flatMap(({ outputs, caches }) => [...outputs, ...caches])));
	const managers: Survey["managers"] = new Map();
	const top = await lookAt(cwd);
	const profiles = new Set(top.profiles);
	const below = new Set<string>();
	for (const { profile, detectWhen, sources, packageManagers = {} } of known) {
		const lockFiles = Object.entries(packageManagers).filter(([file]) => paths.some((it) => basename(it) === file));
		managers.set(
			profile,
			lockFiles.map(([lockFile, name]) => ({ name, lockFile })),
		);
		// The checks at the top are taken to cover the packages below that share its language.
		if (profiles.has(profile) || !sources) continue;
		const folders = paths.filter((path) => detectWhen.includes(basename(path))).map((path) => dirname(path));
		for (const it of folders.filter((it) => it !== "." && !folders.some((above) => it.startsWith(`${above}/`)))) {
			profiles.add(profile);
			below.add(it);
		}
	}
	const checks = [...top.checks];
	for (const it of [...below].slice(0, MAX_PROJECTS)) {
		checks.push(...(await lookAt(join(cwd, it))).checks.map((check) => `cd ${it} && ${check}`));
	}
	profiles.delete("generic");
	return { profiles: [...profiles], paths, checks, managers };
}

/** The profiles that the gate finds in `cwd`, and the checks that verification runs there. */
async function lookAt(cwd: string): Promise<{ profiles: string[]; checks: string[] }> {
	const policy = await loadPolicy({ cwd, trusted: false });
	const validations = (await new Tracker(new Workspace(policy, [])).validations()) as Array<{
		command: string;
		folder: string;
	}>;
	const own = validations.filter(({ folder }) => basename(folder) === basename(cwd));
	return { profiles: (await policy.describe()).profiles, checks: own.map(({ command }) => command) };
}

/** Nearest first. It follows no link, and enters no folder of dependencies or output. */
function pathsIn(cwd: string, generated: Set<string>): string[] {
	const paths: string[] = [];
	const folders = ["."];
	for (const folder of folders) {
		for (const entry of entriesOf(join(cwd, folder)).filter(({ name }) => PLAIN.test(name))) {
			const path = posix.join(folder, entry.name);
			paths.push(path);
			const isOurs = entry.isDirectory() && !generated.has(entry.name) && !NOT_OURS.test(entry.name);
			if (isOurs && path.split("/").length <= MAX_DEPTH && folders.length < MAX_FOLDERS) folders.push(path);
		}
	}
	return paths;
}

function entriesOf(folder: string) {
	try {
		return readdirSync(folder, { withFileTypes: true }).sort((one, other) => (one.name < other.name ? -1 : 1));
	} catch {
		// Such as a database's volume, which belongs to another user.
		return [];
	}
}
