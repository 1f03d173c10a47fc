// A guest in a process of its own, since a process adopts one descriptor. It answers each line of stdin with a line.
// Its stdio is used as plain descriptors, because the offline filter forbids what Node asks of a socket.
import { execFileSync } from "node:child_process";
import { closeSync, createReadStream, fstatSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";
import * as belay from "../../index.js";

let channel;
let controller;
const COMMANDS = {
	open(settings) {
		channel = belay.openGloveChannel(settings);
		return channel !== undefined;
	},
	status: (options) => channel.status(options),
	abortable() {
		controller = new AbortController();
		return channel.status({ signal: controller.signal });
	},
	abort: () => controller.abort(),
	abortedAlready: () => channel.status({ signal: AbortSignal.abort() }),
	close: (fd) => closeSync(fd),
	isOpen: (fd) => fstatSync(fd) !== undefined,
	childHas: (fd) => execFileSync("sh", ["-c", `test -e /dev/fd/${fd} && echo yes || echo no`]).toString(),
	run: (options) => belay.run(options),
	async listen(path) {
		const { createServer } = await import("node:net");
		await new Promise((resolve, reject) => createServer().on("error", reject).listen(path, resolve).unref());
	},
};

createInterface(createReadStream("", { fd: 0 })).on("line", async (line) => {
	const [id, name, argument] = JSON.parse(line);
	const outcome = await (async () => COMMANDS[name](argument ?? undefined))().then(
		(value) => ({ value }),
		({ code, message }) => ({ code, message }),
	);
	writeSync(1, `${JSON.stringify([id, outcome])}\n`);
});
