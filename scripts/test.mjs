// Runs the Rust tests and then the Node tests, on what `npm run build` has made.
import { spawnSync } from "node:child_process";
import { targetOfThisMachine } from "./build-native.mjs";
import { ROOT } from "./run.mjs";

function test(program, args) {
	const { status } = spawnSync(program, args, { cwd: ROOT, stdio: "inherit" });
	if (status !== 0) process.exit(status ?? 1);
}

// The build has compiled the dependencies. Only Belay's own crates are compiled again, with their checks on.
const checked = ["belay", "belay-keeper"].flatMap((crate) =>
	["opt-level=0", "debug-assertions=true", "overflow-checks=true"].map(
		(setting) => `--config=profile.release.package.${crate}.${setting}`,
	),
);
const targets = ["--workspace", "--lib", "--bins"];
test("cargo", ["test", ...targets, "--locked", "--release", "--target", targetOfThisMachine(), ...checked]);
test(process.execPath, ["scripts/test-node.mjs"]);
