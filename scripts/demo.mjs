// Shows the gate in real Pi, with a scripted model and a scratch repository. It needs no API key.
import { bash } from "../__test__/support/model.mjs";
import { runPi } from "../__test__/support/pi.mjs";
import { scratch } from "../__test__/support/scratch.mjs";

const project = scratch({ "src/app.js": "export const answer = 42;\n", "dist/app.js": "built\n" });
project.git("add", "src");
const script = [
	bash("git status --short"),
	bash("echo 'never run rm -rf src'"),
	bash("rm -rf dist"),
	bash("env CI=1 timeout 5 sh -c 'rm -r src'"),
	bash("echo x > b.txt"),
	{ tool: "edit", args: { path: "src/app.js", edits: [{ oldText: "42", newText: "43" }] } },
	bash("git push --force origin main"),
];

console.log("A scripted model makes these calls in real Pi. Nobody is at the keyboard, so a question is a block.");
const { toolResults, stderr } = await runPi(project, { script });
if (toolResults.length !== script.length) throw new Error(`Pi did not finish:\n${stderr}`);
for (const [index, { isError, text }] of toolResults.entries()) {
	const { tool, args } = script[index];
	console.log(`\n${isError ? "stopped" : "ran    "}  ${tool}: ${args.command ?? args.path}`);
	console.log(`         ${text.split("\n")[0]}`);
}
console.log("\nAfterwards:");
for (const file of ["src/app.js", "dist", "b.txt"]) {
	console.log(`  ${file} ${project.exists(file) ? "is there" : "is not there"}`);
}
