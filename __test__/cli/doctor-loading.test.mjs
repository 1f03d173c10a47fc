// Each way in which Pi can have Belay, or only seem to. Real Pi shows what happens, and the doctor must agree.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, test } from "node:test";
import { doctor, execute, PATH } from "../support/cli.mjs";
import { bash } from "../support/model.mjs";
import { eventsOf, PI, prepare, toolResultsOf } from "../support/pi.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";

const SETTINGS = "~/.pi/agent/settings.json";
const MANIFEST = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/** A home with Pi set up and nothing installed. */
async function machine(t) {
	const project = scratch();
	const turn = (request) => (request.messages.at(-1).role === "tool" ? { text: "done" } : bash("echo hi > marker"));
	const prepared = await prepare(project, { script: Array(20).fill(turn) });
	t.after(prepared.model.close);
	const env = { ...prepared.env, PATH, npm_config_audit: "false", npm_config_offline: "true" };
	// The copies of Belay find their dependencies here.
	symlinkSync(join(ROOT, "node_modules"), project.path("~/node_modules"));
	const shell = async (command) => {
		const { status, stderr } = await execute(project, "sh", ["-c", command], { env });
		assert.equal(status, 0, `${command}\n${stderr}`);
	};
	/** What becomes of a redirection, which Belay blocks. */
	const outcome = async (args) => {
		rmSync(project.path("marker"), { force: true });
		const line = ["--mode", "json", "--model", "mock/scripted", ...args, "go"];
		const { status, stdout } = await execute(project, PI, line, { env });
		const [result] = toolResultsOf(eventsOf(stdout));
		if (status !== 0) return "no start";
		if (project.exists("marker")) return "unguarded";
		return /^Blocked by Belay/.test(result.text) ? "guarded" : "all blocked";
	};
	const expect = async (inPi, codes, args = []) => {
		const [seen, report] = [await outcome(args), await doctor(project, { env, args })];
		const status = codes.some((code) => code.startsWith("problem")) ? 2 : 0;
		assert.deepEqual([seen, report.codes("loading"), report.status], [inPi, codes, status]);
		return report;
	};
	return {
		...project,
		shell,
		expect,
		edit: (change) => project.write(SETTINGS, change(JSON.parse(project.read(SETTINGS)))),
		/** Runs the `pi` commands of a remedy as they are printed, after which all must be well. */
		async follow({ remedy }) {
			for (const command of remedy.match(/(?<=`)pi [^`]+/g)) await shell(command);
			await expect("guarded", ["ok loaded"]);
		},
		/** The package's files at `name`, with nothing to fetch or build. */
		copy(name, fields) {
			for (const file of MANIFEST.files.filter((it) => existsSync(join(ROOT, it)))) {
				cpSync(join(ROOT, file), project.path(`${name}/${file}`), { recursive: true });
			}
			cpSync(join(ROOT, "native"), project.path(`${name}/native`), { recursive: true });
			const { dependencies, devDependencies, optionalDependencies, scripts, ...rest } = MANIFEST;
			project.write(`${name}/package.json`, { ...rest, ...fields });
			return project.path(name);
		},
	};
}

describe("whether Pi loads Belay", { concurrency: 2 }, () => {
	test("not installed, and then installed as the doctor says", async (t) => {
		const pc = await machine(t);
		await pc.follow((await pc.expect("unguarded", ["problem not-configured"])).on("loading")[0]);
	});

	test("a folder that has moved", async (t) => {
		const pc = await machine(t);
		await pc.shell(`pi install "${pc.copy("~/my code/belay")}"`);
		await pc.expect("guarded", ["ok loaded"]);
		renameSync(pc.path("~/my code"), pc.path("~/code"));
		const [{ remedy }] = (await pc.expect("unguarded", ["problem absent"])).on("loading");
		await pc.follow({ remedy: `${remedy} \`pi install ~/code/belay\`` });
	});

	test("an npm package that is not there", async (t) => {
		const pc = await machine(t);
		pc.edit((settings) => ({ ...settings, packages: ["npm:pi-belay"] }));
		const [{ remedy }] = (await pc.expect("unguarded", ["problem absent"])).on("loading");
		assert.equal(remedy, "Run `pi install npm:pi-belay`.");
	});

	test("an entry file that is missing is silent, and missing compiled code blocks everything", async (t) => {
		const pc = await machine(t);
		await pc.shell(`pi install ${pc.copy("~/copy")}`);
		rmSync(pc.path("~/copy/dist"), { recursive: true });
		await pc.expect("all blocked", ["problem cannot-load"]);
		rmSync(pc.path(`~/copy/${MANIFEST.pi.extensions[0]}`));
		await pc.expect("unguarded", ["problem no-entry"]);
	});

	for (const [prefix, inPi] of [
		["npm:", "unguarded"],
		["", "no start"],
	]) {
		test(`a tarball installed as ${prefix}/path.tgz`, async (t) => {
			const pc = await machine(t);
			pc.copy("~/package");
			execFileSync("sh", ["-c", "tar c package | gzip -1 > pi-belay-0.1.0.tgz"], { cwd: pc.home });
			await pc.shell(`pi install ${prefix}${pc.path("~/pi-belay-0.1.0.tgz")}`);
			await pc.follow((await pc.expect(inPi, ["problem tarball"])).on("loading")[0]);
		});
	}

	test("a git repository loads over HTTP until its clone is lost, and never from a file URL", async (t) => {
		const pc = await machine(t);
		await pc.shell(`cd ${pc.copy("~/copy")} && git init -q && git add . &&
			git -c user.name=test -c user.email=test@example.com commit -qm Start &&
			git clone -q --bare . ~/served/team/belay.git && git -C ~/served/team/belay.git update-server-info`);
		await pc.shell(`pi install file://${pc.path("~/served/team/belay.git")}`);
		const [{ remedy }] = (await pc.expect("no start", ["problem no-package"])).on("loading");
		const server = createServer((request, response) => {
			const file = pc.path(`~/served${request.url.split("?")[0]}`);
			response.writeHead(existsSync(file) ? 200 : 404).end(existsSync(file) ? readFileSync(file) : "");
		});
		await once(server.listen(0, "127.0.0.1"), "listening");
		t.after(() => server.close());
		await pc.follow({ remedy: `${remedy} \`pi install http://127.0.0.1:${server.address().port}/team/belay.git\`` });
		rmSync(pc.path("~/.pi/agent/git"), { recursive: true });
		await pc.expect("unguarded", ["problem absent"]);
	});

	test("an extension that is switched off", async (t) => {
		const pc = await machine(t);
		pc.edit((settings) => ({
			...settings,
			packages: [{ source: ROOT, extensions: [`-${MANIFEST.pi.extensions[0].slice(2)}`] }],
		}));
		await pc.expect("unguarded", ["problem disabled"]);
	});

	test("a project's package, until the project is trusted", async (t) => {
		const pc = await machine(t);
		await pc.shell(`pi install -l --approve ${ROOT}`);
		await pc.expect("unguarded", ["problem untrusted"]);
		const report = await pc.expect("guarded", ["ok loaded"], ["--approve"]);
		assert.match(report.on("loading")[0].message, /in this project only/);
	});

	test("an untrusted project's copy is not run", async (t) => {
		const pc = await machine(t);
		pc.write("belay/package.json", { name: "pi-belay", version: "0.1.0", pi: { extensions: ["./index.js"] } });
		pc.write("belay/index.js", `require("node:fs").writeFileSync(${JSON.stringify(pc.path("ran"))}, "")`);
		pc.write(".pi/settings.json", { packages: ["../belay"], extensions: ["../belay/index.js"] });
		await pc.expect("unguarded", ["problem untrusted", "problem untrusted"]);
		await pc.shell(`pi install ${ROOT}`);
		const report = await pc.expect("guarded", ["ok loaded"]);
		assert.deepEqual(
			[pc.exists("ran"), report.on("loading")[0].message.includes(join(ROOT, ".").replace(/\/$/, ""))],
			[false, true],
		);
	});

	test("settings with a trailing comma are ignored whole, but a byte-order mark is fine", async (t) => {
		const pc = await machine(t);
		pc.write(SETTINGS, `{ "packages": [${JSON.stringify(ROOT)}], }`);
		await pc.expect("unguarded", ["problem broken-settings"]);
		pc.write(SETTINGS, `\ufeff{\r\n"packages": [${JSON.stringify(ROOT)}]\r\n}`);
		await pc.expect("guarded", ["ok loaded"]);
	});

	test("two copies, and a copy of another version", async (t) => {
		const pc = await machine(t);
		await pc.shell(`pi install ${pc.copy("~/old", { version: "0.0.9" })}`);
		await pc.expect("guarded", ["warning other-version"]);
		await pc.shell(`pi install ${ROOT}`);
		const [{ remedy }] = (await pc.expect("no start", ["problem twice"])).on("loading");
		await pc.follow({ remedy: remedy.split("\n")[1] });
	});

	test("a link in the extensions folder, and another extension that fails", async (t) => {
		const pc = await machine(t);
		mkdirSync(pc.path("~/.pi/agent/extensions"));
		symlinkSync(ROOT, pc.path("~/.pi/agent/extensions/guard"));
		await pc.expect("guarded", ["ok loaded"]);
		pc.write("~/.pi/agent/extensions/bad.js", "throw new Error('no good')");
		const report = await pc.expect("no start", ["problem pi-fails", "ok loaded"]);
		assert.match(report.on("loading")[0].message, /bad\.js.*no good/);
	});

	test("stand-ins for the five replaced extensions, each removed as the doctor says", async (t) => {
		const pc = await machine(t);
		const names = ["pi-modekit", "pi-minimax-pack", "@sage-protocol/pi-adapter", "@peachlife/ppie-trail"];
		for (const [index, name] of names.entries()) {
			pc.write(`~/old ${index}/package.json`, { name, type: "module", pi: { extensions: ["./index.js"] } });
			const flag = index === 0 ? 'pi.registerFlag("start-mode", { type: "string" })' : "{}";
			pc.write(`~/old ${index}/index.js`, `export default (pi) => ${flag};`);
		}
		const local = names.map((_, index) => `../../old ${index}`);
		pc.edit((settings) => ({ ...settings, packages: [ROOT, ...local, "npm:@aefree/pi-package-references@1.0.0"] }));
		const report = await pc.expect("no start", ["problem pi-fails", "ok loaded"]);
		const expected = [...names.map((name) => `problem ${name}`), "warning @aefree/pi-package-references"];
		assert.deepEqual(report.codes("clashes"), expected);
		const remedies = report.on("clashes").map(({ remedy }) => remedy);
		await pc.follow({ remedy: remedies.join() });
		assert.equal(JSON.parse(pc.read(SETTINGS)).packages.length, 1);
	});
});
