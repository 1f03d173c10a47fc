// Runs every benchmark, or those named: npm run bench -- gate
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";

const all = readdirSync(import.meta.dirname).flatMap((file) => file.match(/^(.*)\.bench\.mjs$/)?.[1] ?? []);
const wanted = process.argv.length > 2 ? process.argv.slice(2) : all;
console.log(`${cpus().length} × ${cpus()[0].model}, ${process.platform}, Node ${process.version}`);
for (const name of wanted) {
	if (!all.includes(name)) throw new Error(`There is no benchmark "${name}". There are: ${all.join(", ")}`);
	console.log(`\n# ${name}`);
	// Each in a process of its own, so that one's heap does not slow the next.
	const { status } = spawnSync(process.execPath, [join(import.meta.dirname, `${name}.bench.mjs`)], {
		stdio: "inherit",
	});
	if (status !== 0) process.exitCode = 1;
}
