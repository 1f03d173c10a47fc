// Each way in which Pi can have Belay, or only seem to. Tarballs and git repositories are in install/.
import assert from "node:assert/strict";
import { mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { MANIFEST } from "../support/install.mjs";
import { machine, SETTINGS } from "../support/machine.mjs";
import { ROOT } from "../support/scratch.mjs";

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
