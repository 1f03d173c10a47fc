// Type-checks and runs a TypeScript program as an SDK host's own, with this package and Pi among its dependencies.
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { textOf } from "./model.mjs";
import { CACHED_CODE, prepare } from "./pi.mjs";
import { ROOT } from "./scratch.mjs";

const run = promisify(execFile);

/** The first TypeScript block of a Markdown file that holds `marker`. */
export function exampleIn(file, marker) {
	const blocks = [...readFileSync(file, "utf8").matchAll(/```(?:ts|typescript)\n([\s\S]*?)```/g)];
	return blocks.map((match) => match[1]).find((code) => code.includes(marker));
}

/** Writes `files` into `~/host`, and rejects unless they type-check. `options` are the compiler's. */
export async function typeCheck(project, files, options) {
	const compilerOptions = { strict: true, module: "nodenext", noEmit: true, skipLibCheck: true, types: ["node"] };
	project.write("~/host/tsconfig.json", { compilerOptions: { ...compilerOptions, ...options } });
	for (const [name, code] of Object.entries(files)) project.write(`~/host/${name}`, code);
	mkdirSync(project.path("~/host/node_modules"));
	symlinkSync(ROOT, project.path("~/host/node_modules/pi-belay"));
	for (const scope of ["@earendil-works", "@types"]) {
		symlinkSync(join(ROOT, "node_modules", scope), project.path(`~/host/node_modules/${scope}`));
	}
	await run(join(ROOT, "node_modules/.bin/tsc"), ["-p", project.path("~/host")]).catch(({ stdout }) => {
		throw new Error(`It does not type-check:\n${stdout}`);
	});
}

/** Gives the host's output, the model's requests, and the text of each tool result in the last of those. */
export async function runHost(project, code, options = {}) {
	await typeCheck(project, { "main.mts": code });
	const { model, env } = await prepare(project, { ...options, env: { ...CACHED_CODE, ...options.env } });
	const running = run(process.execPath, [project.path("~/host/main.mts")], { cwd: project.cwd, env, timeout: 120_000 });
	const output = await running.finally(model.close);
	return { ...output, requests: model.requests, results: resultsIn(model.requests.at(-1)) };
}

export const resultsIn = (request) =>
	request?.messages.filter(({ role }) => role === "tool").map(({ content }) => textOf(content));
