// Finds and loads the addon: the one built or packed here, or else the one in this platform's package.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { currentPlatform, noAddon, packageOf } from "./platform.js";

const require = createRequire(import.meta.url);
const ROOT = dirname(dirname(fileURLToPath(import.meta.url)));

export const ADDON_FILE = findAddon(currentPlatform());
export const addon = load(ADDON_FILE);

function findAddon(platform) {
	const file = `belay.${platform}.node`;
	const local = join(ROOT, "native", file);
	return existsSync(local) ? local : join(findPackage(platform), file);
}

function findPackage(platform) {
	const name = packageOf(platform);
	// Only a release names the platform packages. They would not match the code of any other copy.
	const wanted = require("../package.json").optionalDependencies?.[name];
	if (!wanted) {
		const remedy = existsSync(join(ROOT, "Cargo.toml"))
			? `Run \`npm run build\` in ${ROOT}.`
			: "Install a released pi-belay, or a tarball that was packed on this platform.";
		throw noAddon(`This copy of Belay was not built for ${platform}.`, remedy);
	}
	const reinstall = "Remove pi-belay and install it again on this machine, without omitting optional dependencies.";
	let manifest;
	try {
		manifest = require.resolve(`${name}/package.json`);
	} catch (cause) {
		throw noAddon(`Belay needs the package ${name}, which is not installed.`, reinstall, { cause });
	}
	const { version } = require(manifest);
	if (version !== wanted) throw noAddon(`Belay needs ${name} ${wanted}, but ${version} is installed.`, reinstall);
	return dirname(manifest);
}

function load(file) {
	try {
		return require(file);
	} catch (cause) {
		const [reason] = cause.message.split(/\r?\n/);
		const remedy = "Install pi-belay again. On a system that is too old for its addon, install it from source.";
		throw noAddon(`Belay's addon does not load (${reason}).`, remedy, { cause });
	}
}
