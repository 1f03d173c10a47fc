// Finding other languages' tools from a scratch home.
import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";

/** Pi runs in a scratch home, where version managers would find no toolchain. */
export const TOOLCHAINS = {
	RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
	PYENV_ROOT: process.env.PYENV_ROOT ?? join(homedir(), ".pyenv"),
	// With an empty cache, Go would compile its standard library for each test.
	GOCACHE: process.env.GOCACHE ?? join(homedir(), ".cache/go-build"),
};

/** A test's `skip` option, unless `command` works here. */
export const without = (command) =>
	spawnSync("bash", ["-c", command], { env: { ...TOOLCHAINS, PATH: process.env.PATH, HOME: "/" } }).status !== 0 &&
	`\`${command}\` does not work here`;
