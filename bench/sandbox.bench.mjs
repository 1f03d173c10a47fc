// What one command costs in the sandbox, beside bare bubblewrap and sandbox-runtime. Each does what Pi's tool would:
// all its work before and after the command, and `bash -c true` in between. The peers need bubblewrap, socat and rg.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";
import { OUTSIDE_TEMP } from "../__test__/support/confined.mjs";
import { confinementAbility } from "../dist/extension/host/confinement.js";
import { run } from "../index.js";
import { repositoryOf } from "./repository.mjs";
import { microseconds, percentile, table } from "./support.mjs";

const ROUNDS = 101;
const COMMAND = ["bash", "-c", "true"];

async function toEnd(program, ...args) {
	const [code] = await once(spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] }), "close");
	if (code !== 0) throw new Error(`${program} failed`);
}

async function measure(files) {
	const project = await repositoryOf(files, OUTSIDE_TEMP);
	// A home that has been lived in.
	for (const name of [".ssh/id_ed25519", ".aws/credentials", ".config/gh/hosts.yml"]) project.write(`~/${name}`, "");
	for (let at = 0; at < 40; at++) for (const folder of ["~", "~/.config"]) project.write(`${folder}/.app-${at}/a`, "");
	process.env.HOME = project.home;
	process.chdir(project.cwd);
	const filesystem = { denyRead: ["~/.ssh", "~/.aws", "~/.config/gh"], allowWrite: [".", "/tmp"], denyWrite: [] };
	await SandboxManager.initialize({ network: { allowedDomains: [], deniedDomains: [] }, filesystem });
	const binds = ["--ro-bind", "/", "/", "--dev", "/dev", "--bind", "/tmp", "/tmp", "--bind", project.cwd, project.cwd];
	const ways = [
		() => toEnd(...COMMAND),
		async () => {
			const { exitCode, stderr } = await run({ program: COMMAND[0], args: COMMAND.slice(1), sandbox: true });
			if (exitCode !== 0) throw new Error(stderr);
		},
		() => toEnd("bwrap", "--unshare-user", "--unshare-pid", ...binds, "--proc", "/proc", ...COMMAND),
		async () => {
			await toEnd("sh", "-c", await SandboxManager.wrapWithSandbox("true"));
			SandboxManager.cleanupAfterCommand();
		},
	].map((work) => ({ work, times: [] }));
	for (let round = 0; round < ROUNDS; round++) {
		for (const { work, times } of round % 5 === 0 ? ways : ways.slice(0, -1)) times.push(await microseconds(work));
	}
	await SandboxManager.reset();
	const [bare, belay, bubblewrap, runtime] = ways.map(({ times }) => percentile(times, 0.5) / 1000);
	return [`${files}`, bare, belay, bubblewrap, runtime, (belay / bubblewrap).toFixed(2)];
}

const ability = await confinementAbility();
if (ability.level === "none") console.log(`Skipped: ${ability.reason}.`);
else {
	table(`Median ms for one command, at the level "${ability.level}"`, [
		["Files", "No sandbox", "Belay", "bubblewrap", "sandbox-runtime", "Belay ÷ bubblewrap"],
		await measure(1000),
		await measure(100_000),
	]);
}
