import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { run } from "../../extension/api/run.js";
import { type Finding, firstLine, ok, type Place, problem, warning } from "./finding.js";
import type { Answers } from "./pi.js";
import {
	type Configuration,
	type Entry,
	isPackage,
	type Manifest,
	quoted,
	REMOTE,
	removal,
	TARBALL,
} from "./settings.js";

/** Tries a copy's compiled code, its addon and its keeper. */
const TRIAL = `try {
	await (await import(process.argv[1])).run({ program: process.execPath, args: ["--version"] });
} catch (error) {
	console.log(error.message);
}`;

/** Whether Pi loads Belay here and, if not, why. Pi has the last word on the first; its settings explain the second. */
export async function loading(place: Place, pi: Answers, { entries, broken }: Configuration, own: Manifest) {
	const copies = entries.filter((entry) => isPackage(entry, own.name, /belay/i));
	const findings = broken.map(({ file, cause }) =>
		problem("broken-settings", `Pi ignores ${file} and every package in it: ${cause}.`, "Make it plain JSON."),
	);
	const startsTwice = pi.errors.some((error) => error.includes('"--belay-policy" conflicts'));
	if (startsTwice) {
		const removals = copies.map((copy) => `${removal(copy)}.`);
		const message = "Pi cannot start, because it loads Belay twice.";
		return [...findings, problem("twice", message, ["Do one of these:", ...removals].join("\n"))];
	}
	const isOurs = (error: string) => !pi.hasBelay && copies.some(({ path }) => path && error.includes(path));
	for (const error of pi.errors.filter((it) => !isOurs(it))) {
		const step = error.includes(" conflicts with ") ? "Remove one of the two" : "Mend or remove what that names";
		const remedy = `${step}. \`pi -ne\`, which Pi suggests, would turn Belay off as well.`;
		findings.push(problem("pi-fails", `Pi cannot start. ${error}`, remedy));
	}
	if (pi.hasBelay) return [...findings, await loaded(copies, own)];
	if (copies.length > 0) return [...findings, ...(await Promise.all(copies.map((copy) => whyNot(copy, pi))))];
	return broken.length > 0 ? findings : [...findings, notConfigured(place, entries, own)];
}

async function loaded(copies: Entry[], own: Manifest): Promise<Finding> {
	const candidates = copies.filter((it) => it.manifest).sort((one, other) => +other.isListed - +one.isListed);
	// Of a package that both name, Pi takes the project's.
	const copy = candidates.findLast((it) => it.isListed) ?? candidates[0];
	if (!copy?.manifest) return ok("loaded", "Pi loads Belay.");
	const { version, root } = copy.manifest;
	const message = `Pi loads Belay ${version} from ${root}${copy.scope === "project" ? ", in this project only" : ""}.`;
	const fault = root === own.root ? undefined : await faultOf(copy);
	if (fault || version === own.version) return fault ?? ok("loaded", message);
	const remedy = `Run \`node ${quoted(join(root, "dist/cli/belay.js"))} doctor\` to hear from that copy.`;
	return warning("other-version", `${message} This report is by ${own.version}.`, remedy);
}

async function whyNot(copy: Entry, pi: Answers): Promise<Finding> {
	const { source, namedIn, path, manifest, scope, kind } = copy;
	const silent = (code: string, cause: string, remedy: string) =>
		problem(code, `Pi runs without Belay, though ${namedIn} names ${source}: ${cause}.`, remedy);
	const untrusted = silent(
		"untrusted",
		"Pi has not been told to trust this project, and does not ask when it runs unattended",
		"Trust the project in Pi, give `--approve`, or install Belay without `-l`.",
	);
	if (kind === "package" && !copy.isListed) return untrusted;
	if (TARBALL.test(source) && !source.includes("@file:")) {
		const remedy = `${removal(copy)}, then \`pi install ${quoted(`npm:pi-belay@file:${path ?? source.slice(4)}`)}\`.`;
		if (path) return problem("tarball", `Pi cannot start: it takes the tarball ${path} for an extension.`, remedy);
		if (source.startsWith("npm:")) return silent("tarball", "Pi never finds a tarball that is named so", remedy);
	}
	if (!path) {
		const isFetched = REMOTE.test(source);
		return isFetched
			? silent("absent", "it is not installed, and Pi goes on when it cannot fetch it", reinstall(copy))
			: silent("absent", "nothing is there", `${removal(copy)}, and install Belay from where it is now.`);
	}
	const missing = manifest?.extensions.find((file) => !existsSync(join(manifest.root, file)));
	if (missing) return silent("no-entry", `its entry file ${missing} is missing`, reinstall(copy));
	const error = pi.errors.find((it) => it.includes(path));
	if (error && !manifest) {
		const remedy = `${removal(copy)}, and install Belay from npm, a git URL over HTTP or SSH, or a built checkout.`;
		return problem("no-package", `Pi cannot start: ${path} is no package, so it takes it for an extension.`, remedy);
	}
	if (error) return problem("pi-fails", `Pi cannot start. ${error}`, reinstall(copy));
	if (copy.isFiltered) {
		return silent("disabled", "its extension is switched off there", "Switch it on with `pi config`.");
	}
	if (scope === "project" && !copy.isListed) return untrusted;
	return (await faultOf(copy)) ?? silent("not-loaded", "the cause is unknown", reinstall(copy));
}

/** Runs a copy's code, so it is only for one that Pi would run itself. */
async function faultOf(copy: Entry): Promise<Finding | undefined> {
	if (!copy.manifest || !copy.isListed) return undefined;
	const { root } = copy.manifest;
	const args = ["--input-type=module", "--eval", TRIAL, pathToFileURL(join(root, "index.js")).href];
	const cause = firstLine((await run({ program: process.execPath, args, timeoutMs: 30_000 })).stdout);
	if (!cause) return undefined;
	return problem("cannot-load", `The Belay in ${root} cannot work, so Pi's tool calls fail: ${cause}`, reinstall(copy));
}

function reinstall({ source, scope, manifest }: Entry): string {
	const isLocal = manifest && !REMOTE.test(source);
	if (isLocal) return `Restore the files of ${manifest.root}, and run \`npm run build\` there.`;
	const argument = `${scope === "project" ? "-l " : ""}${quoted(source)}`;
	return `Run ${manifest ? `\`pi remove ${argument}\`, then ` : ""}\`pi install ${argument}\`.`;
}

function notConfigured({ agentDir }: Place, entries: Entry[], own: Manifest): Finding {
	const source = /[\\/]node_modules[\\/]/.test(own.root) ? "npm:pi-belay" : own.root;
	const absent = entries.filter((it) => it.isListed && !it.path).map((it) => it.source);
	const message = `Pi runs without Belay: ${join(agentDir, "settings.json")} does not name it.`;
	const aside = absent.length > 0 ? ` It names ${absent.join(", ")}, which Pi cannot find.` : "";
	return problem("not-configured", message + aside, `Run \`pi install ${quoted(source)}\`.`);
}
