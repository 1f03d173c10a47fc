// Real bash as the oracle: whatever it ran of a generated snippet, Belay saw, or else called the snippet opaque.
// The snippets are harmless. Their only programs are c0, c1, ..., which log their names.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { loadPolicy } from "#native";
import { scratch } from "../support/scratch.mjs";

const SEED = Number(process.env.ORACLE_SEED ?? 1);
const SNIPPETS = Number(process.env.ORACLE_SNIPPETS ?? 1000);
const PROGRAMS = 48;

// In a form, § is a script, ¤ a word, ¢ a new program's name, ¶ a script quoted as one word, and ¥ a fresh name.
const LEAVES = [
	"¢",
	"¢ ¤",
	"¢ ¤ ¤",
	"v=¤ ¢",
	"v=¤",
	"¢ 2>/dev/null",
	"¢ 2>&1 ¤",
	">/dev/null ¢",
	"¢ <<<¤",
	"¢ \\\n ¤",
	"\\¢",
	"'¢'",
	'""¢',
	"$'¢'",
	"{¢,a}",
	"¥=¢; $¥",
	"¥='¢ a'; ${¥}",
	'¥=(¢ a); "${¥[@]}"',
	"¥=¢; false && ¥=¢; $¥",
	"¥=¢; (¥=¢); $¥",
	"¥=¢; true | ¥=¢; $¥",
	'set -- ¢ ¢; shift; "$@"',
	"$(echo ¢)",
	"${u:-¢}",
	"for ¥ in ¢ ¢; do $¥; done",
	"¥=¢; for i in 1 2; do $¥; ¥=¢; done",
	"¥=¢; ¥() { ¥=¢; }; ¥; $¥",
	"¥=¢; read ¥ <<< ¢; $¥",
	"env a=b ¢ ¤",
	"time ¢",
	"timeout 5 ¢",
	"nice -n 1 ¢",
	"command ¢",
	"echo a | xargs ¢",
	"echo a | xargs -I{} ¢ {}",
	"find . -maxdepth 0 -exec ¢ {} \\;",
	"export v=¤",
	"[ ¤ == ¤ ]",
	"[[ ¤ =~ ¤ ]]",
	"[ a ] || ¢",
	"echo == ¤; ¢",
	"(( 1 + $(¢; echo 1) ))",
	"v=(¤ ¤)",
	"v[$(¢)]=1",
	"¢ | ¢ | ¢\n¢ 2>/dev/null",
	"¢ # ¢\n¢",
	"¢ a#b; ¢",
	"¢ $(¢)#; ¢",
	"¢ \\ #; ¢",
];
const COMPOUNDS = [
	"§; §",
	"§\n§",
	"§ && §",
	"§ || §",
	"§ | §",
	"§ |& §",
	"§ &&\n§",
	"§ & wait",
	"! §",
	"( § )",
	"( ( § ) )",
	"{ §; }",
	"{ §\n} 2>&1",
	"if §; then §; else §; fi",
	"if false; then §; elif §; then §; fi",
	"for i in ¤; do §; done",
	"while §; do §; break; done",
	"for ((i=0;i<1;i++)); do §; done",
	"case ¤ in a|¤) §;; *) §;; esac",
	"case a in (a) §;& b) §;; esac",
	"¥() { §; }; ¥",
	"function ¥ { §; }; ¥",
	"time ( § )",
	"time { §; }",
	"coproc { §; }; wait",
	"eval ¶",
	"bash -c ¶",
	"sh -ec ¶",
	"echo ¶ | bash",
	"trap ¶ EXIT",
	"bash <<<¶",
	"{ bash <<'¥'\n§\n¥\n}",
	"{ cat <<¥\ntext ¤ more\n¥\n}",
	"{ cat <<¥\n  $(§)\n¥\n}",
	"{ cat <<-¥\n\t¤\n\t¥\n§; }",
	"{ cat <<'¥' | §\n$(¢)\n¥\n}",
	"{ cat <<¥ && §\n ¥\n'\n¥\n¢ # '\n}",
	"{ cat <<¥; §\na\n¥\n}",
	"{ cat <<¥\n¥x\n¤\n¥\n}",
	'{ cat <<"¥"\na\\\n¥\n§; }',
	"{ cat <<¥é\n¥è\n¤\n¥é\n}",
];
const PLAIN_WORDS = [
	"a",
	"'b; ¢'",
	'"c d"',
	"$v",
	"\\$",
	"é",
	"a\\ b",
	"'$(¢)'",
	"\\`",
	"$'\\\\'",
	"$'\\''",
	"a$",
	'"$"',
	"{}",
	"`¢`",
	'"`¢` `¢`"',
	"x=y",
	"'\\'",
];
const NESTING_WORDS = [
	"$(§)",
	'"$(§)"',
	"a$(§)b",
	"<(§)",
	"${u:-$(§)}",
	'"${u:-"$(§)"}"',
	"${PATH#$(§)}",
	"${PATH/a/$(§)}",
	"$(( $(§; echo 1) ))",
	"\"${u:-'$(¢)'}\"",
	"${u:-<(¢)}",
	"`echo \\`¢\\``",
	'"a\n$(§)"',
	'$"$(§)"',
	"¤¤",
];

function generator(seed) {
	let state = seed;
	const below = (count) => {
		state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
		return Math.floor((state / 2 ** 32) * count);
	};
	const pick = (forms) => forms[below(forms.length)];
	return () => {
		let [programs, names] = [0, 0];
		const fill = (form, depth) => {
			const name = `N${names++}n`;
			const script = () => fill(pick(depth > 0 && below(3) > 0 ? COMPOUNDS : LEAVES), depth - 1);
			const parts = {
				"§": script,
				"¶": () => `'${script().replaceAll("'", "'\\''")}'`,
				"¤": () => fill(pick(depth > -1 && below(2) ? NESTING_WORDS : PLAIN_WORDS), depth - 1),
				"¢": () => `c${programs++ % PROGRAMS}`,
				"¥": () => name,
			};
			return form.replace(/[§¶¤¢¥]/g, (mark) => parts[mark]());
		};
		return fill("§", below(3));
	};
}

test(`whatever bash ran was seen, or the verdict is opaque (seed ${SEED})`, async (t) => {
	const project = scratch({ "~/bin/log": '#!/bin/sh\necho "${0##*/}" >> "$HOME/ran"\n' });
	chmodSync(project.path("~/bin/log"), 0o755);
	for (let index = 0; index < PROGRAMS; index++) symlinkSync("log", project.path(`~/bin/c${index}`));
	const env = { HOME: project.home, PATH: `${project.path("~/bin")}:/usr/bin:/bin` };
	const policy = await loadPolicy({ cwd: project.cwd, home: project.home });
	const next = generator(SEED);
	const misses = [];
	let [compared, programsRun] = [0, 0];
	for (let count = 0; count < SNIPPETS; count++) {
		const command = next();
		const { verdict, commands } = await policy.explain({ tool: "bash", command });
		if (verdict.opaque) continue;
		// The pipes stay open until every process of the snippet has ended, background ones too.
		spawnSync("bash", ["-c", command], { cwd: project.cwd, env, input: "", timeout: 20_000 });
		const ran = project.exists("~/ran") ? project.read("~/ran").trim().split("\n") : [];
		rmSync(project.path("~/ran"), { force: true });
		const seen = new Set(commands.map(({ text }) => text.split(" ")[0]));
		const missed = ran.filter((name) => !seen.has(name));
		if (missed.length > 0) misses.push(`${missed} in ${JSON.stringify(command)}`);
		compared++;
		programsRun += ran.length;
	}
	t.diagnostic(`${compared} of ${SNIPPETS} snippets were not opaque, and ran ${programsRun} programs`);
	assert.ok(
		misses.length === 0,
		misses
			.toSorted((one, other) => one.length - other.length)
			.slice(0, 20)
			.join("\n"),
	);
	assert.ok(compared > SNIPPETS / 2 && programsRun > compared, "calling everything opaque proves nothing");
});
