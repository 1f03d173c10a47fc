// Seeded random changes to a tree of files.
import * as fs from "node:fs";
import { join } from "node:path";
import { stateOf } from "./checkpoints.mjs";

const NAMES = ["a", "b", "c.txt", "d e", "é", "-f", "line\nbreak", ".env", "local.db", "private"];
export const IGNORES = ".env\n*.db\nprivate/\n";

/** Gives a function from a limit to a whole number below it. */
export function randomFrom(seed) {
	let state = seed * 2654435761 + 1;
	return (limit) => {
		state = (Math.imul(state, 1103515245) + 12345) >>> 0;
		return Math.floor((state / 2 ** 32) * limit);
	};
}

/** Makes one change under `root`, in place: to content, a mode, a link or a folder. */
export function changeSomething(root, random) {
	const pick = (items) => items[random(items.length)];
	const state = Object.entries(stateOf(root))
		.filter(([name]) => !/^(\.gitignore|filler)/.test(name))
		.sort();
	const of = (kind) => state.filter(([, it]) => it.startsWith(kind)).map(([name]) => join(root, name));
	const bytes = () => Buffer.from([...Array.from({ length: 8 + random(8) }, () => random(256)), 13, 10]);
	const remove = (path) => fs.rmSync(path, { recursive: true, force: true });
	const [file, any] = [pick(of("file")), pick(of(""))];
	const place = join(pick([root, ...of("folder")]), pick(NAMES));
	const fresh = (make) => () => {
		remove(place);
		make();
	};
	const rewriteInDisguise = () => {
		const { size, atime, mtime } = fs.statSync(file);
		fs.writeFileSync(file, Buffer.from(Array.from({ length: size }, () => random(256))));
		fs.utimesSync(file, atime, mtime);
	};
	const isApart = any && ![`${place}/`.startsWith(`${any}/`), any.startsWith(`${place}/`)].includes(true);
	pick([
		...Array(3).fill(fresh(() => fs.writeFileSync(place, bytes()))),
		...Array(2).fill(fresh(() => fs.mkdirSync(place, { mode: pick([0o755, 0o700]) }))),
		fresh(() => fs.writeFileSync(place, "")),
		fresh(() => fs.symlinkSync(pick(["a", "../..", "/nowhere", `b${random(1000)}`]), place)),
		...(file ? [() => fs.appendFileSync(file, bytes()), rewriteInDisguise] : []),
		...(file ? [() => fs.chmodSync(file, pick([0o600, 0o755, 0o664]))] : []),
		...(any ? [() => remove(any)] : []),
		...(isApart ? [fresh(() => fs.renameSync(any, place))] : []),
	])();
}

export function changeMany(root, random, count) {
	for (let index = 0; index < count; index++) changeSomething(root, random);
}
