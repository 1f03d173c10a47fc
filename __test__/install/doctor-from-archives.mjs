// What the doctor says of a Belay that Pi installed from a tarball or a git repository.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { describe, test } from "node:test";
import { machine } from "../support/machine.mjs";

describe("whether Pi loads Belay", { concurrency: 2 }, () => {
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
});
