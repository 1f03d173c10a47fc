// Installs what is missing, then builds the addon, its keeper and the TypeScript. Everything goes to stderr, so that Pi's own
// output can be piped through `npm start`.
import { execSync, spawnSync } from "node:child_process";
import { copyFileSync, renameSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

function run(line) {
	const { status } = spawnSync(line, { shell: true, stdio: ["ignore", 2, 2] });
	if (status !== 0) process.exit(status ?? 1);
}

function buildKeeper() {
	const ask = (line) => execSync(line, { encoding: "utf8" }).trim();
	const folder = JSON.parse(ask("cargo metadata --no-deps --format-version 1")).target_directory;
	const target = process.env.CARGO_BUILD_TARGET ?? ask("rustc --print host-tuple");
	// Every command pays for the keeper's start, and so for loading libc. Not every system has a static one.
	const isStatic = target.endsWith("linux-gnu") && isAbsolute(ask("cc -print-file-name=libc.a"));
	const flags = isStatic ? "-- -C target-feature=+crt-static" : "";
	run(`cargo rustc --release --locked --target ${target} --package belay-keeper ${flags}`);
	// A keeper that is running cannot be overwritten, only replaced.
	copyFileSync(`${folder}/${target}/release/belay-keeper`, "native/belay-keeper.new");
	renameSync("native/belay-keeper.new", "native/belay-keeper");
}

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
	run("npm ci --include=dev --loglevel=error");
}
run("napi build --platform --release --no-js --output-dir native -- --locked");
await import("./exports.mjs");
if (process.platform !== "win32") buildKeeper();
await import("./compile.mjs");
