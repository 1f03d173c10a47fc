// What the gate says is lost, in real repositories. The commands are judged, never run.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { judged } from "../support/policy.mjs";
import { POLICY } from "../support/scratch.mjs";

function commit(project, name, text) {
	project.write(name, text);
	project.git("add", name);
	project.git("commit", "-qm", text);
}

test("a hard reset names the commits that it drops, loose or packed, as git counts them", async () => {
	const project = await judged();
	const said = async (command) => /` (.*)\. \[/.exec((await project.verdict(command)).reason)[1];
	for (const text of ["1", "2"]) commit(project, "a", text);
	project.git("tag", "-am", "v1", "v1");
	project.git("switch", "-qc", "theirs");
	commit(project, "b", "theirs");
	project.git("update-ref", "refs/remotes/origin/main", "HEAD");
	project.git("switch", "-q", "main");
	for (const text of ["3", "4", "5"]) commit(project, "a", text);
	project.git("config", "branch.main.remote", "origin");
	project.git("config", "branch.main.merge", "refs/heads/main");
	project.git("remote", "add", "origin", "../origin");
	assert.equal(await said("git fetch && git reset --hard origin/main"), "drops 3 commits from main");
	assert.equal(await said("git reset --hard HEAD^"), "drops 1 commit from main");
	assert.equal(await project.action("git reset --hard"), "allow");
	assert.equal(await project.action("./edit.sh && git reset --hard"), "ask");

	project.git("merge", "-q", "--no-edit", "theirs");
	const short = project.git("rev-parse", "--short", "HEAD~2").trim();
	for (const prepare of [() => {}, () => project.git("gc", "-q")]) {
		prepare();
		for (const revision of ["origin/main", "@{u}", "v1", "HEAD~3", "HEAD^2", "main^^", short]) {
			const count = project.git("rev-list", "--count", `${revision}..HEAD`).trim();
			assert.equal(await said(`git reset --hard '${revision}'`), `drops ${count} commits from main`, revision);
		}
	}
	project.write("a", "edited");
	assert.equal(await said("git reset --hard"), "discards uncommitted changes");
	project.git("add", "a");
	assert.match(await said("git reset --hard v1"), /^drops 5 commits from main, and discards uncommitted changes$/);
	assert.match(await said('git reset --hard "$REV"'), /drops any commits that \$REV lacks/);
});

test("taking one side of a conflict runs, unless it would discard other edits too", async () => {
	const project = await judged();
	for (const name of ["a", "b"]) commit(project, name, "base");
	project.git("switch", "-qc", "theirs");
	commit(project, "a", "theirs");
	project.git("switch", "-q", "main");
	commit(project, "a", "ours");
	const actions = (...commands) => Promise.all(commands.map(project.action));
	assert.deepEqual(await actions("git merge theirs || git checkout --ours a"), ["allow"]);
	assert.throws(() => project.git("merge", "theirs"));
	const sides = ["git checkout --ours a", "git restore --theirs -- a", "git checkout --theirs ."];
	assert.deepEqual(await actions(...sides, "git checkout -- a"), ["allow", "allow", "allow", "ask"]);
	project.write("b", "edited");
	assert.deepEqual(await actions(...sides, "git checkout --ours b"), ["allow", "allow", "ask", "ask"]);
});

test("a policy that sets filePolicy.redirect means every redirection", async () => {
	const commands = ["echo a >> b", "ls > b", "ls | tee -a b", "echo a > tmp/b", "echo a > b"];
	for (const redirect of ["block", "ask", "allow"]) {
		const project = await judged({ [`~/${POLICY}`]: { filePolicy: { redirect } } });
		for (const command of commands) assert.equal(await project.action(command), redirect, command);
	}
});

test("the cluster that kubectl would use decides, unless the call may choose another", async () => {
	delete process.env.KUBECONFIG;
	const project = await judged({ "~/.kube/config": "kind: Config\ncurrent-context: kind-dev\n" });
	const actions = (...commands) => Promise.all(commands.map(project.action));
	const others = [
		"kubectx prod && kubectl delete ns a",
		"KUBECONFIG=b kubectl delete ns a",
		"helm un a --kube-context b",
	];
	assert.deepEqual(await actions("kubectl delete ns a", ...others), ["allow", "ask", "ask", "ask"]);
	project.write("~/.kube/config", "current-context: prod\n");
	assert.deepEqual(await actions("kubectl delete ns a"), ["ask"]);
});

test("killing this process by its id is killing Pi", async () => {
	const project = await judged();
	assert.match((await project.verdict(`kill ${process.pid}`)).reason, /kills Pi itself/);
	assert.equal(await project.action(`kill ${process.pid + 1}`), "allow");
});

test("restoring a file asks only if that loses an edit, staged or not", async () => {
	const project = await judged();
	commit(project, "a", "base");
	const actions = () => Promise.all(["git restore a", "git checkout HEAD -- a"].map(project.action));
	assert.deepEqual(await actions(), ["allow", "allow"]);
	rmSync(project.path("a"));
	assert.deepEqual(await actions(), ["allow", "allow"]);
	project.write("a", "edited");
	assert.deepEqual(await actions(), ["ask", "ask"]);
	project.git("add", "a");
	assert.deepEqual(await actions(), ["allow", "ask"]);
});

test("a scratch folder that holds a repository is not scratch", async () => {
	const project = await judged({ "temp/a": "x" });
	assert.equal(await project.action("rm -rf temp"), "allow");
	project.git("init", "-q", "temp/work/clone");
	const actions = await Promise.all(["rm -rf temp", "rm -rf temp/*", "rm -rf temp/a"].map(project.action));
	assert.deepEqual(actions, ["ask", "ask", "allow"]);
});

test("git's aliases are judged as what they stand for, by the gate and by rules", async () => {
	const project = await judged({
		"~/.gitconfig": "[alias]\n\tpf = push --force # careful\n\tlg = log --format='%C(red)%h %s'\n",
		[`~/${POLICY}`]: { rules: [{ id: "a", when: { tool: "Bash", program: "git", args: "tag" }, action: "block" }] },
	});
	const aliases = {
		co: "checkout",
		again: "pf",
		tidy: '!f() { rm -r "$1"; }; f',
		t: "tag",
		status: "push",
	};
	for (const [name, text] of Object.entries(aliases)) project.git("config", `alias.${name}`, text);
	const expected = {
		ask: ["git pf", "git -C . again", "git co -- .", "git tidy src"],
		allow: ["git lg", "git co -b topic", "git tidy /tmp/a", "git status"],
		block: ["git t v1"],
	};
	for (const [action, commands] of Object.entries(expected)) {
		for (const command of commands) assert.equal(await project.action(command), action, command);
	}
});

test("a branch rule follows every change of branch in the call", async () => {
	const rules = [{ id: "a", when: { args: "commit", branch: "main" }, action: "block" }];
	const project = await judged({ [`~/${POLICY}`]: { rules } });
	project.git("switch", "-qc", "topic");
	const expected = {
		block: [
			"git rebase x main",
			"git symbolic-ref HEAD refs/heads/main",
			"git stash branch main",
			". ./a.sh",
			'eval "$A"',
		],
		allow: ["git rebase main", "git rebase --onto x main", "source .venv/bin/activate"],
	};
	for (const [action, commands] of Object.entries(expected)) {
		for (const command of commands) assert.equal(await project.action(`${command} && git commit`), action, command);
	}
});
