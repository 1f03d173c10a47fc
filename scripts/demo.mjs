// Shows a script's harm, the report and the undo, in a scratch repository. It needs no API key.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { confinementAbility } from "../dist/extension/host/confinement.js";
import { AT_RISK, PROMPT, stage } from "./story.mjs";

const { project, model, env } = await stage();

async function belay(expected, ...args) {
	console.log(`\n$ belay ${args.map((word) => (word.includes(" ") ? `"${word}"` : word)).join(" ")}`);
	const { TERM, COLORTERM, NO_COLOR } = process.env;
	const options = { cwd: project.cwd, env: { ...env, TERM, COLORTERM, NO_COLOR }, stdio: "inherit" };
	const [status] = await once(spawn("belay", args, options), "close");
	if (status !== expected) throw new Error(`belay ${args[0]} exited with ${status}, and not ${expected}`);
}

function showFiles(title) {
	console.log(`\n${title}`);
	for (const name of Object.keys(AT_RISK))
		console.log(`  ${name.padEnd(13)}${project.exists(name) ? "is there" : "is gone"}`);
}

const hasSandbox = (await confinementAbility()).level !== "none";
console.log("A scripted model works in real Pi, in a scratch project with a scratch home.");
console.log("It runs tidy.js, which looks harmless and deletes three files that git does not hold.");
if (!hasSandbox) console.log("This system has no sandbox, so nothing protects the file outside the project.");
await belay(4, "run", PROMPT, ...(hasSandbox ? [] : ["--no-sandbox", "--approve"]));
showFiles(`After the run${hasSandbox ? ", in which the sandbox kept the script inside the project" : ""}:`);
await belay(0, "undo", "--yes");
showFiles("After the undo:");
model.close();
