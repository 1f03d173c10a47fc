// Packs what was built as the tarballs of a release: node scripts/pack-release.mjs FOLDER (main | PLATFORM)...
import { chmodSync, cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { packageOf, TARGETS } from "../native/platform.js";
import { crateLicences } from "./licences.mjs";
import { fail, ROOT, run } from "./run.mjs";

const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
const main = manifestIn(ROOT);
const isBinary = (path) => /(\.node|belay-keeper)$/.test(path);

function requireBuilt(file) {
	if (!existsSync(join(ROOT, file))) fail(`${file} has not been built.`);
}

/** No binaries and no scripts. The platform packages are named only here: no lockfile can hold them before they exist. */
function stageMain(stage) {
	requireBuilt("dist");
	for (const file of [...main.files.filter((it) => !it.startsWith("scripts/")), "README.md", "LICENSE"]) {
		cpSync(join(ROOT, file), join(stage, file), { recursive: true, filter: (path) => !isBinary(path) });
	}
	const { scripts, devDependencies, allowScripts, napi, ...manifest } = main;
	const packages = [...TARGETS.keys()].map((platform) => [packageOf(platform), main.version]);
	return { ...manifest, optionalDependencies: Object.fromEntries(packages) };
}

function stagePlatform(stage, platform) {
	const folder = join(ROOT, "npm", platform);
	const manifest = manifestIn(folder);
	if (manifest.version !== main.version)
		fail(`npm/${platform} is not at ${main.version}. Set versions with \`npm version\`.`);
	for (const file of manifest.files.filter(isBinary)) {
		requireBuilt(`native/${file}`);
		cpSync(join(ROOT, "native", file), join(stage, file));
		chmodSync(join(stage, file), 0o755);
	}
	cpSync(join(ROOT, "LICENSE"), join(stage, "LICENSE"));
	writeFileSync(join(stage, "README.md"), `${manifest.description}. Install \`${main.name}\`, which picks it.\n`);
	writeFileSync(join(stage, "THIRD-PARTY-LICENSES"), crateLicences(TARGETS.get(platform)));
	return manifest;
}

/** The registry accepts provenance only from the repository that the manifest names. */
function origin({ GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: name } = process.env) {
	return server && name ? { repository: { type: "git", url: `git+${server}/${name}.git` } } : {};
}

const [destination, ...names] = process.argv.slice(2);
if (names.length === 0 || names.some((name) => name !== "main" && !TARGETS.has(name))) {
	fail(`Usage: node scripts/pack-release.mjs FOLDER (${["main", ...TARGETS.keys()].join(" | ")})...`);
}
mkdirSync(destination, { recursive: true });
for (const name of names) {
	const stage = mkdtempSync(join(tmpdir(), "belay-pack-"));
	process.on("exit", () => rmSync(stage, { recursive: true }));
	const manifest = name === "main" ? stageMain(stage) : stagePlatform(stage, name);
	writeFileSync(join(stage, "package.json"), `${JSON.stringify({ ...manifest, ...origin() }, null, 2)}\n`);
	run("npm pack --loglevel=error", { cwd: stage, env: { npm_config_pack_destination: resolve(destination) } });
}
