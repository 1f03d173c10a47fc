// What a remembered yes covers.
import assert from "node:assert/strict";
import { test } from "node:test";
import { loadPolicy } from "#native";
import { scratch } from "../support/scratch.mjs";

async function approving(command, project = scratch({ "app/a": "" })) {
	const policy = await loadPolicy({ cwd: project.cwd, home: project.home });
	const explain = (command) => policy.explain({ tool: "bash", command });
	const { objections } = await explain(command);
	assert.notEqual(objections.length, 0);
	const approve = (forGood) =>
		policy.approve(
			objections.map(({ key }) => key),
			forGood,
		);
	return { project, policy, objections, approve, action: async (command) => (await explain(command)).verdict.action };
}

const CASES = [
	{
		approved: "git push origin main",
		same: [
			"git add . && timeout 9 git push -u origin main | tail",
			...["git push", "git push origin", "git push origin HEAD", "git push origin HEAD:refs/heads/main"],
			...["cd app && git push origin main", "git -C app push origin main:main", "git switch main && git push"],
			'B=$(git branch --show-current); git push --set-upstream origin "$B"',
			"git push origin $(git rev-parse --abbrev-ref HEAD)",
		],
		other: [
			"git push -f origin main",
			"git push origin +main",
			"git push prod main",
			...["git push origin other", "git push origin other:main", "git push origin main:other", "git push --tags"],
			...["git push --force-with-lease", "git push origin :main", "git push -d origin main", "git push --all"],
			...["git switch -c other && git push", "git checkout other; git push origin HEAD", "git push origin main other"],
			...["git remote set-url origin ../b && git push", "git -c remote.origin.url=../b push", "cd .. && git push"],
			...["git rebase x other && git push", "git symbolic-ref HEAD refs/heads/other; git push"],
			...["git stash branch other && git push", "source a.sh && git push"],
			"git push origin main; rm -r src",
		],
	},
	{
		approved: "psql -h localhost shop -c 'DELETE FROM carts WHERE id = 1'",
		same: ["echo 'delete from carts where id = 2' | psql -h localhost shop"],
		other: [
			"psql -h db.example.com shop -c 'DELETE FROM carts WHERE id = 1'",
			"psql -h localhost -p 6543 shop -c 'DELETE FROM carts WHERE id = 1'",
			"psql -h localhost shop -c 'DELETE FROM carts'",
			"psql -h localhost shop -c 'DROP TABLE carts'",
			"ssh db \"psql -h localhost shop -c 'DELETE FROM carts WHERE id = 1'\"",
		],
	},
	{
		approved: "npx prisma migrate deploy",
		same: ["CI=1 pnpm exec prisma migrate deploy"],
		other: [
			"DATABASE_URL=postgres://db.example.com/shop npx prisma migrate deploy",
			"export DATABASE_URL=postgres://db.example.com/shop; npx prisma migrate deploy",
			"source .env.production && npx prisma migrate deploy",
			"npx prisma migrate reset",
			"npx dotenv -e .env.production -- npx prisma migrate deploy",
			"railway run npx prisma migrate deploy",
			"export $(cat .env.production | xargs) && npx prisma migrate deploy",
			"set -a; AUTH_DATABASE_URL=postgres://prod/a; npx prisma migrate deploy",
		],
	},
	{ approved: "rm -rf data", same: ["cd app && rm -r ../data/"], other: ["rm -rf data src", "cd app && rm -rf data"] },
	{ approved: "git clean -fd data", same: [], other: ["git -C app clean -fd data", "git clean -fdx data"] },
	{ approved: `psql -c 'DELETE FROM "public"."a"'`, same: [], other: [`psql -c 'DELETE FROM "public"."b"'`] },
	{
		approved: "mysql -e 'USE test; DROP TABLE a'",
		same: [],
		other: ["mysql -e 'USE prod; DROP TABLE a'", "mysql -e 'USE test; DROP TABLE a, b'"],
	},
	{
		approved: "aws secretsmanager delete-secret --secret-id=dev",
		same: [],
		other: ["aws secretsmanager delete-secret --secret-id=prod"],
	},
	{
		approved: "pulumi stack select dev && pulumi destroy",
		same: [],
		other: ["pulumi stack select prod && pulumi destroy"],
	},
	{
		approved: "docker exec dev rm -rf /data",
		same: [],
		other: ["docker exec prod rm -rf /data", "docker -H prod exec dev rm -rf /data"],
	},
	{
		approved: "kubectl --context dev apply -f a.yml",
		same: ["kubectl apply -f a.yml --context=dev"],
		other: ["kubectl --context prod apply -f a.yml"],
	},
	{ approved: 'rm -rf "$A"', same: [], other: ['A=$(cat x); rm -rf "$A"'] },
];

for (const { approved, same, other } of CASES) {
	test(`yes to ${approved}`, async () => {
		const { approve, action } = await approving(approved);
		await approve(false);
		for (const command of [approved, ...same]) assert.equal(await action(command), "allow", command);
		for (const command of other) assert.equal(await action(command), "ask", command);
	});
}

test("yes to pushing the current branch is no yes for another branch", async () => {
	const { project, approve, action } = await approving("git push");
	await approve(false);
	assert.deepEqual([await action("git push"), await action("git switch other && git push")], ["allow", "ask"]);
	project.git("switch", "-qc", "other");
	assert.equal(await action("git push"), "ask");
});

test("a bare push is the push that git's settings make of it", async () => {
	const { project, approve, action } = await approving("git push origin main");
	await approve(false);
	const after = (...setting) => project.git("config", ...setting) || action("git push");
	assert.equal(await after("branch.main.remote", "origin"), "allow");
	assert.equal(await after("branch.main.merge", "refs/heads/live"), "allow");
	assert.equal(await after("push.default", "upstream"), "ask");
	assert.equal(await after("push.default", "matching"), "ask");
	assert.equal(await after("push.default", "current"), "allow");
	assert.equal(await after("remote.pushDefault", "prod"), "ask");
});

test("a yes that was stored for one spelling of a push still holds", async () => {
	const { project, policy, action } = await approving("git push");
	await policy.approve([`git push from main in ${project.cwd}`], true);
	assert.deepEqual([await action("git push"), await action("git push -f")], ["allow", "ask"]);
});

test("a yes to something computed does not outlast the session, and no key holds a password", async () => {
	for (const command of ['git push "$REMOTE"', 'eval "$X"']) {
		assert.equal((await approving(command)).objections[0].mayLast, false, command);
	}
	for (const command of [
		"PGPASSWORD=hunter2 psql postgres://me:hunter2@db/shop -c 'DROP TABLE a'",
		"mysql -phunter2 -e 'DROP TABLE a'",
	]) {
		assert.doesNotMatch((await approving(command)).objections[0].key, /hunter2/);
	}
});

test("approvals made at once are all kept, for their own project only", async () => {
	const project = scratch({ "~/other/a": "" });
	const commands = Array.from({ length: 8 }, (_, index) => `rm -r /srv/${index}`);
	const sessions = await Promise.all(commands.map((command) => approving(command, project)));
	await Promise.all(sessions.map(({ approve }) => approve(true)));
	for (const command of commands) assert.equal(await sessions[0].action(command), "allow");
	await approving(commands[0], { cwd: project.path("~/other"), home: project.home });
});

test("a damaged store approves nothing, and is not overwritten", async () => {
	const file = "~/.pi/agent/belay/consent.json";
	const { project, policy, approve } = await approving("git push", scratch({ [file]: '{ "version": 1, "proj' }));
	await assert.rejects(approve(true), /consent\.json/);
	assert.equal(project.read(file), '{ "version": 1, "proj');
	assert.match((await policy.notices())[0], /nothing in it counts/);
});
