// What a build needs: Rust and a C compiler from the machine, and the `devDependencies` from npm.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { currentPlatform } from "../native/platform.js";
import { ask, fail, ROOT, run } from "./run.mjs";

/** Stops with one message, before anything is downloaded, if this machine cannot build Belay. */
export function requireCompilers() {
	try {
		currentPlatform();
	} catch (error) {
		fail(error.message);
	}
	const [, oldest] = readFileSync(join(ROOT, "Cargo.toml"), "utf8").match(/^rust-version = "(.+)"/m);
	const found = ask("cargo --version")?.match(/\d+\.\d+/)?.[0];
	const lacks = (need, remedy) =>
		fail(
			`Building Belay from source needs ${need}. ${remedy}, or install the prebuilt package: pi install npm:pi-belay`,
		);
	if (!found) lacks(`Rust ${oldest} or later, and \`cargo\` does not run`, "Get it from https://rustup.rs");
	if (found.localeCompare(oldest, "en", { numeric: true }) < 0) {
		lacks(`Rust ${oldest} or later, and this is ${found}`, "Run `rustup update`");
	}
	// Rust finds Visual Studio's compiler by itself, and explains its absence.
	if (process.platform !== "win32" && ask(`${process.env.CC ?? "cc"} --version`) === undefined) {
		lacks("a C compiler, and none runs", "Install gcc or clang");
	}
}

export const hasBuildTools = () => existsSync(join(ROOT, "node_modules/@napi-rs/cli"));

/** Installs the locked packages in `cwd`, whatever flags the npm that started this script passed down. */
export function installBuildTools(cwd, flags = "") {
	const here = "--prefix . --global=false --dry-run=false --json=false";
	const env = { BELAY_SKIP_BUILD: "1" };
	run(`npm ci ${here} --include=dev --include=optional --loglevel=error ${flags}`, { cwd, env });
}
