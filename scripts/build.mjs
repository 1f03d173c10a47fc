// Installs what is missing, then builds the addon, its keeper and the TypeScript. Everything goes to stderr, so that Pi's own
// output can be piped through `npm start`.
import { execSync, spawnSync } from "node:child_process";
import { copyFileSync, renameSync, rmSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

function run(line) {
	const { status } = spawnSync(line, { shell: true, stdio: ["ignore", 2, 2] });
	if (status !== 0) process.exit(status ?? 1);
}

/** Cargo builds the keeper along with the addon, but napi copies only the addon. */
function placeKeeper() {
	const ask = (line) => execSync(line, { encoding: "utf8" }).trim();
	const folder = JSON.parse(ask("cargo metadata --no-deps --format-version 1")).target_directory;
	const target = process.env.CARGO_BUILD_TARGET ?? ask("rustc --print host-tuple");
	// A keeper that is running cannot be overwritten, only replaced.
	copyFileSync(`${folder}/${target}/release/belay-keeper`, "native/belay-keeper.new");
	renameSync("native/belay-keeper.new", "native/belay-keeper");
}

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
	run("npm ci --include=dev --loglevel=error");
}
run("napi build --platform --release --esm --output-dir native -- --locked");
if (process.platform !== "win32") placeKeeper();
rmSync("dist", { recursive: true, force: true });
run("tsc");
