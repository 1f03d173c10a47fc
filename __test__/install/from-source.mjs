// Installs from git, which build from source.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, mkdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import {
	assertHasTypes,
	assertPiIsGuarded,
	assertRunsInNode,
	attempt,
	newProject,
	pathWith,
	piCommand,
	piInstall,
	succeed,
} from "../support/install.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";

const ask = (program, ...args) => execFileSync(program, args, { cwd: ROOT, encoding: "utf8" }).trim();

/** A repository of the files as they are now, committed or not. Belay's own crates go unoptimised, to save minutes. */
function snapshot() {
	const profile = (crate) => `[profile.release.package.${crate}]\nopt-level = 0\n`;
	const repository = scratch({ ".cargo/config.toml": profile("belay") + profile("belay-keeper") });
	for (const file of ask("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")) {
		if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), repository.path(file));
	}
	repository.git("add", "--all");
	repository.git("commit", "--quiet", "--message", "Snapshot");
	repository.git("update-server-info");
	return repository;
}

/** The crates that the checkout has compiled. A copy, so that these builds cannot replace the checkout's. */
function compiledCrates() {
	const from = JSON.parse(ask("cargo", "metadata", "--no-deps", "--format-version", "1")).target_directory;
	const to = scratch().path("~/target");
	for (const folder of ["", ask("rustc", "--print", "host-tuple")]) {
		mkdirSync(join(to, folder), { recursive: true });
		if (existsSync(join(from, folder, "release"))) ask("cp", "-pR", join(from, folder, "release"), join(to, folder));
	}
	return to;
}

/** Pi takes no `file:` URL. This is git's plain HTTP protocol, which is only files. */
async function serve(repository) {
	const server = createServer(async ({ url }, response) => {
		const file = new URL(url, "http://host").pathname.replace("/user/pi-belay.git", "").replace("/user/pi-belay", "");
		const content = await readFile(repository.path(`.git${file}`)).catch(() => undefined);
		response.writeHead(content ? 200 : 404).end(content);
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	after(() => server.close());
	return `http://127.0.0.1:${server.address().port}/user/pi-belay.git`;
}

const repository = snapshot();
const url = await serve(repository);

/** Puts these scripts ahead of the real compilers. */
function compilers(project, scripts) {
	for (const [name, script] of Object.entries(scripts)) {
		project.write(`~/bin/${name}`, `#!/bin/sh\n${script}\n`);
		chmodSync(project.path(`~/bin/${name}`), 0o755);
	}
	return { PATH: pathWith(project.path("~/bin")), CC: undefined };
}

/** The environment of a real build, which notes each use of cargo. */
function watchedBuild(project) {
	const cargo = `echo "$*" >> '${project.path("~/cargo.log")}'; exec '${ask("sh", "-c", "command -v cargo")}' "$@"`;
	return { ...compilers(project, { cargo }), CARGO_TARGET_DIR: compiledCrates() };
}
const buildsIn = (project) => project.read("~/cargo.log").match(/--package belay-keeper/g).length;

describe("with the compilers", { concurrency: true }, () => {
	test("`pi install` builds it once, keeps only the results, and guards Pi", async () => {
		const project = newProject();
		await piInstall(project, url, watchedBuild(project));
		assert.equal(buildsIn(project), 1);
		await assertPiIsGuarded(project);

		const clone = project.path("~/.pi/agent/git/127.0.0.1/user/pi-belay");
		const added = ask("git", "-C", clone, "status", "--short", "--ignored").split("\n");
		assert.deepEqual(
			added.filter((line) => !/^!! (dist\/|node_modules\/|native\/belay.*)$/.test(line)),
			[],
		);
		assert.equal(existsSync(join(clone, "node_modules/typescript")), false);
	});

	test("npm builds it once, and it works in plain Node, with types", async () => {
		const project = newProject();
		await succeed("npm", ["install", `git+${pathToFileURL(repository.cwd)}`], {
			cwd: project.cwd,
			env: watchedBuild(project),
		});
		assert.equal(buildsIn(project), 1);
		await assertRunsInNode(project);
		await assertHasTypes(project);
	});
});

test("npm's global install, which cannot work without --install-links, says so at once", async () => {
	const project = scratch();
	const args = ["install", "--global", "--prefix", project.path("~/global"), `git+${pathToFileURL(repository.cwd)}`];
	const { code, stderr } = await attempt("npm", args, { cwd: project.cwd });
	assert.notEqual(code, 0);
	assert.match(stderr, /Add --install-links/);
});

test("without Rust, `pi install` fails with one message and installs nothing", async () => {
	const project = newProject();
	const { code, stdout, stderr } = await piCommand(
		project,
		["install", url],
		compilers(project, { cargo: "exit 127" }),
	);
	assert.notEqual(code, 0);
	assert.equal(
		`${stdout}${stderr}`.match(/from source needs Rust 1\.\d+ or later.*pi install npm:pi-belay/g).length,
		1,
	);
	assert.match((await piCommand(project, ["list"])).stdout, /No packages/);
});

for (const [lack, scripts, expected] of [
	["an old Rust", { cargo: "echo cargo 1.9.0" }, /needs Rust 1\.\d+ or later, and this is 1\.9\. Run `rustup update`/],
	["no C compiler", { cc: "exit 127" }, /needs a C compiler/],
]) {
	test(`with ${lack}, the build says so before it downloads anything`, async () => {
		const options = { cwd: repository.cwd, env: compilers(scratch(), scripts) };
		const { code, stderr } = await attempt("npm", ["run", "--silent", "build"], options);
		assert.equal(code, 1);
		assert.match(stderr, expected);
		assert.equal(stderr.trim().split("\n").length, 1);
		assert.equal(repository.exists("node_modules"), false);
	});
}
