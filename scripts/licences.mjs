// The notices that must travel with the crates that are compiled into the addon and the keeper.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ask, fail } from "./run.mjs";

/** Each licence text once, under the crates that use it. */
export function crateLicences(target) {
	const cargo = (line) => ask(`cargo ${line} --locked`) ?? fail(`\`cargo ${line}\` failed.`);
	const tree = cargo(`tree --workspace --target ${target} --edges normal,no-proc-macro --prefix none`);
	const linked = new Set(tree.split("\n").map((line) => line.split(" ", 2).join(" ")));
	const cratesByText = new Map();
	for (const crate of JSON.parse(cargo(`metadata --format-version 1 --filter-platform ${target}`)).packages) {
		const name = `${crate.name} v${crate.version}`;
		if (!crate.source || !linked.has(name)) continue;
		for (const text of noticesOf(crate)) cratesByText.set(text, [...(cratesByText.get(text) ?? []), name]);
	}
	return Array.from(cratesByText, ([text, crates]) => `==== ${crates.join(", ")}\n\n${text}\n`).join("\n");
}

function noticesOf({ manifest_path, license, authors, repository }) {
	const folder = dirname(manifest_path);
	const texts = readdirSync(folder, { withFileTypes: true })
		.filter((entry) => entry.isFile() && /^(licen[cs]e|copying|copyright|notice)/i.test(entry.name))
		.map(({ name }) => readFileSync(join(folder, name), "utf8").trim());
	return texts.length > 0 ? texts : [[`Licence: ${license}`, ...authors, repository].join("\n")];
}
