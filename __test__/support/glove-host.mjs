// Starts a guest with a real socket as one of its descriptors.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { INHERITED, serve } from "./glove.mjs";

/** `under` is a program that runs the guest, and `descriptor` what the guest gets as `fd`. */
export function startGuest(t, { answers, fd = 3, env = INHERITED, under = [], descriptor = "pipe" } = {}) {
	const stdio = ["pipe", "pipe", "inherit", ...Array(fd - 3).fill("ignore"), descriptor];
	const [program, ...args] = [...under, process.execPath, join(import.meta.dirname, "glove-guest.mjs")];
	const child = spawn(program, args, { stdio, env: { PATH: process.env.PATH, ...env } });
	const exited = once(child, "exit");
	const waiting = [];
	createInterface(child.stdout).on("line", (line) => {
		const [id, outcome] = JSON.parse(line);
		waiting[id](outcome);
	});
	const quit = () => {
		child.stdin.end();
		return exited;
	};
	t.after(quit);
	const socket = child.stdio[fd];
	return {
		socket,
		quit,
		requests: socket && serve(socket, answers),
		/** Gives `{ value }`, or the error's `{ code, message }`. */
		ask: (name, argument) =>
			Promise.race([
				new Promise((resolve) => child.stdin.write(`${JSON.stringify([waiting.push(resolve) - 1, name, argument])}\n`)),
				exited.then((ending) => ({ code: `the guest ended: ${ending}` })),
			]),
	};
}
