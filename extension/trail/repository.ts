import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { ancestors, type Install } from "./find.js";

/** Where Trail keeps a graph: since its renaming, and before (Trail's src/context/map-dir.ts). */
const MAP_FOLDERS = { trail: [".trail/cache", "graft"], graft: ["graft", ".trail/cache"] };
const WIRING = ".graph/wiring.json";
/** A folder of several repositories has this in place of a graph (Graft's src/graph/root.ts:23). */
const WORKSPACE = "workspace.json";

/** The folder whose graph a session uses, and Trail's files in it. */
export class Repository {
	readonly root: string;
	/** Whether it is in git, which indexing it unasked requires. */
	readonly isWorkTree: boolean;
	/** Whether it is the home directory or above it, which is never indexed. */
	readonly holdsHome: boolean;
	readonly #mapFolders: string[];

	constructor(cwd: string, home: string, name: Install["name"]) {
		this.#mapFolders = MAP_FOLDERS[name];
		const folders = ancestors(realpathSync.native(cwd));
		const homes = ancestors(existsSync(home) ? realpathSync.native(home) : home);
		const top = folders.find((folder) => existsSync(join(folder, ".git")));
		const within = top ? folders.slice(0, folders.indexOf(top) + 1) : folders;
		// A home that is kept in git does not make a repository of each folder in it.
		const workTree = top && !homes.includes(top) ? top : undefined;
		this.root = within.find((folder) => this.#graphFolder(folder)) ?? workTree ?? realpathSync.native(cwd);
		this.isWorkTree = workTree !== undefined;
		this.holdsHome = homes.includes(this.root);
	}

	/** The folder alone proves nothing: a hook makes it too. */
	get hasGraph(): boolean {
		return this.#graphFolder(this.root) !== undefined;
	}

	get wiringFile(): string {
		return join(this.#mapFolder, WIRING);
	}

	/** Holds the stats, the sync lock and each session's state (Graft's src/util/state.ts:29-32). */
	get stateFolder(): string {
		return join(this.#mapFolder, ".cache");
	}

	/** Trail may move it while a session runs, so it is never remembered. */
	get #mapFolder(): string {
		const folders = this.#mapFolders.map((folder) => join(this.root, folder));
		return this.#graphFolder(this.root) ?? folders.find((folder) => existsSync(folder)) ?? join(this.root, "graft");
	}

	#graphFolder(root: string): string | undefined {
		return this.#mapFolders
			.map((folder) => join(root, folder))
			.find((folder) => existsSync(join(folder, WIRING)) || existsSync(join(folder, WORKSPACE)));
	}
}

/** The innermost sub-project that holds `path` (Graft's src/graph/scopes.ts:276). */
export function scopeOf(path: string, scopes: string[]): string | undefined {
	return scopes
		.filter((scope) => `${path}/`.startsWith(`${scope}/`))
		.sort((one, other) => other.length - one.length)[0];
}
