// What 0.2.0 adds, used as a program would use it. It must type-check and run against every later release.
import assert from "node:assert/strict";
import {
	type ChangeSelection,
	type CheckpointOptions,
	type Checkpoints,
	openCheckpoints,
	type PromptLog,
	type Restoration,
	type RestoreOptions,
} from "pi-belay";
import type { Report } from "pi-belay/sdk";

const options: CheckpointOptions = { cwd: process.cwd(), agentDir: process.env.PI_CODING_AGENT_DIR };
const checkpoints: Checkpoints = await openCheckpoints(options);
const selection: ChangeSelection = { id: undefined, paths: undefined };
const how: RestoreOptions = { force: false, dryRun: true };

const prompts: PromptLog[] = await checkpoints.list();
const diff: string = await checkpoints.diff(selection);
const undone: Restoration | undefined = await checkpoints.undo({ ...selection, ...how });
const redone: Restoration | undefined = await checkpoints.redo(how);
assert.deepEqual([prompts, diff, undone, redone], [[], "", undefined, undefined]);
await assert.rejects(checkpoints.undo({ id: 1, paths: ["src"] }));

export function fieldsOfPrompt({ id, time, session, text, calls, files, refused, git, wasCutShort }: PromptLog) {
	const numbers: number[] = [id, time];
	const texts: string[] = [session, text, ...calls, ...files.flatMap(({ path, change }) => [path, change])];
	const more: string[] = [...refused.flatMap((it) => [it.call, it.why]), ...git.flatMap((it) => [it.what, it.command])];
	const flags: boolean[] = [wasCutShort, ...files.flatMap((it) => [it.isIgnored, it.isKept, it.isUndone])];
	return [numbers, texts, more, flags];
}

export function fieldsOfRestoration({ id, text, files, left, git, isResumed }: Restoration) {
	const prompt: [number | null, string | null] = [id, text];
	const texts: string[] = [...files.flatMap((it) => [it.path, it.change]), ...left.flatMap((it) => [it.path, it.why])];
	const flags: boolean[] = [isResumed, ...files.map((it) => it.isForced)];
	return [prompt, texts, flags, git.map(({ command }) => command satisfies string)];
}

export function fieldsOfReport({ undo }: Report) {
	const numbers: number[] = undo ? [...undo.prompts, undo.leftOut] : [];
	const texts: string[] = undo ? [...undo.notKept, ...undo.others.flatMap((it) => [it.path, it.change])] : [];
	return [numbers, texts];
}

console.log("ran to the end");
