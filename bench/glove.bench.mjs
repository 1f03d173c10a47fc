// A status exchange beside a Node `net` client's. This process is the service, and its child is both clients.
import { spawn } from "node:child_process";
import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { frame, INHERITED, readFrames, reply } from "../__test__/support/glove.mjs";
import { microseconds, percentile, table } from "./support.mjs";

const ROUNDS = 200;
const WARM_UP = 20;
/** Longer than the channel's pause after a reply, when taken twice. */
const REST_MS = 30;
const SLOW_MS = 3;

function service() {
	const stdio = ["ignore", "inherit", "inherit", "pipe", "pipe"];
	const child = spawn(process.execPath, [import.meta.filename, "clients"], { stdio, env: INHERITED });
	child.on("exit", (code) => process.exit(code ?? 1));
	for (const socket of child.stdio.slice(3)) {
		let count = 0;
		readFrames(socket, async (payload) => {
			if (count++ >= WARM_UP + ROUNDS) await sleep(SLOW_MS);
			socket.write(frame(reply(JSON.parse(payload).id)));
		});
	}
}

/** The least that a client can do: a deadline and a check of the id, but no validation. */
function netClient(socket) {
	let count = 0;
	let onPayload;
	readFrames(socket, (payload) => onPayload(payload));
	return () =>
		new Promise((resolve, reject) => {
			const id = `status-${++count}`;
			const timer = setTimeout(reject, 5000);
			onPayload = (payload) => {
				clearTimeout(timer);
				const answer = JSON.parse(payload);
				(answer.id === id ? resolve : reject)(answer.result);
			};
			const request = { jsonrpc: "2.0", id, method: "wallet_status", schema_version: 1, deadline_remaining_ms: 5000 };
			socket.write(frame(JSON.stringify(request)));
		});
}

async function clients() {
	const channel = (await import("../index.js")).openGloveChannel();
	const both = [() => channel.status(), netClient(new Socket({ fd: 4 }))];
	const race = async (rounds) => {
		const times = [[], []];
		for (let turn = 0; turn < rounds * 2; turn++) {
			await sleep(REST_MS);
			times[turn % 2].push(await microseconds(both[turn % 2]));
		}
		return times;
	};
	await race(WARM_UP);
	const rows = [["Service", "", "Belay", "Node net"]];
	for (const name of ["answers at once", `takes ${SLOW_MS} ms`]) {
		const times = await race(ROUNDS);
		for (const at of [50, 90]) rows.push([name, `p${at}`, ...times.map((samples) => percentile(samples, at / 100))]);
	}
	table(`Microseconds an exchange, ${ROUNDS} each, taking turns`, rows);
	process.exit();
}

if (process.argv[2] === "clients") await clients();
else service();
