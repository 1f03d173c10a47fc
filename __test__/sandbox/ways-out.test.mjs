// Which calls leave the sandbox, and at what price. The commands are only judged, never run.
import assert from "node:assert/strict";
import { test } from "node:test";
import { requestFor } from "../../dist/extension/host/confinement.js";
import { loadPolicy } from "../../native/index.js";
import { OUTSIDE_TEMP, withoutLandlock } from "../support/confined.mjs";
import { POLICY, scratch } from "../support/scratch.mjs";

/** Gives a judge that says `outside`, `asks`, `asks once`, `asks for PATH`, `refused` or `inside`. */
async function judgeIn(project, isAsked) {
	const policy = await loadPolicy({ cwd: project.cwd, home: project.home });
	const request = await requestFor("work", { PATH: "/usr/bin:/bin" });
	const judge = async (command) => {
		const wish = { write: [], read: [], outside: false, isAsked };
		const { refusal, isOutside, questions, writable } = await policy.passage({ tool: "bash", command }, wish, request);
		if (refusal) return "refused";
		if (questions.length === 0) return isOutside ? "outside" : "inside";
		if (!isOutside) return `asks for ${writable.join().replace(project.home, "~")}`;
		return questions[0].key ? "asks" : "asks once";
	};
	return async (cases) => {
		for (const [command, expected] of Object.entries(cases)) assert.equal(await judge(command), expected, command);
	};
}

test("a command that the gate asks about goes outside in the same prompt, if it must", {
	skip: withoutLandlock,
}, async () => {
	const expect = await judgeIn(scratch({ "x.sh": "", "src/a": "", "~/notes/a": "" }, OUTSIDE_TEMP), true);
	await expect({
		"git push origin main": "asks",
		"git status && git push && git log --oneline -3": "asks once",
		"git push -u origin $(git branch --show-current)": "asks once",
		"npm publish": "asks once",
		"rm -r ~/notes": "asks",
		"npm test && git push": "refused",
		"./x.sh > ~/out.log": "asks for ~/out.log",
		"rm -r src": "inside",
		'rm -r "$X"': "inside",
		"git reset --hard": "inside",
		"pkill node": "inside",
	});
});

test("a named command stays inside if it could run what the model can edit", { skip: withoutLandlock }, async () => {
	const outside = ["git", "gh", "ssh", "rsync", "docker", "npm"];
	const project = scratch({ [`~/${POLICY}`]: { sandbox: { outside } } }, OUTSIDE_TEMP);
	project.git("init", "-q", "nested");
	const expect = await judgeIn(project, false);
	const leave = ["git fetch", "gh pr view 1", "ssh host uptime", "rsync -av a host:b", "docker compose up -d"];
	const stay = ["git -c core.sshCommand=./x fetch", "git fetch --upl=./x", "git push nested", "git -C nested fetch"];
	stay.push("cd nested && git fetch", "git rebase -x ./x", "gh alias set x '!y'", "npm view x", "gh pr view $N");
	stay.push("ssh -oProxyCommand=./later.sh host", "rsync -ave 'npm test' a host:b", "gh pr list >~/a");
	await expect(Object.fromEntries([...leave.map((it) => [it, "outside"]), ...stay.map((it) => [it, "inside"])]));
	project.write(".git/hooks/pre-commit", "");
	await expect({ "git push": "outside", "git commit -S -m a": "inside", "gh pr checkout 1": "inside" });
	project.git("config", "core.sshCommand", "./x");
	await expect({ "git push": "inside", "gh pr view 1": "inside" });
});
