#!/usr/bin/env node
import { createRequire } from "node:module";
import { messageOf, printable } from "../extension/host/text.js";

/** The exit code of a mistake in the arguments, or of a failure. No verdict has it. */
const FAILURE = 1;

const USAGE = `Usage: belay <command> [options]

Commands:
  run     Have Pi do a task unattended, test the result and report
  log     List what each prompt changed in this project
  diff    Show a prompt's changes
  undo    Take them back
  redo    Reverse an undo
  check   Judge a shell command without running it
  doctor  Find out whether Pi loads Belay, and what is amiss
  init    Write a commented policy for this project

Run "belay <command> --help" for a command's options, and "belay --version" for the version.`;

interface Subcommand {
	/** Gives the exit code. */
	main(args: string[]): Promise<number>;
}

const changes = (name: "log" | "diff" | "undo" | "redo") => async (): Promise<Subcommand> => {
	const { main } = await import("./changes.js");
	return { main: (args) => main(name, args) };
};

const SUBCOMMANDS = new Map<string, () => Promise<Subcommand>>([
	["run", () => import("./run/index.js")],
	["log", changes("log")],
	["diff", changes("diff")],
	["undo", changes("undo")],
	["redo", changes("redo")],
	["check", () => import("./check.js")],
	["doctor", () => import("./doctor/index.js")],
	["init", () => import("./init/index.js")],
]);

async function main([name = "", ...args]: string[]): Promise<number> {
	const load = SUBCOMMANDS.get(name);
	if (load) return (await load()).main(args);
	if (name === "--version") {
		console.log(createRequire(import.meta.url)("../../package.json").version);
		return 0;
	}
	if (!["--help", "-h", "help"].includes(name)) throw new Error(name ? `no command "${name}"\n\n${USAGE}` : USAGE);
	console.log(USAGE);
	return 0;
}

// A reader such as `head` may leave early.
process.stdout.on("error", () => process.exit());
process.exitCode = await main(process.argv.slice(2)).catch((error: unknown) => {
	console.error(`belay: ${printable(messageOf(error))}`);
	return FAILURE;
});
