// Compiles the TypeScript into dist/, and bundles what Pi loads: Node takes longer over many small modules than all
// the rest of Belay's start. The API and the command use the modules as they are.
import { spawnSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { isAbsolute } from "node:path";
import { build } from "rolldown";

rmSync("dist", { recursive: true, force: true });
const { status } = spawnSync("tsc", { shell: true, stdio: ["ignore", 2, 2] });
if (status !== 0) process.exit(status ?? 1);
// npm marks it only when it makes the link, and a `belay` that is linked here must outlast a build.
chmodSync("dist/cli/belay.js", 0o755);

await build({
	input: "dist/extension/features.js",
	platform: "node",
	external: (id) => !/^[.#]/.test(id) && !isAbsolute(id),
	plugins: [
		{
			name: "let the addon's loader look from its own place",
			transform: {
				filter: { id: /native[\\/]load\.js$/ },
				handler: (code) => code.replaceAll("import.meta.url", 'new URL("../../../native/load.js", import.meta.url)'),
			},
		},
	],
	// What a feature imports on first use stays a file of its own, and takes what it shares from the first.
	preserveEntrySignatures: "allow-extension",
	output: {
		dir: "dist/extension/bundle",
		format: "esm",
		chunkFileNames: "[name].js",
		minifyInternalExports: false,
		comments: false,
	},
});
