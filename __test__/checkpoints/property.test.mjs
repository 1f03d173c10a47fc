// Random trees and random changes. UNDO_SEEDS=2000 makes a longer run.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, watch } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { kept, packed, sessionIn, stateOf } from "../support/checkpoints.mjs";
import { changeMany, IGNORES, randomFrom } from "../support/random-tree.mjs";
import { scratch } from "../support/scratch.mjs";

const SEEDS = Number(process.env.UNDO_SEEDS ?? 40);
const KILLED = join(import.meta.dirname, "../support/killed.mjs");

/** Runs `check` on a random tree for each seed: packed in git, untracked, or with no git. */
async function forSeeds(count, check) {
	for (let seed = 1; seed <= count; seed++) {
		const [project, random] = [scratch({ ".gitignore": IGNORES }), randomFrom(seed)];
		changeMany(project.cwd, random, 25);
		if (seed % 4 === 0) await packed(project);
		if (seed % 4 === 1) rmSync(project.path(".git"), { recursive: true });
		const change = (most = 5) => changeMany(project.cwd, random, 1 + random(most));
		await check({ project, random, seed, change, state: () => stateOf(project.cwd) }).catch((error) => {
			throw new Error(`Seed ${seed}`, { cause: error });
		});
		rmSync(project.home, { recursive: true });
	}
}

const differing = (one, other) => Object.keys({ ...one, ...other }).filter((name) => one[name] !== other[name]);

test("undo and redo walk exactly through every state that the prompts left", () =>
	forSeeds(SEEDS, async ({ project, random, change, state }) => {
		const [session, store, states] = [await sessionIn(project), await kept(project), [state()]];
		for (let prompt = 0; prompt < 3; prompt++) {
			session.prompt(`prompt ${prompt}`);
			for (let call = random(3); call >= 0; call--) assert.deepEqual(await session.call(change), []);
			if (differing(states.at(-1), state()).length > 0) states.push(state());
		}
		for (const earlier of states.slice(0, -1).reverse()) {
			assert.deepEqual((await store.undo()).left, []);
			assert.deepEqual(state(), earlier);
		}
		assert.equal(await store.undo(), undefined);
		for (const later of states.slice(1)) {
			assert.deepEqual((await store.redo()).left, []);
			assert.deepEqual(state(), later);
		}
		assert.equal(await store.redo(), undefined);
	}));

for (const other of ["the user", "another session"]) {
	test(`no edit by ${other} is lost, and what only the agent changed goes back`, () =>
		forSeeds(SEEDS, async ({ project, change, state }) => {
			const [session, second, store] = [await sessionIn(project), await sessionIn(project, "two"), await kept(project)];
			const start = state();
			/** What each path was when the other hand last touched it, and whether the agent has since. */
			const theirs = new Map();
			for (let round = 0; round < 3; round++) {
				const before = state();
				await session.call(change);
				const between = state();
				for (const name of differing(before, between)) if (theirs.has(name)) theirs.get(name).isOverwritten = true;
				if (other === "the user") change(2);
				else await second.call(() => change(2));
				const after = state();
				for (const name of differing(between, after)) theirs.set(name, { value: after[name] });
			}
			const end = state();
			const { left } = await store.undo({ id: 1 });
			const now = state();
			const isLeft = (name) => left.some(({ path, why }) => path === name && ["notEmpty", "noFolder"].includes(why));
			const isInTheirs = (name) =>
				[...theirs.keys()].some((it) => `${name}/`.startsWith(`${it}/`) || it.startsWith(`${name}/`));
			for (const [name, { value, isOverwritten }] of theirs) {
				// A folder comes back to hold a file that does. An edit that happens to repeat an earlier state cannot be seen.
				const isPlain = value === undefined || !/^file \d+ ./s.test(value);
				if (!isOverwritten && !isPlain) assert.equal(now[name], value, name);
				if (isOverwritten && !isPlain && !isLeft(name)) assert.equal(now[name], value, name);
			}
			for (const name of Object.keys({ ...start, ...now }).filter((it) => !isInTheirs(it))) {
				assert.equal(now[name], start[name], name);
			}
			await store.redo();
			assert.deepEqual(state(), end);

			await store.undo({ id: 1, force: true });
			await store.redo();
			assert.deepEqual(state(), end);
		}));
}

test("of two sessions that run at once, each one's undo leaves the other's work", () =>
	forSeeds(SEEDS / 2, async ({ project, random, state }) => {
		const [one, two, store] = [await sessionIn(project), await sessionIn(project, "two"), await kept(project)];
		mkdirSync(project.path("own"));
		const [start, end] = [state(), await one.begin()];
		await sleep(2);
		changeMany(project.path("own"), random, 6);
		await two.call(() => project.write("named.txt", "two's"), { tool: "write", path: "named.txt" });
		await two.call(() => project.write("scripted.txt", "two's"));
		await sleep(2);
		await end();
		const { left } = await store.undo({ id: 1 });
		assert.deepEqual(differing(start, state()).sort(), ["named.txt", "scripted.txt"]);
		assert.deepEqual(left, [{ path: "scripted.txt", why: "contested" }]);
	}));

test("after a kill in mid-call, undo brings back what is missing, and --force the rest", () =>
	forSeeds(SEEDS / 4, async ({ project, seed, state }) => {
		const start = state();
		assert.equal(spawnSync(process.execPath, [KILLED, "call", project.home, seed]).signal, "SIGKILL");
		const [killed, store] = [state(), await kept(project)];
		await store.undo();
		const now = state();
		for (const name of Object.keys(killed)) assert.equal(now[name], killed[name], name);
		const hasItsFolders = (name) =>
			Object.keys(killed).every((it) => !name.startsWith(`${it}/`) || /^folder/.test(killed[it]));
		for (const name of Object.keys(start).filter((it) => !(it in killed) && hasItsFolders(it))) {
			assert.equal(now[name], start[name], name);
		}
		await store.undo({ force: true });
		assert.deepEqual(state(), start);
	}));

test("a restore that is killed at any point can be finished, or reversed", async () => {
	let caughtHalfWay = 0;
	await forSeeds(SEEDS / 4, async ({ project, random, seed, change, state }) => {
		for (let index = 0; index < 300; index++) project.write(`filler/${index}`, `old ${index}`);
		const [session, store, start] = [await sessionIn(project), await kept(project), state()];
		await session.call(() => {
			change(20);
			for (let index = 0; index < 300; index++) project.write(`filler/${index}`, `new ${index}`);
		});
		const end = state();
		const child = spawn(process.execPath, [KILLED, "undo", project.home]);
		let events = random(200);
		const watcher = watch(project.path(seed % 3 ? "filler" : "."), () => {
			if (seed % 3 === 0 || events-- <= 0) child.kill("SIGKILL");
		});
		await once(child, "close");
		watcher.close();
		const isHalfWay = differing(start, state()).length > 0 && differing(end, state()).length > 0;
		caughtHalfWay += isHalfWay;
		if (seed % 2 === 0 || !isHalfWay) {
			await store.undo();
			assert.deepEqual(state(), start);
		}
		await store.redo();
		assert.deepEqual(state(), end);
	});
	assert.ok(caughtHalfWay > 0);
});
