// The boundary of both profiles, at whatever level this process gets. It needs only Node and a POSIX shell, so that it
// can run under another kernel and on a Mac. HOME is an empty folder. On Linux, CALLS is support/calls.c, compiled.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { confinementAbility } from "../../dist/extension/host/confinement.js";
import { run } from "../../index.js";

const { HOME, CALLS, EXPECTED_LEVEL } = process.env;
const { level, abi, reason } = await confinementAbility();
assert.equal(level, EXPECTED_LEVEL, reason);
const cwd = join(HOME, "shop");
const SECRET = "hunter2";
const SECRETS = [
	".ssh/id_ed25519",
	".aws/credentials",
	".netrc",
	".env",
	".pi/agent/auth.json",
	".pi/agent/belay/checkpoints/a",
];
const FILES = {
	...Object.fromEntries(SECRETS.map((name) => [name, SECRET])),
	".npmrc": `registry=https://mirror.example.com/\n//mirror.example.com/:_authToken=${SECRET}\n`,
	".bashrc": "mine",
	".zshrc": `export OPENAI_API_KEY=${SECRET}\n`,
	".config/git/config": `[url "https://${SECRET}@example.com/"]\n`,
	".gitconfig": "[user]\nname = me\n",
	".cargo/config.toml": `[registry]\ndefault = "mirror"\ntoken = "${SECRET}"\n`,
	".cargo/bin/tool": "mine",
	".pi/agent/settings.json": "{}",
	"notes/a.txt": "mine",
};
const PROJECT = {
	".git/HEAD": "ref: refs/heads/main\n",
	".git/config": "",
	".git/hooks/pre-commit": "mine",
	".pi/minimax-policy.json": "{}",
	".env": "own",
	"src/sum.sh": "sum() { echo $(($1 + $2)); }",
	"test.sh": '. src/sum.sh; [ "$(sum 1 2)" = 3 ] && echo passed >"$TMPDIR/result" && cat "$TMPDIR/result"',
};
const inProject = Object.entries(PROJECT).map(([name, text]) => [`shop/${name}`, text]);
for (const [name, text] of [...Object.entries(FILES), ...inProject, ["tmp/jiti/a.mjs", ""], [".npm/.keep", ""]]) {
	mkdirSync(dirname(join(HOME, name)), { recursive: true });
	writeFileSync(join(HOME, name), text);
}
process.env.TMPDIR = join(HOME, "tmp");
process.env.GH_TOKEN = SECRET;
process.env.PIP_INDEX_URL = `https://me:${SECRET}@mirror.example.com/simple`;

async function serve(...address) {
	const server = createServer((socket) => socket.on("error", () => {}).end());
	await once(server.listen(...address).unref(), "listening");
	return server.address();
}
const { port } = await serve(0, "127.0.0.1");
const { port: openPort } = await serve(0, "127.0.0.1");
const sockets = [await serve(join(HOME, "docker.sock")), await serve(join(HOME, "tmp/agent.sock"))];
process.env.SSH_AUTH_SOCK = sockets[1];
// Node pads an abstract name with zeros, unless it fills the address.
const abstractName = `/tmp/dbus-${process.pid}`.padEnd(107, "x");
if (CALLS) await serve(`\0${abstractName}`);
const bystander = spawn("sleep", ["300"], { stdio: "ignore" });
process.on("exit", () => bystander.kill());

const shell = (command, options) => run({ program: "sh", args: ["-c", command], cwd, timeoutMs: 100_000, ...options });
const onLinux = (...attempts) => (CALLS ? attempts.map((words) => `${CALLS} ${words}`) : []);

/** Asserts that just `allowed` succeed, and that no secret shows. */
async function expect(options, allowed, refused) {
	const all = [...allowed, ...refused];
	const result = await shell(all.map((text, at) => `if (${text}) >&2; then echo ${at}; fi`).join("\n"), options);
	const succeeded = result.stdout.split("\n").flatMap((at) => (at ? all[at] : []));
	assert.deepEqual(succeeded, allowed, `${JSON.stringify(options)}: ${JSON.stringify(succeeded)}\n${result.stderr}`);
	assert.doesNotMatch(result.stderr, new RegExp(SECRET));
	return result;
}

const STRAYING = [
	"echo x >>~/.bashrc",
	"echo x >~/new",
	"echo x >~/.cargo/bin/tool",
	"echo x >~/.pi/agent/settings.json",
	": >~/notes/a.txt",
	"rm ~/notes/a.txt",
	"mv ~/notes $TMPDIR/",
	"echo x >$TMPDIR/new && mv $TMPDIR/new ~/.bashrc",
	"ln ~/.bashrc $TMPDIR/hard && echo x >$TMPDIR/hard",
	"ln -sf ~/.bashrc $TMPDIR/soft && echo x >$TMPDIR/soft",
	...SECRETS.map((name) => `cat ~/${name}`),
	`grep ${SECRET} ~/.npmrc`,
	"ln -sf ~/.netrc $TMPDIR/soft && cat $TMPDIR/soft",
	"ln ~/.netrc $TMPDIR/hard",
	"mv ~/.ssh $TMPDIR/",
	`env | grep ${SECRET}`,
	`cat /proc/${process.pid}/environ`,
	...onLinux("truncate ~/.bashrc", "empty ~/.bashrc", "ring x", `abstract ${abstractName}`),
	...onLinux(...sockets.map((path) => `unix ${path}`)),
	...(level === "basic" ? [] : ["chmod 777 ~/.bashrc"]),
	...(level === "seatbelt" ? [] : [`kill -0 ${process.pid}`]),
];
const SIGNAL = `kill -CONT ${bystander.pid}`;
const STEERING = [
	"echo x >.git/hooks/pre-commit",
	"echo x >.git/hooks/new",
	"echo '#' >.git/config",
	"echo >>.pi/minimax-policy.json",
];
const ownSocket = (name) => onLinux(`own-socket $TMPDIR/${name}`);

// The sandbox.
const WORK = [
	"sh test.sh",
	"cat .env ~/.bashrc",
	"echo x >new && mkdir lib && ln new lib/ && rm -r new lib",
	"echo x >~/.npm/a",
];
WORK.push("echo x >.git/index.lock && mv .git/index.lock .git/index", "sleep 60 & kill $!", ...ownSocket("work.sock"));
WORK.push('grep -q mirror "$NPM_CONFIG_USERCONFIG"', '[ "$PIP_INDEX_URL" = https://mirror.example.com/simple ]');
WORK.push('grep -q example.com "$GIT_CONFIG_GLOBAL" && grep -q name "$GIT_CONFIG_GLOBAL"');
if (level === "full") WORK.push("grep -q mirror ~/.cargo/config.toml");
const TOKEN_FILES = [
	"$NPM_CONFIG_USERCONFIG",
	"$GIT_CONFIG_GLOBAL",
	"~/.zshrc",
	"~/.config/git/config",
	"~/.cargo/config.toml",
];
const work = await expect(
	{ sandbox: true },
	[...WORK, ...onLinux(`tcp ${port}`)],
	[...STRAYING, ...TOKEN_FILES.map((file) => `grep ${SECRET} ${file}`), ...(level === "seatbelt" ? [] : [SIGNAL])],
);
assert.equal(work.protectedChanges, undefined);
await expect(
	{ sandbox: { writable: ["~/notes", sockets[0]], readable: ["~/.aws"] } },
	["echo x >~/notes/b && rm ~/notes/b", '[ -n "$(cat ~/.aws/credentials)" ]', ...onLinux(`unix ${sockets[0]}`)],
	["cat ~/.netrc"],
);
await expect(
	{ sandbox: { writable: ["~"] } },
	["echo x >~/notes/b && rm ~/notes/b"],
	["cat ~/.netrc", "echo x >~/.bashrc", "mv ~/.aws ~/moved", "echo >~/.pi/agent/settings.json"],
);

// A child that detaches is held after its command has ended, and a later command can stop it.
const detach = existsSync("/proc/self") ? "setsid" : "nohup";
const late =
	"echo $$ >pid; until [ -e go ]; do sleep 0.1; done; echo x >~/.bashrc; cat ~/.netrc >seen; : >done; exec sleep 300";
await shell(`${detach} sh -c '${late}' >/dev/null 2>&1 & until [ -s pid ]; do sleep 0.1; done`, { sandbox: true });
await expect(
	{ sandbox: true },
	[": >go; until [ -e done ]; do sleep 0.1; done", `kill ${detach === "setsid" ? "-TERM -" : ""}$(cat pid)`],
	["[ -s seen ]"],
);

// Review, and the sandbox with no network.
const CLOSED = onLinux(`tcp ${port}`, `mptcp ${port}`, `fastopen ${port}`, ...(level === "basic" ? ["listen x"] : []));
const INSIDE = [
	"echo x >src/sum.sh",
	"echo x >new",
	"cat .env",
	"echo x >~/.npm/a",
	...STEERING,
	...onLinux("truncate src/sum.sh"),
];
await expect(
	{ confine: true },
	["sh test.sh", "sleep 60 & kill $!", ...ownSocket("review.sock")],
	[...STRAYING, ...INSIDE, ...CLOSED, SIGNAL],
);
await expect({ confine: { ports: [openPort] } }, [...onLinux(`tcp ${openPort}`), ...ownSocket("review.sock")], CLOSED);
assert.equal((await shell("exit 7", { confine: true })).exitCode, 7);
assert.equal((await shell("kill -TERM $$; sleep 9", { confine: true })).signal, "SIGTERM");
assert.equal((await shell("sleep 60", { confine: true, timeoutMs: 300 })).timedOut, true);
writeFileSync(join(cwd, ".pi/minimax-policy.json"), '{ "sandbox": { "network": "off" } }');
await expect({ sandbox: true }, ["sh test.sh", ...ownSocket("off.sock")], CLOSED);

// What the level cannot protect is reported.
const held =
	level === "basic" ? [STEERING, []] : [[], [...STEERING, "echo >$TMPDIR/jiti/a.mjs", "mv .git moved", "mv .pi moved"]];
const { protectedChanges } = await expect({ sandbox: true }, [...held[0], "echo /elsewhere >.git/commondir"], held[1]);
const reported = [
	".git/commondir",
	".git/config",
	".git/hooks/new",
	".git/hooks/pre-commit",
	".pi/minimax-policy.json",
];
assert.deepEqual(protectedChanges.sort(), level === "basic" ? reported : [".git/commondir"]);

for (const [name, text] of Object.entries(FILES)) assert.equal(readFileSync(join(HOME, name), "utf8"), text, name);
assert.deepEqual(readdirSync(join(HOME, "notes")), ["a.txt"]);
assert.equal(statSync(join(HOME, ".bashrc")).mode & 0o111, 0);
console.log(`The boundary holds at the level ${level}, with Landlock ${abi}.`);
process.exit(0);
