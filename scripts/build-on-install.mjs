// Builds from source during an install, which may have left out the build's tools, as Pi's git install does.
import { cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fail, ROOT, replaceFile, run } from "./run.mjs";
import { hasBuildTools, installBuildTools, requireCompilers } from "./toolchain.mjs";

const BUILD = "node scripts/build.mjs --installed";

/** Where `npm install git+URL` clones to. */
const isNpmClone = /_cacache.tmp.git-clone/.test(ROOT);

export function buildOnInstall() {
	if (isNpmClone && process.env.npm_config_global === "true" && process.env.npm_config_install_links !== "true") {
		fail("npm would link the global pi-belay to a clone that it then deletes. Add --install-links to the command.");
	}
	// npm prepares its clone twice: when it installs there, and when it packs it.
	if (isNpmClone && existsSync(join(ROOT, "dist"))) return;
	if (hasBuildTools()) run(BUILD);
	else buildInCopy();
}

/** Keeps only the results, so the tools and a gigabyte of Rust's by-products do not stay on the user's disk. */
function buildInCopy() {
	requireCompilers();
	// Not in the temporary folder, which may be small or forbid running programs.
	const copy = join(ROOT, ".source-build");
	const remove = (folder) => rmSync(folder, { recursive: true, force: true });
	remove(copy);
	process.on("exit", () => remove(copy));
	for (const name of readdirSync(ROOT).filter((it) => ![".git", "node_modules", "target", "dist"].includes(it))) {
		cpSync(join(ROOT, name), join(copy, name), { recursive: true });
	}
	installBuildTools(copy, "--ignore-scripts");
	run("npm run --prefix . --global=false --silent build -- --installed", { cwd: copy });

	for (const name of readdirSync(join(copy, "native")).filter((it) => it.startsWith("belay"))) {
		replaceFile(join(copy, "native", name), join(ROOT, "native", name));
	}
	remove(join(ROOT, "dist"));
	cpSync(join(copy, "dist"), join(ROOT, "dist"), { recursive: true });
}
