// The default list of programs that stay, tried on the real daemons.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync } from "node:fs";
import { test } from "node:test";
import { bash } from "../support/model.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { scratch } from "../support/scratch.mjs";
import { LEVEL, marked, withoutProc } from "../support/survivors.mjs";

const shell = (command, cwd) => spawnSync("bash", ["-c", command], { cwd, encoding: "utf8" });
const postgres = `${shell("ls -d /usr/lib/postgresql/*/bin | tail -1").stdout.trim()}`;
/** PostgreSQL refuses to run as root. */
const unprivileged = process.getuid?.() === 0 ? "setpriv --reuid 65534 --regid 65534 --clear-groups " : "";
const pg = (command) => `${unprivileged}${postgres}/${command}`;
const credentialCache = 'git credential-cache --socket "$PWD/cache/socket"';

const DAEMONS = {
	tmux: {
		start: "tmux -S tmux.socket new -d cat",
		ask: "tmux -S tmux.socket ls",
		stop: "tmux -S tmux.socket kill-server",
	},
	"ssh-agent": {
		start: 'ssh-agent -s -a "$PWD/agent.socket" | grep SSH_',
		ask: "SSH_AUTH_SOCK=agent.socket ssh-add -l | grep 'no identities'",
		stop: (said) => `kill ${said.match(/SSH_AGENT_PID=(\d+)/)[1]}`,
	},
	git: {
		start: `printf 'url=https://shop.test\\nusername=me\\npassword=word\\n' | ${credentialCache} store`,
		ask: `echo url=https://shop.test | ${credentialCache} get | grep username=me`,
		stop: `${credentialCache} exit`,
	},
	dirmngr: {
		start: 'mkdir -m 700 gnupg && gpgconf --homedir "$PWD/gnupg" --launch dirmngr',
		ask: `gpg-connect-agent --homedir "$PWD/gnupg" --no-autostart --dirmngr 'getinfo pid' /bye | grep ^D`,
		stop: 'gpgconf --homedir "$PWD/gnupg" --kill dirmngr',
	},
	[`${postgres}/pg_ctl`]: {
		start: `${pg("initdb -N data")} && ${pg(`pg_ctl -D data -l data/log -o "-h '' -k $PWD" start`)}`,
		ask: pg(`psql -h "$PWD" -c 'select 1' postgres`),
		stop: pg("pg_ctl -D data -m immediate stop"),
	},
};

for (const [program, { start, ask, stop }] of Object.entries(DAEMONS)) {
	const name = program.split("/").at(-1);
	const skip = withoutProc || (shell(`command -v ${program}`).status !== 0 && `${name} is not installed`);
	test(`what ${name} starts still answers after kill -9 of Pi, and its neighbour is gone`, { skip }, async (t) => {
		const [project, neighbour] = [scratch(), marked(t)];
		const folder = project.path("run");
		mkdirSync(folder);
		chmodSync(project.home, 0o755);
		chmodSync(folder, 0o777);
		const pi = await rpcPi(t, project, { script: [bash(`cd run && ${start}; ${neighbour.sleep} &`)] });
		await pi.prompt();
		await pi.settled();
		const [{ text }] = pi.toolResults();
		t.after(() => shell(typeof stop === "string" ? stop : stop(text), folder));
		// At `group`, a daemon that detaches at once is never seen, and so is not named.
		if (LEVEL !== "group") assert.match(text, /will outlive Pi/);
		assert.doesNotMatch(text, /Still running.*Pi quits/);
		await neighbour.alive(1);
		pi.child.kill("SIGKILL");
		await neighbour.gone();
		const { status, stderr } = shell(ask, folder);
		assert.equal(status, 0, stderr);
	});
}
