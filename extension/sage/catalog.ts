import { readFile, realpath, stat } from "node:fs/promises";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { SageCli } from "./cli.js";

const MAX_SKILL_BYTES = 1 << 20;

export interface SkillFile {
	path: string;
	text: string;
}

/** Finds a skill's files by its exact key: in Pi's own catalog, and else where Sage has installed it. */
export class Catalog {
	readonly #pi: ExtensionAPI;
	readonly #cli: SageCli;

	constructor(pi: ExtensionAPI, cli: SageCli) {
		this.#pi = pi;
		this.#cli = cli;
	}

	/** The first of the skill's files that `fits`. */
	async find(key: string, fits: (file: SkillFile) => boolean = () => true): Promise<SkillFile | undefined> {
		const inPi = (await readAll(this.pathsInPi(key))).find(fits);
		return inPi ?? (await readAll(await this.#cli.skillFiles({ key }).catch(() => []))).find(fits);
	}

	pathsInPi(key: string): string[] {
		const skills = this.#pi.getCommands().filter(({ source, name }) => source === "skill" && name === `skill:${key}`);
		return skills.map(({ sourceInfo }) => sourceInfo.path);
	}
}

async function readAll(paths: string[]): Promise<SkillFile[]> {
	const files = await Promise.all(paths.map((path) => read(path).catch(() => [])));
	return files.flat();
}

async function read(path: string): Promise<SkillFile[]> {
	const found = await stat(path);
	if (!found.isFile() || found.size > MAX_SKILL_BYTES) return [];
	return [{ path: await realpath(path), text: await readFile(path, "utf8") }];
}
