// Pi's standalone build, which is compiled with Bun. `.ci/standalone-pi` makes it, and runs other tests in it too.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { bash } from "../support/model.mjs";
import { runPi } from "../support/pi.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";
import { startSite } from "../support/web.mjs";

test("the gate stops a command, and the keeper runs one", async () => {
	const project = scratch({ "src/a.txt": "work" });
	const { toolResults } = await runPi(project, { script: [bash("rm -r src"), bash("cat /proc/$PPID/comm; true")] });
	assert.match(toolResults[0].text, /^Blocked by Belay.*commandPolicy\.destructive/s);
	assert.deepEqual([project.exists("src/a.txt"), toolResults[1].text], [true, "belay-keeper\n"]);
});

// No name that `web_fetch` takes for public resolves to loopback on every machine, so an extension calls its `get`.
test("a name that resolves to a refused address receives nothing", async (t) => {
	const [refused, allowed] = [await startSite(t), await startSite(t, { "/": { body: "hello" } })];
	const project = scratch({
		"~/probe.js": `import { writeFileSync } from "node:fs";
		import { createRequire } from "node:module";
		export default async () => {
			const { deadline, get } = createRequire(${JSON.stringify(join(ROOT, "index.js"))})("./dist/extension/research/http.js");
			const limits = { seconds: 60, mebibytes: 1 };
			const ask = (port, refusal) =>
				get(new URL("http://localhost:" + port), { limits, signal: deadline(limits), refusal })
					.then(({ body }) => String(body), ({ message }) => message);
			const answers = [await ask(${refused.port}, (address) => "not " + address), await ask(${allowed.port}, () => {})];
			writeFileSync("seen.json", JSON.stringify([process.versions.bun, ...answers]));
		};`,
	});
	await runPi(project, { extensions: [ROOT, project.path("~/probe.js")] });
	const [bun, refusal, body] = JSON.parse(project.read("seen.json"));
	assert.ok(bun, "this Pi does not run on Bun");
	assert.deepEqual(refused.requests, []);
	assert.match(refusal, /not (127.0.0.1|::1)/);
	assert.equal(body, "hello");
});
