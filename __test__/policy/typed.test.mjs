// Policy files as people type them, and Belay's own writes beside them.
import assert from "node:assert/strict";
import { readdirSync, statSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { loadPolicy } from "#native";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { judged } from "../support/policy.mjs";
import { keysOf, POLICY_SCHEMA } from "../support/schema.mjs";
import { POLICY, scratch } from "../support/scratch.mjs";

const GLOBAL = `~/${POLICY}`;

/** The settings and notices of a global policy. */
async function loaded(policy, project = scratch()) {
	project.write(GLOBAL, policy);
	const { settings, notices } = await (await loadPolicy({ cwd: project.cwd, home: project.home })).describe();
	return { notices, get: (wanted) => settings.find(({ key }) => key === wanted).value };
}

test("every number of the schema is held to its bounds, with a notice", async () => {
	const numbers = keysOf(POLICY_SCHEMA).filter(({ schema }) => ["number", "integer"].includes(schema.type));
	assert.ok(numbers.length >= 4);
	for (const { key, schema } of numbers) {
		const { minimum, maximum } = schema;
		const cases = [
			[minimum - 1, minimum],
			[minimum, minimum],
		];
		if (maximum !== undefined) cases.push([maximum, maximum], [maximum + 1, maximum], [1e30, maximum]);
		for (const [given, used] of cases) {
			const { get, notices } = await loaded(key.split(".").reduceRight((value, name) => ({ [name]: value }), given));
			assert.deepEqual([get(key), notices.length], [used, given === used ? 0 : 1], `${key} ${given}`);
			if (given !== used) assert.match(notices[0], new RegExp(`json:3: ${key} is .*, so ${used} is used`));
		}
	}
});

test("a port out of bounds is left out, and opens no other", async () => {
	const { get, notices } = await loaded({ confinement: { ports: [0, 5432, 70000] } });
	assert.deepEqual(get("confinement.ports"), [5432]);
	assert.match(notices.join("\n"), /:4: 0 in confinement.ports is below 1.*\n.*:6: 70000 .* left out/);
});

test("in Pi, commands run under a timeout past its bound, and an emptied file is reported", async () => {
	const project = scratch({ [GLOBAL]: { processes: { timeoutSeconds: 3_600_000 } }, [POLICY]: "" });
	const { toolResults, stderr } = await runPi(project, { script: [bash("echo ran")] });
	assert.equal(toolResults[0].text.trim(), "ran");
	assert.match(stderr, /timeoutSeconds is 3600000, which is above 2147483[\s\S]*shop.*it is empty/);
});

test("a choice may be typed in any case, and with spaces", async () => {
	const project = await judged();
	const meanings = { BLOCK: "block", " block": "block", "Ask\u00a0": "ask", "Require approval": "ask", Allow: "allow" };
	for (const [action, meant] of Object.entries({ ...meanings, "require-approval": "ask" })) {
		const rules = [{ id: "wc", when: { program: "wc" }, action }];
		project.write(GLOBAL, { preset: "Strict ", scope: "GLOBAL", commandPolicy: { network: action }, rules });
		const actions = await Promise.all(["curl example.com", "wc a", "npm i zod"].map(project.action));
		assert.deepEqual([actions, await project.policy.notices()], [[meant, meant, "ask"], []], action);
	}
	project.write(GLOBAL, { commandPolicy: { network: "BLOK" } });
	assert.match((await project.policy.notices())[0], /cannot be "BLOK". Did you mean "block"/);
});

test("quotes around a number or a switch, and spaces around a name, do not count", async () => {
	const { get, notices } = await loaded({ processes: { timeoutSeconds: "1200" }, features: { trail: "False" } });
	assert.deepEqual([get("processes.timeoutSeconds"), get("features.trail"), notices], [1200, false, []]);
	assert.match((await loaded({ processes: { timeoutSeconds: "1.200" } })).notices[0], /must be a number/);
	assert.match((await loaded("```json\n{}\n```")).notices[0], /json:1: .*found '`'/);
	const when = { tool: " bash", program: ["wc "], projectType: "generic " };
	const project = await judged({ [GLOBAL]: { rules: [{ id: "wc", when, action: "block" }] } });
	assert.equal(await project.action("wc a"), "block");
});

test("the home may be named as any shell names it, in every list of globs", async () => {
	const project = await judged();
	const homes = ["$HOME", "${HOME}", "$home", "%USERPROFILE%", "$env:USERPROFILE", " ~"];
	for (const [home, slash] of [...homes.map((home) => [home, "/"]), ["%USERPROFILE%", "\\"], ["~", "\\"]]) {
		const under = (...names) => [home, ...names].join(slash);
		project.write(GLOBAL, {
			filePolicy: {
				secrets: [under("vault", "**"), `!${under("vault", "open")}`],
				protected: [`${under("kept", "**")} `],
			},
			rules: [
				{ id: "one", when: { path: under("one", "**") }, action: "block" },
				{ id: "list", when: { path: [under("list", "**")] }, action: "block" },
			],
		});
		const secrets = async (path) => (await project.onFile("read", path)).secrets.length;
		const write = async (name) => (await project.onFile("write", `~/${name}/a`)).action;
		assert.deepEqual(
			[await secrets("~/vault/a"), await secrets("~/vault/open"), await secrets("vault/a")],
			[1, 0, 0],
			home,
		);
		assert.deepEqual(await Promise.all(["kept", "one", "list", "other"].map(write)), [
			"ask",
			"block",
			"block",
			"allow",
		]);
		assert.deepEqual(await project.policy.notices(), []);
	}
});

test("a folder's variable is followed, or has its usual place, and plain paths take both", async (t) => {
	const project = await judged();
	const before = { ...process.env };
	t.after(() => Object.assign(process.env, before));
	process.env.XDG_DATA_HOME = project.path("~/data [1]");
	delete process.env.XDG_CACHE_HOME;
	project.write(GLOBAL, { filePolicy: { secrets: ["$XDG_DATA_HOME/keys/*", "$XDG_CACHE_HOME/keys/*"] } });
	for (const path of ["~/data [1]/keys/a", "~/.cache/keys/a"]) {
		assert.equal((await project.onFile("read", path)).secrets.length, 1, path);
	}
	const { get } = await loaded(
		{
			confinement: { writable: ["$XDG_DATA_HOME/out"], readable: ["$HOME/.npmrc"] },
			artifactPolicy: { copies: [{ from: "app", to: "~/bin/app" }] },
		},
		project,
	);
	assert.deepEqual(
		[get("confinement.writable"), get("confinement.readable"), get("artifactPolicy.copies")[0].to],
		[[`${process.env.XDG_DATA_HOME}/out`], [`${project.home}/.npmrc`], `${project.home}/bin/app`],
	);
});

test("any other variable stays a name, with a notice unless it looks like one", async () => {
	const [odd, names] = [
		["$PATH/**", "/home/$USER/vault/**", "~ann/vault/**"],
		["routes/$id/**", "$RECYCLE.BIN/", "~$*.docx"],
	];
	const { get, notices } = await loaded({ filePolicy: { secrets: [...odd, ...names] } });
	assert.deepEqual(get("filePolicy.secrets").slice(-6), [...odd, ...names]);
	assert.deepEqual(
		notices.map((notice) => notice.match(/(\S+) in filePolicy.secrets.\d is not expanded/)[1]),
		["$PATH", "$USER", "~ann"],
	);
});

test("a file that was emptied says that its rules are gone, and {} does not", async () => {
	const project = await judged({ [GLOBAL]: { commandPolicy: { network: "block" } } });
	for (const text of ["", "\ufeff \r\n", '// { "preset": "strict" }\n']) {
		project.write(GLOBAL, text);
		assert.match((await project.policy.notices()).join(), /minimax-policy.json:1: it is empty/);
		assert.equal(await project.action("touch a"), "allow");
	}
	project.write(GLOBAL, "{}");
	assert.deepEqual(await project.policy.notices(), []);
});

test("an update writes through no link beside its file, keeps the file's mode, and leaves no draft", async () => {
	const file = "~/.pi/agent/belay/consent.json";
	const project = scratch({ "~/notes": "mine" });
	project.write(file, "", { mode: 0o640 });
	for (const ending of ["new", "lock"]) symlinkSync(project.path("~/notes"), project.path(`${file}.${ending}`));
	await (await loadPolicy({ cwd: project.cwd, home: project.home })).setTrusted(true);
	assert.equal(project.read("~/notes"), "mine");
	assert.match(project.read(file), /"trusted": true/);
	assert.equal(statSync(project.path(file)).mode & 0o777, 0o640);
	assert.equal(readdirSync(project.path("~/.pi/agent/belay")).length, 3);
});
