// The inherited channel over real sockets. Each guest is a process of its own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { openGloveChannel } from "../../index.js";
import { frame, INHERITED, reply, STATUS } from "../support/glove.mjs";
import { startGuest } from "../support/glove-host.mjs";
import { eventually, scratch } from "../support/scratch.mjs";

async function opened(t, options) {
	const guest = startGuest(t, options);
	assert.deepEqual(await guest.ask("open"), { value: true });
	return guest;
}

async function assertDisabled(guest, requests) {
	assert.equal((await guest.ask("status")).code, "disabled");
	await guest.ask("open");
	assert.equal((await guest.ask("status")).code, "disabled", "opening it again does not revive it");
	await guest.quit();
	if (!guest.socket.closed) await once(guest.socket, "close");
	assert.equal(guest.requests.length, requests);
}

const silence = () => {};
const refusal = (id) => JSON.stringify({ jsonrpc: "2.0", id, error: { code: "status_stale", message: "old" } });

describe("settings", () => {
	const inherited = (map, alias = "a") => ({ gloveLocalServiceFdsV1: map, gloveGuestChannelServiceAlias: alias });
	const legacy = {
		gloveGuestChannelEndpoint: "/run/w/s",
		gloveGuestChannelRoot: "/run/w",
		gloveGuestChannelOwnerUid: 4000000,
	};

	test("of the 32 combinations, only none and the two complete modes are accepted", () => {
		const all = Object.entries({ ...inherited('{"a":1048575}'), ...legacy });
		for (let bits = 0; bits < 32; bits++) {
			const open = () => openGloveChannel(Object.fromEntries(all.filter((_, index) => bits & (1 << index))));
			if (bits === 0) assert.equal(open(), undefined);
			else if (bits === 0b00011) assert.throws(open, /not an open Unix stream socket/);
			else if (bits === 0b11100) assert.ok(open());
			else assert.throws(open, /mixed or partial \(set: GLOVE_/);
		}
		assert.throws(() => openGloveChannel({ ...legacy, gloveLocalServiceFdsV1: "" }), /mixed or partial/);
	});

	test("the map has one spelling", () => {
		const numbers = ["2", "1048576", "03", "+3", "-3", "3.0", "3e0", '"3"', " 3", "", '3,"a":3', '3,"b":4'];
		const others = ["", "{}", '{"b":3}', '{"\\u0061":3}', '{"a":3} ', "[3]", '{"__proto__":{"a":3}}'];
		for (const map of [...numbers.map((number) => `{"a":${number}}`), ...others]) {
			assert.throws(() => openGloveChannel(inherited(map)), /GLOVE_LOCAL_SERVICE_FDS_V1 must be/, map);
		}
		for (const alias of ["", ".", "..", "a b", "é", "a".repeat(65)]) {
			assert.throws(() => openGloveChannel(inherited(`{"${alias}":3}`, alias)), /SERVICE_ALIAS must be/, alias);
		}
	});

	test("legacy paths are canonical and nested, and the owner is a plain decimal of another user", () => {
		const cases = {
			Endpoint: ["w/s", "/run/w/./s", "/run/w/x/../s", "/run/w//s", "/run/w/s/", "/run/w/s\0", "/run/w", "/run/wx/s"],
			Root: ["", "run", "/run/w/", "/run/../run/w", "/elsewhere"],
			OwnerUid: ["", "-1", "+1", "01", "1.5", " 1", "0x10", 4294967295, Number.NaN, process.getuid()],
		};
		cases.Endpoint.push(`/run/w/${"s".repeat(101)}`);
		for (const [name, values] of Object.entries(cases)) {
			const variable = new RegExp(`CHANNEL_${name.replace("Uid", "_UID").toUpperCase()}`);
			for (const value of values) {
				assert.throws(() => openGloveChannel({ ...legacy, [`gloveGuestChannel${name}`]: value }), variable, `${value}`);
			}
		}
	});
});

describe("inherited mode", { concurrency: 3 }, () => {
	test("one stream carries exact requests, each at least 50 ms after the last reply", async (t) => {
		const times = [];
		const answer = (id) => times.push(performance.now()) && frame(reply(id, { connected: false }));
		const guest = await opened(t, { answers: [answer, answer] });
		const { fresh_at_ms, ...status } = (await guest.ask("status", { timeoutMs: 4000 })).value;
		assert.deepEqual(status, { ...STATUS, connected: false });
		assert.ok(fresh_at_ms <= Date.now());
		assert.ok((await guest.ask("status")).value);
		const { deadline_remaining_ms, ...request } = guest.requests[0];
		assert.deepEqual(request, { jsonrpc: "2.0", id: "status-1", method: "wallet_status", schema_version: 1 });
		assert.ok(Number.isInteger(deadline_remaining_ms) && deadline_remaining_ms > 0 && deadline_remaining_ms <= 4000);
		assert.equal(guest.requests[1].id, "status-2");
		assert.ok(times[1] - times[0] >= 50);
	});

	test("a reply may be split anywhere, and may fill the frame", async (t) => {
		const trickle = async (id, socket) => {
			for (const [index, byte] of frame(reply(id)).entries()) {
				socket.write(Buffer.of(byte));
				if (index < 8) await sleep(5);
			}
		};
		const guest = await opened(t, { answers: [trickle, (id) => frame(reply(id).padEnd(16384))] });
		for (const _ of [1, 2]) assert.equal((await guest.ask("status")).value?.connected, true);
	});

	test("an error reply, a stale status, a busy call and a call never begun leave it working", async (t) => {
		const stale = (id) => frame(reply(id, { fresh_at_ms: Date.now() - 61_000 }));
		const guest = await opened(t, { answers: [(id) => frame(refusal(id)), stale, silence] });
		for (const _ of [1, 2]) assert.equal((await guest.ask("status")).code, "unavailable");
		const first = guest.ask("status");
		await eventually(() => guest.requests.length === 3);
		assert.equal((await guest.ask("status")).code, "busy");
		guest.socket.write(frame(reply("status-3")));
		assert.ok((await first).value);
		assert.match((await guest.ask("abortedAlready")).message, /aborted/);
		assert.match((await guest.ask("status", { timeoutMs: 0 })).message, /from 1 to 5000/);
		assert.ok((await guest.ask("status")).value);
		assert.equal(guest.requests.length, 4);
	});

	const FAILURES = {
		"a wrong id": ["protocol", () => frame(reply("status-9"))],
		"a length of zero": ["protocol", () => frame("")],
		"a length just past the limit": ["protocol", () => frame("", 16385)],
		"a length of 4 GiB": ["protocol", () => frame("", 0xffffffff)],
		"a repeated key": ["protocol", (id) => frame(reply(id).replace('"connected"', '"connected":false,"connected"'))],
		"a byte after the reply": ["protocol", (id) => Buffer.concat([frame(reply(id)), Buffer.of(0)])],
		"a hang-up in mid-frame": ["disconnected", (id, socket) => socket.end(frame(reply(id)).subarray(0, 20))],
		"half a frame and then silence": ["timeout", (id) => frame(reply(id)).subarray(0, 20), { timeoutMs: 1000 }],
	};
	for (const [name, [code, answer, options]] of Object.entries(FAILURES)) {
		test(`${name} disables it for good`, async (t) => {
			const guest = await opened(t, { answers: [answer] });
			assert.equal((await guest.ask("status", options)).code, code);
			await assertDisabled(guest, 1);
		});
	}

	test("cancelling disables it for good", async (t) => {
		const guest = await opened(t, { answers: [silence] });
		const outcome = guest.ask("abortable");
		await eventually(() => guest.requests.length > 0);
		await guest.ask("abort");
		assert.equal((await outcome).code, "cancelled");
		await assertDisabled(guest, 1);
	});

	const BEFORE_WRITING = {
		"bytes that nobody asked for": ["protocol", ({ socket }) => new Promise((done) => socket.write("x", done))],
		"a peer that has left": ["disconnected", ({ socket }) => once(socket.destroy(), "close")],
		"a descriptor that was closed": ["reused", (guest) => guest.ask("close", 3)],
		"a number that now names another socket": [
			"reused",
			async (guest) => {
				await guest.ask("close", 3);
				await guest.ask("listen", scratch().path("other"));
				assert.equal((await guest.ask("isOpen", 3)).value, true);
			},
		],
	};
	for (const [name, [code, spoil]] of Object.entries(BEFORE_WRITING)) {
		test(`${name}: nothing is written, and it is disabled`, async (t) => {
			const guest = await opened(t);
			await spoil(guest);
			assert.equal((await guest.ask("status")).code, code);
			await assertDisabled(guest, 0);
		});
	}

	test("a failed write disables it for good", async (t) => {
		// Node cannot shut a socket for reading, so a C program shuts the guest's end for writing.
		const project = scratch({
			"shut.c":
				"#include <sys/socket.h>\n#include <unistd.h>\nint main(int c, char **v) { shutdown(3, SHUT_WR); execv(v[1], v + 1); }",
		});
		execFileSync("cc", ["shut.c", "-o", "shut"], { cwd: project.cwd });
		const guest = startGuest(t, { under: [project.path("shut")] });
		guest.socket.allowHalfOpen = true;
		await guest.ask("open");
		assert.equal((await guest.ask("status")).code, "write");
		assert.equal((await guest.ask("status")).code, "disabled");
		guest.socket.destroy();
	});

	test("once adopted, the descriptor reaches no child, and no second one is adopted", async (t) => {
		// Node hides the lowest descriptors from children by itself.
		const guest = startGuest(t, { fd: 60, env: { ...INHERITED, GLOVE_LOCAL_SERVICE_FDS_V1: '{"sage-observe":60}' } });
		assert.equal((await guest.ask("childHas", 60)).value, "yes\n");
		await guest.ask("open");
		assert.equal((await guest.ask("childHas", 60)).value, "no\n");
		const second = { gloveLocalServiceFdsV1: '{"b":4}', gloveGuestChannelServiceAlias: "b" };
		assert.match((await guest.ask("open", second)).message, /a second descriptor/);
		assert.ok((await guest.ask("status")).value);
	});

	test("a descriptor that is no socket is refused, and left open", async (t) => {
		const guest = startGuest(t, { descriptor: openSync(import.meta.filename) });
		assert.match((await guest.ask("open")).message, /not an open Unix stream socket/);
		assert.equal((await guest.ask("isOpen", 3)).value, true);
	});

	const skip = process.platform !== "linux" && "seccomp is Linux's";
	test("the channel and the supervisor work under Glove's offline filter", { skip }, async (t) => {
		const project = scratch();
		execFileSync("cc", [join(import.meta.dirname, "../support/offline.c"), "-o", project.path("offline")]);
		const slow = async (id, socket) => socket.write(await sleep(20, frame(reply(id))));
		const guest = await opened(t, { under: [project.path("offline")], answers: [undefined, slow] });
		assert.equal((await guest.ask("listen", project.path("own"))).code, "EPERM", "the filter is in force");
		for (const _ of [1, 2]) assert.equal((await guest.ask("status")).value?.connected, true);

		const echo = { program: process.execPath, args: ["-e", "process.stdin.pipe(process.stdout)"], stdin: "through" };
		assert.equal((await guest.ask("run", echo)).value?.stdout, "through");
		const script = "test -S /dev/fd/3 && echo leaked; setsid sleep 600 & echo $!; wait";
		const { value } = await guest.ask("run", { program: "sh", args: ["-c", script], timeoutMs: 2000 });
		assert.equal(value.timedOut, true);
		assert.match(value.stdout, /^\d+\n$/);
		assert.throws(() => process.kill(Number(value.stdout), 0), { code: "ESRCH" });
	});
});
