import * as native from "#native";
import type { Outline, PromptLog } from "../generated.js";
import { type Known, warnOfUnknown } from "./options.js";

export type { PromptLog };
/** What an undo or a redo did, or would do. */
export type Restoration = Outline;

export interface CheckpointOptions {
	/** A folder of the project. By default, the process's working directory. */
	cwd?: string;
	/** Pi's own folder, which holds the store. By default, Pi's default. */
	agentDir?: string;
}

export interface ChangeSelection {
	/** The prompt's number. By default, that of the last prompt that changed something. */
	id?: number;
	/** Only these files and folders, from `cwd`. */
	paths?: string[];
}

export interface RestoreOptions {
	/** Overwrites files that have changed since. A redo brings those changes back. */
	force?: boolean;
	/** Changes nothing, and only says what it would do. */
	dryRun?: boolean;
}

/** What Pi has changed in one project, in any session. */
export interface Checkpoints {
	/** The prompts that changed files or had a call refused, the newest first. */
	list(): Promise<PromptLog[]>;
	/** A unified diff. Secrets are named and never shown. */
	diff(selection?: ChangeSelection): Promise<string>;
	/** Gives `undefined` if there is nothing to undo. */
	undo(options?: ChangeSelection & RestoreOptions): Promise<Restoration | undefined>;
	/** Reverses the last undo. Gives `undefined` if there is none. */
	redo(options?: RestoreOptions): Promise<Restoration | undefined>;
}

const OPTIONS: Known<CheckpointOptions> = { cwd: true, agentDir: true };
const SELECTION: Known<ChangeSelection> = { id: true, paths: true };
const RESTORE: Known<RestoreOptions> = { force: true, dryRun: true };

/** The addon's own view of the store. */
export async function openStore({ cwd = process.cwd(), agentDir }: CheckpointOptions): Promise<native.Checkpoints> {
	return new native.Checkpoints(new native.Workspace(await native.loadPolicy({ cwd, agentDir }), []));
}

/** Opens a project's checkpoints. No Pi need be running. */
export async function openCheckpoints(options: CheckpointOptions = {}): Promise<Checkpoints> {
	warnOfUnknown("openCheckpoints", options, OPTIONS);
	const store = await openStore(options);
	const carryOut = async (plan: native.RestorePlan | null, dryRun = false) =>
		plan ? ((dryRun ? plan.outline() : await store.restore(plan)) as Restoration) : undefined;
	return {
		list: async () => ((await store.log()) as { prompts: PromptLog[] }).prompts,
		async diff(selection = {}) {
			refuseUnknown("diff", selection, SELECTION);
			return (await store.diff(checked(selection)))?.diff ?? "";
		},
		async undo(options = {}) {
			refuseUnknown("undo", options, { ...SELECTION, ...RESTORE });
			return carryOut(await store.planUndo(checked(options), options.force === true), options.dryRun);
		},
		async redo(options = {}) {
			refuseUnknown("redo", options, RESTORE);
			return carryOut(await store.planRedo(options.force === true), options.dryRun);
		},
	};
}

/** A misspelt `paths` or `dryRun` must not turn into an undo of everything. */
function refuseUnknown(method: string, options: object, known: object): void {
	const unknown = typeof options === "object" ? Object.keys(options).find((name) => !(name in known)) : String(options);
	if (unknown) throw new TypeError(`\`${method}\` takes { ${Object.keys(known).join(", ")} }, but not \`${unknown}\`.`);
}

function checked({ id, paths }: ChangeSelection): native.Selection {
	if (id !== undefined && !(Number.isInteger(id) && id > 0 && id < 2 ** 32))
		throw new TypeError("`id` must be a prompt's number.");
	if (
		paths !== undefined &&
		!(Array.isArray(paths) && paths.length > 0 && paths.every((it) => typeof it === "string"))
	) {
		throw new TypeError("`paths` must be a list of at least one path.");
	}
	return { id, paths: paths ?? [] };
}
