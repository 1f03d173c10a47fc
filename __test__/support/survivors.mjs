// Starts every kind of child that tends to get away, and finds them again by a marker in their command line.
import { randomInt } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { eventually } from "./scratch.mjs";

/** A test's `skip` option. */
export const withoutProc = process.platform !== "linux" && "survivors are found through /proc";

/** The level that the tests expect. `.ci/at-group` runs them at the other. */
export const LEVEL = process.env.BELAY_TEST_LEVEL ?? "subreaper";
/** At `group`, a child that leaves its session is held only if the keeper has seen it below its parent. */
const BE_SEEN = LEVEL === "group" ? "sleep 1;" : "";

/** Each runs `$S`, a marked sleep, in the background. */
const KINDS = [
	"$S &",
	"nohup $S >/dev/null 2>&1 &",
	"( $S & ) &",
	"( trap '' TERM; exec $S ) &",
	"setsid $S &",
	`setsid sh -c '$S & ${BE_SEEN}' &`,
	"( set -m; $S & ) &",
	"timeout 300 $S &",
	"env -i setsid $S &",
	// With no subreaper the shell's exit orphans its group, and the system itself then ends a stopped member.
	`${LEVEL === "group" ? "setsid " : ""}$S & sleep 0.1; until grep -q ^sleep /proc/$!/cmdline; do sleep 0.1; done; kill -STOP $!;`,
];

/** A file of a process, or nothing if it has gone. */
export function procFile(pid, name) {
	try {
		return readFileSync(`/proc/${pid}/${name}`, "utf8");
	} catch {
		return "";
	}
}

export const allPids = () => readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? [Number(name)] : []));

/** A sleep that no other test runs. What is left of it is killed when the test `t` ends. */
export function marked(t) {
	const seconds = `200.${randomInt(1e12)}`;
	const sleep = `sleep ${seconds}`;
	const pids = () => allPids().filter((pid) => procFile(pid, "cmdline").endsWith(`\0${seconds}\0`));
	const sleepers = () => pids().filter((pid) => procFile(pid, "cmdline").split("\0").length === 3);
	t.after(() => {
		for (const pid of sleepers()) process.kill(pid, "SIGKILL");
	});
	const until = (probe, what) => eventually(probe, () => `${what}; these run: ${pids()}`, 30_000);
	return {
		seconds,
		sleep,
		pids,
		kinds: KINDS.length,
		/** Bash text that starts one of each kind. */
		everyKind: [...KINDS, BE_SEEN].join(" ").replaceAll("$S", sleep),
		alive: (count) => until(() => sleepers().length === count, `${count} alive`),
		gone: () => until(() => pids().length === 0, "none alive"),
	};
}
