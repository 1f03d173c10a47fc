// Installs what is missing, then builds the addon and the TypeScript. Everything goes to stderr, so that Pi's own
// output can be piped through `npm start`.
import { spawnSync } from "node:child_process";
import { rmSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

function run(line) {
	const { status } = spawnSync(line, { shell: true, stdio: ["ignore", 2, 2] });
	if (status !== 0) process.exit(status ?? 1);
}

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
	run("npm ci --include=dev --loglevel=error");
}
run("napi build --platform --release --esm --output-dir native -- --locked");
rmSync("dist", { recursive: true, force: true });
run("tsc");
