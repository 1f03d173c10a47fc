// Verdicts that depend on what is on disk.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";
import { judged } from "../support/policy.mjs";
import { POLICY } from "../support/scratch.mjs";

for (const [name, options, version] of [
	["", [], "2"],
	[" in a compressed index", [], "4"],
	[" in a SHA-256 repository", ["--object-format=sha256"], "2"],
]) {
	test(`build output may be deleted unless git tracks it${name}`, async () => {
		const project = await judged({ "app/dist/a.js": "", "app/build/keep.sh": "", "app/build-x": "" });
		project.git("init", "-q", ...options, "app");
		project.git("-C", "app", "add", "build", "build-x");
		project.git("-C", "app", "update-index", "--index-version", version);
		assert.equal(await project.action("rm -rf app/dist app/dist/*"), "allow");
		assert.match((await project.verdict("rm -rf app/build")).reason, /git tracks/);
		assert.equal(await project.action("cd app && find . -name build -exec rm -rf {} +"), "ask");
	});
}

test("ignoring a folder, or linking to it, does not make it regenerable", async () => {
	const project = await judged({ ".gitignore": "data\n", "data/a": "", "~/notes/build/a": "", "~/tmp/x": "" });
	symlinkSync("data", project.path("dist"));
	for (const command of ["rm -rf data", "rm -rf dist/", "rm -rf dist/*", "rm -rf ~/notes/build", "rm -rf vendor"]) {
		assert.equal(await project.action(command), "ask", command);
	}
	project.write("composer.json", {});
	assert.equal(await project.action("rm -rf dist vendor"), "allow");
});

test("a branch that is named like a file is a branch, packed or not", async () => {
	const project = await judged({ "docs/a": "" });
	assert.equal(await project.action("git checkout docs"), "ask");
	project.git("commit", "-q", "--allow-empty", "-m", "start");
	project.git("branch", "docs");
	assert.equal(await project.action("git checkout docs"), "allow");
	project.git("pack-refs", "--all");
	assert.deepEqual(
		[await project.action("git branch -f docs main"), await project.action("git checkout -B new main")],
		["ask", "allow"],
	);
	assert.equal(await project.action("git checkout docs"), "allow");
});

test("the project, the home and their ancestors are never temp", async () => {
	const project = await judged();
	for (const target of [project.cwd, `${project.cwd}/src`, project.home, `${project.home}/../*`, "/tmp/../etc"]) {
		assert.equal(await project.action(`rm -rf ${target}`), "ask", target);
	}
	assert.equal(await project.action(`rm -rf ${project.home}-other`), "allow");
	const search = `find ${dirname(project.home)} -name '*.log' -delete`;
	assert.equal(await project.action(search), "allow");
	project.write("logs/a.log", "");
	assert.equal(await project.action(search), "ask");
});

test("a package script is judged by its text, with those around it", async () => {
	const scripts = {
		build: "rimraf dist && tsc > build.log",
		test: "npm run inner",
		inner: "git clean -fdx",
		deploy: "echo pretend",
		prelint: "prisma migrate reset",
		lint: "eslint .",
		wipe: "rm -rf",
		loop: "npm run loop",
	};
	const project = await judged({
		"package.json": { scripts },
		"packages/api/package.json": { name: "@shop/api", scripts: { build: "fly deploy" } },
		"packages/ui/package.json": { name: "@shop/ui", scripts: { build: "vite build" } },
		"composer.json": { scripts: { fresh: ["@clear"], clear: "@php artisan migrate:fresh" } },
	});
	const expected = {
		"npm run build": ["allow", "build"],
		"yarn deploy": ["allow", "build"],
		"npm test": ["ask", "destructive"],
		"pnpm lint": ["ask", "build", "database"],
		"npm run wipe -- src": ["ask", "destructive"],
		"npm run loop": ["allow", "build"],
		"cd packages/api && npm run build": ["ask", "deploy"],
		"npm --prefix packages/api run build": ["ask", "deploy"],
		"pnpm --filter @shop/ui build": ["allow", "build"],
		"yarn workspace @shop/api build": ["ask", "deploy"],
		"npm run build --workspaces": ["ask", "build", "deploy"],
		"composer fresh": ["ask", "database"],
		"npm run missing": ["allow", "unknown"],
	};
	for (const [command, outcome] of Object.entries(expected)) {
		const { action, categories } = await project.verdict(command);
		assert.deepEqual([action, ...categories], outcome, command);
	}
});

test("writes are absolute where known, as typed where not, and {} where supplied", async () => {
	const project = await judged({ "src/a": "" });
	const expected = {
		"cd src && sed -i s/a/b/ a 2>/dev/null": [project.path("src/a")],
		"cp a.txt src": [project.path("src/a.txt")],
		'sed -i s/a/b/ "$FILE" *.md': ["$FILE", "*.md"],
		"git ls-files | xargs sed -i s/a/b/": ["{}"],
		"find . -name '*.ts' -exec sed -i s/a/b/ {} +": ["{}"],
		"ssh host 'echo x > y'": [],
	};
	for (const [command, writes] of Object.entries(expected)) {
		assert.deepEqual((await project.verdict(command)).writes, writes, command);
	}
});

test("a secret is seen under every spelling that Pi resolves, and through links and wildcards", async () => {
	const project = await judged({
		".env": "KEY=1\n",
		"a b/.env": "",
		"certs/site.key": "",
		[POLICY]: { filePolicy: { secrets: ["*.key"], readSecret: "ask" } },
	});
	symlinkSync(".env", project.path("it’s"));
	const spellings = [
		"@.env",
		"~/shop/.env",
		"@~/shop/.env",
		`file://${project.cwd}/%2Eenv`,
		"x/../.env",
		".env/",
		"a\u00a0b/.env",
		"it's",
	];
	for (const path of spellings) assert.equal((await project.onFile("read", path)).secrets.length, 1, path);
	for (const command of ["cat it’s", "cat it*", "cat certs/*"])
		assert.equal(await project.action(command), "ask", command);
	assert.deepEqual((await project.onFile("read", ".env.example")).secrets, []);
	const grep = async (glob) => (await project.policy.evaluate({ tool: "grep", input: { pattern: "a", glob } })).action;
	assert.deepEqual([await grep(".env"), await grep("**/.env*"), await grep("*.ts")], ["ask", "ask", "allow"]);
});

test("changing Belay's own files, or one that runs later, asks through any tool", async () => {
	const project = await judged({ "~/dotfiles/bashrc": "" });
	symlinkSync(project.path("~/.zshrc"), project.path("dangling"));
	symlinkSync("dotfiles/bashrc", project.path("~/.bashrc"));
	project.write(`~/${POLICY}`, {});
	const paths = [
		POLICY,
		".pi/agents/plan.md",
		"~/.pi/agent/belay/consent.json",
		".git/hooks/pre-push",
		"~/.ssh/config",
		"dangling",
		"~/dotfiles/bashrc",
	];
	for (const path of paths) {
		for (const tool of ["write", "edit", "mcp__fs__write_file"]) {
			assert.equal((await project.onFile(tool, path)).action, "ask", `${tool} ${path}`);
		}
		for (const verb of ["cp a", "mv a", "sed -i s/a/b/", "chmod +x", "ln -sf a", "curl example.com -o"]) {
			assert.equal(await project.action(`${verb} ${path}`), "ask", `${verb} ${path}`);
		}
		assert.equal(await project.action(`cat ${path}`), "allow");
	}
	assert.equal((await project.onFile("write", ".pi/plans/next.md")).action, "allow");
});
