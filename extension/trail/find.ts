import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { isProgram, searchPath } from "../host/programs.js";

/** The names that Trail's own shim accepts (Trail's src/claude/shim-template.ts), each with its command. */
const PACKAGES: Record<string, Install["name"]> = {
	"@trailhq/trail-code": "trail",
	"@trailhq/trail": "trail",
	"@nanonets/graft": "graft",
};
export const FORMATTER = "dist/claude/format.js";
const MAX_FILE_BYTES = 1 << 20;
const IS_WINDOWS = process.platform === "win32";

/** An installed Trail. */
export interface Install {
	/** The package's folder, which supplies the formatter and the hooks. */
	root: string;
	name: "trail" | "graft";
	version: string | undefined;
	/** The program, and its first arguments, that runs Trail's command line. */
	command: [string, ...string[]];
	/** The Node that runs hook workers. */
	node: string;
}

type Package = Pick<Install, "root" | "name" | "version"> & { script: string | undefined };

/**
 * The highest version of Trail on this machine. It starts no process.
 *
 * A copy in the project's `node_modules` would run inside Pi, so it counts only when `trustedProject` is given.
 */
export function findTrail(env: NodeJS.ProcessEnv, trustedProject?: string): Install | undefined {
	const folders = searchPath(env);
	const onPath = (name: string, suffix: string) =>
		folders.map((folder) => join(folder, IS_WINDOWS ? name + suffix : name)).filter(isProgram);
	// In Pi's compiled binary, `execPath` is Pi.
	const isNode = !process.versions.bun && /^node/i.test(basename(process.execPath));
	const node = isNode ? process.execPath : onPath("node", ".exe")[0];
	if (!node) return undefined;

	const executables = ["trail", "graft"].flatMap((name) => onPath(name, ".cmd"));
	const candidates = [
		...executables.flatMap((file) => [...ancestors(realpathSync(file)).slice(1, 8), ...installedIn(dirname(file))]),
		...recordedInstall(env),
		...(trustedProject ? ancestors(trustedProject).flatMap(installedIn) : []),
		...[dirname(dirname(node)), dirname(node), ...npmPrefixes(env)].flatMap((prefix) => [
			...installedIn(join(prefix, "lib")),
			...installedIn(prefix),
		]),
	];
	const packages = candidates.flatMap((folder) => usablePackage(folder) ?? []);
	const best = packages.toSorted((one, other) => compareVersions(other.version, one.version))[0];
	if (!best) return undefined;
	// The user's own command comes first, though it may be a shim for another version. A `.cmd` file would need a shell.
	const executable = executables.find((file) => basename(file) === best.name);
	const { root, name, version, script } = best;
	if (executable) return { root, name, version, node, command: [executable] };
	return script ? { root, name, version, node, command: [node, join(root, script)] } : undefined;
}

/** The version that `text` holds, such as the output of `trail --version`. */
export function versionIn(text: unknown): string | undefined {
	return typeof text === "string" ? text.match(/^(?:\w+ )?v?(\d+\.\d+\.\d+[\w.+-]*)\s*$/m)?.[1] : undefined;
}

/** Trail's own order: a pre-release counts as its release, and an unreadable version loses. */
function compareVersions(one = "", other = ""): number {
	const release = (version: string) => version.split(/[-+]/)[0] ?? "";
	return release(one).localeCompare(release(other), "en", { numeric: true });
}

export function trailHome(env: NodeJS.ProcessEnv): string {
	return env.TRAIL_HOME || join(env.HOME ?? homedir(), ".trail");
}

/** `path` and each folder above it, nearest first. */
export function ancestors(path: string): string[] {
	const paths = [path];
	for (let at = path; dirname(at) !== at; at = dirname(at)) paths.push(dirname(at));
	return paths;
}

/** The object in one of Trail's small JSON files. A missing or half-written one is empty. */
export function readObject(file: string): Record<string, unknown> {
	try {
		return { ...JSON.parse(textIn(file).trim() || "{}") };
	} catch {
		return {};
	}
}

/** Empty unless it is a small file that can be read. A repository can supply some of these, and Pi waits for the read. */
function textIn(file: string): string {
	try {
		const found = statSync(file, { throwIfNoEntry: false });
		return found?.isFile() && found.size <= MAX_FILE_BYTES ? readFileSync(file, "utf8") : "";
	} catch {
		return "";
	}
}

function usablePackage(root: string): Package | undefined {
	if (!existsSync(join(root, FORMATTER))) return undefined;
	const manifest = readObject(join(root, "package.json"));
	const name = PACKAGES[String(manifest.name)];
	if (!name) return undefined;
	const script = typeof manifest.bin === "string" ? manifest.bin : Object(manifest.bin)[name];
	return { root: realpathSync(root), name, version: versionIn(manifest.version), script };
}

function installedIn(folder: string): string[] {
	return Object.keys(PACKAGES).map((name) => join(folder, "node_modules", name));
}

/** Where Trail noted that it is installed, unless somebody else could have written the note. */
function recordedInstall(env: NodeJS.ProcessEnv): string[] {
	const file = join(trailHome(env), "install.json");
	const { claudeDist } = readObject(file);
	if (typeof claudeDist !== "string" || !isAbsolute(claudeDist)) return [];
	const { uid, mode } = statSync(file);
	return IS_WINDOWS || (uid === process.getuid?.() && (mode & 0o022) === 0) ? [join(claudeDist, "../..")] : [];
}

/** Where `npm install -g` may put things. Asking npm would start a process for every user who has no Trail. */
function npmPrefixes(env: NodeJS.ProcessEnv): string[] {
	const home = env.HOME ?? homedir();
	const configured = textIn(join(home, ".npmrc")).match(/^\s*prefix\s*=\s*["']?(.+?)["']?\s*$/m)?.[1];
	const prefixes = [
		env.npm_config_prefix,
		env.NPM_CONFIG_PREFIX,
		configured?.replace(/^~|^\$\{HOME\}/, () => home),
		env.APPDATA && join(env.APPDATA, "npm"),
	];
	return prefixes.flatMap((prefix) => (prefix && isAbsolute(prefix) ? prefix : []));
}
