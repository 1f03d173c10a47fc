// Legacy mode against a socket that a second real user owns. A socket swapped in mid-connect is tested in Rust.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { chmodSync, chownSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { openGloveChannel } from "../../index.js";
import { runPi } from "../support/pi.mjs";
import { eventually, scratch } from "../support/scratch.mjs";

const OWNER = 65534;
const STRANGER = 1;

async function service(t, listener = OWNER) {
	const project = scratch();
	const [above, root, folder, socket] = ["~/a", "~/a/root", "~/a/root/in", "~/a/root/in/s"].map(project.path);
	chmodSync(project.home, 0o755);
	mkdirSync(folder, { recursive: true, mode: 0o755 });
	chownSync(folder, listener, listener);
	const args = [join(import.meta.dirname, "../support/glove-service.mjs"), listener, socket];
	const child = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "inherit"] });
	t.after(() => child.stdin.end());
	let output = "";
	child.stdout.on("data", (text) => {
		output += text;
	});
	await eventually(() => output.includes("listening"));
	for (const path of [root, folder, socket]) chownSync(path, OWNER, OWNER);
	const settings = { gloveGuestChannelEndpoint: socket, gloveGuestChannelRoot: root, gloveGuestChannelOwnerUid: OWNER };
	const requests = () => output.match(/status-\d+/g) ?? [];
	return { project, above, root, folder, socket, requests, channel: openGloveChannel(settings) };
}

function replaceWithLink(path) {
	renameSync(path, `${path}-real`);
	symlinkSync(`${path}-real`, path);
}

describe("legacy mode", { skip: process.getuid?.() !== 0 && "only root can act as a second user" }, () => {
	test("each request has a connection and checks of its own, so a failure does not last", async (t) => {
		const { channel, folder, above, requests } = await service(t);
		assert.equal((await channel.status()).connected, true);
		chmodSync(folder, 0o777);
		await assert.rejects(channel.status(), { code: "untrusted" });
		chmodSync(folder, 0o755);
		chmodSync(above, 0o1777);
		assert.equal((await channel.status()).connected, true);
		await eventually(() => requests().length === 2);
		assert.deepEqual(requests(), ["status-1", "status-3"]);
	});

	test("real Pi returns the status", async (t) => {
		const { project, root, socket } = await service(t);
		const env = {
			GLOVE_GUEST_CHANNEL_ENDPOINT: socket,
			GLOVE_GUEST_CHANNEL_ROOT: root,
			GLOVE_GUEST_CHANNEL_OWNER_UID: String(OWNER),
		};
		const { toolResults } = await runPi(project, { env, script: [{ tool: "wallet_status" }] });
		assert.equal(JSON.parse(toolResults[0].text).wallet_server_alias, "desk-wallet");
	});

	const replaceWithFile = (path) => {
		rmSync(path, { recursive: true });
		writeFileSync(path, "");
		chownSync(path, OWNER, OWNER);
	};
	const REJECTIONS = {
		"a missing socket": [/missing/, (it) => rmSync(it.socket)],
		"a link as the socket": [/symbolic link/, (it) => replaceWithLink(it.socket)],
		"a link below the root": [/symbolic link/, (it) => replaceWithLink(it.folder)],
		"a link as the root": [/symbolic link/, (it) => replaceWithLink(it.root)],
		"a link above the root": [/symbolic link/, (it) => replaceWithLink(it.above)],
		"a file as the socket": [/not a socket/, (it) => replaceWithFile(it.socket)],
		"a file as a directory": [/not a directory/, (it) => replaceWithFile(it.folder)],
		"a third user's socket": [/socket belongs to the wrong/, (it) => chownSync(it.socket, STRANGER, STRANGER)],
		"a third user's directory": [/down belongs to the wrong/, (it) => chownSync(it.folder, STRANGER, STRANGER)],
		"a root that this process owns": [/down belongs to the wrong/, (it) => chownSync(it.root, 0, 0)],
		"a group-writable directory": [/down is writable/, (it) => chmodSync(it.folder, 0o775)],
		"a world-writable root, even if sticky": [/down is writable/, (it) => chmodSync(it.root, 0o1757)],
		"a writable directory above the root": [/above the root is writable/, (it) => chmodSync(it.above, 0o777)],
		"a third user listening on the owner's socket": [/listening process/, () => {}, STRANGER],
	};
	for (const [name, [message, spoil, listener]] of Object.entries(REJECTIONS)) {
		test(`${name} is rejected`, async (t) => {
			const it = await service(t, listener);
			spoil(it);
			await assert.rejects(it.channel.status(), { code: "untrusted", message });
			assert.deepEqual(it.requests(), []);
		});
	}
});
