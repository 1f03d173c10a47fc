// Runs boundary.mjs as an ordinary user, at each level in turn.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import { compile, confined, LEVELS, OUTSIDE_TEMP, withoutLandlock } from "../support/confined.mjs";
import { POLICY, scratch } from "../support/scratch.mjs";
import { handOver, reachableRoot, USER } from "../support/unprivileged.mjs";

let calls;

async function holds(limit, under, user = USER) {
	const [place, root] = [scratch({}, under), reachableRoot()];
	mkdirSync(place.path("~/home"));
	calls ??= compile(place, "calls");
	handOver(place);
	const env = { PATH: "/usr/bin:/bin", HOME: place.path("~/home"), CALLS: calls, BELAY_SANDBOX_LEVEL: limit };
	const { stdout } = await promisify(execFile)(
		join(root, "node_modules/.bin/node"),
		[join(root, "__test__/sandbox/boundary.mjs")],
		{
			...user,
			env: { ...env, EXPECTED_LEVEL: limit.split(":")[0] },
		},
	);
	assert.match(stdout, /The boundary holds/);
}

for (const [limit, skip] of LEVELS) {
	test(`the boundary holds at ${limit}`, { skip }, () => holds(limit, OUTSIDE_TEMP));
	if (!limit.includes(":")) {
		test(`at ${limit}, a home that lies in /tmp is not temp`, { skip }, () => holds(limit, "/tmp"));
		test(`at ${limit}, it holds for the user who runs the tests`, { skip }, () => holds(limit, OUTSIDE_TEMP, {}));
	}
}

describe("the sandbox", { skip: withoutLandlock }, () => {
	const sandboxed = (project, command, options) =>
		confined(project, command, { confine: false, sandbox: true, ...options });

	test("a .git that names another repository opens nothing there", async () => {
		const [project, other] = [scratch({ "~/plain/a": "" }, OUTSIDE_TEMP), (name) => `~/other/${name}`];
		project.git("init", "-q", project.path("~/other"));
		const plain = { ...project, cwd: project.path("~/plain") };
		for (const pointer of [
			"echo gitdir: ~/other/.git >.git",
			"ln -s ~/other/.git .git",
			"mkdir .git; echo ~/other/.git >.git/commondir",
		]) {
			await confined(plain, `rm -rf .git; ${pointer}`, { confine: false });
			assert.notEqual((await sandboxed(plain, `touch ${other(".git/strayed")}`)).exitCode, 0, pointer);
		}
	});

	test("started in the home, it writes nothing there", async () => {
		const project = scratch({}, OUTSIDE_TEMP);
		const { stdout } = await sandboxed(
			{ ...project, cwd: project.home },
			"touch a || touch $TMPDIR/a && ls a $TMPDIR/a",
		);
		assert.equal(stdout, `${project.path("~/tmp/a")}\n`);
	});

	test("its lists and review's do not widen each other, and a project's need trust", async () => {
		const policy = { sandbox: { writable: ["~/a"] }, confinement: { writable: ["~/b"] } };
		const project = scratch({ [POLICY]: policy, "~/a/x": "", "~/b/x": "" }, OUTSIDE_TEMP);
		const command = "for name in a b; do touch ~/$name/x && echo $name; done";
		const env = { BELAY_POLICY: project.path(POLICY) };
		assert.equal((await sandboxed(project, command)).stdout, "");
		assert.equal((await sandboxed(project, command, { env })).stdout, "a\n");
		assert.equal((await confined(project, command, { env })).stdout, "b\n");
	});

	test("it leaves nothing in the project, and where there is none nothing runs", async () => {
		const project = scratch({}, OUTSIDE_TEMP);
		assert.equal((await sandboxed(project, "ls -A")).stdout, ".git\n");
		const error = async (options) => (await sandboxed(project, "touch ran", options)).error;
		assert.match(await error({ env: { BELAY_SANDBOX_LEVEL: "none" } }), /did not run/);
		assert.match(await error({ env: { BELAY_SANDBOX_LEVEL: "fll" } }), /must be full, basic or none/);
		assert.match(await error({ sandbox: { ports: [80] } }), /`sandbox` takes .* not `ports`/);
		assert.equal(project.exists("ran"), false);
	});
});
