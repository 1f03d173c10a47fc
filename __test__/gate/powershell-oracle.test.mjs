// PowerShell's own parser as the oracle: every command that it finds in a generated snippet, Belay saw, or else
// called the snippet opaque. The snippets are only parsed, never run.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { loadPolicy } from "#native";
import { examples } from "../support/examples.mjs";
import { scratch } from "../support/scratch.mjs";

const SEED = Number(process.env.ORACLE_SEED ?? 1);
const SNIPPETS = Number(process.env.ORACLE_SNIPPETS ?? 2000);
const skip = spawnSync("pwsh", ["--version"]).status !== 0 && "pwsh is not installed";

const LIST_COMMANDS = `
$found = foreach ($text in Get-Content snippets.json -Raw | ConvertFrom-Json) {
	$errors = $null
	$tree = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$null, [ref]$errors)
	$commands = $tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $true)
	$files = $tree.FindAll({ $args[0] -is [Management.Automation.Language.FileRedirectionAst] }, $true)
	@{ isValid = $errors.Count -eq 0; writes = @($files | Where-Object { "$($_.Location)" -ceq 'out' }).Count -gt 0; names = @($commands | ForEach-Object { $_.GetCommandName() }) }
}
ConvertTo-Json $found -Depth 3 -Compress -EscapeHandling EscapeNonAscii`;

// In a form, § is a script, ¤ an argument, ± an expression, and ¢ a new command's name.
const LEAVES = [
	"¢",
	"¢ ¤",
	"¢ ¤ ¤",
	"¢ -a:¤",
	"¢ ¤,¤",
	"& '¢' ¤",
	". ¢",
	"¢ 2>&1 ¤",
	"¢ ¤ >out",
	"¢ ¤>out",
	"±2>>out",
	"¢ `\n ¤",
	"±",
	"$v = ±",
	"$v += ¢",
];
const COMPOUNDS = [
	...["§; §", "§\n§", "§\r\n§", "¢ | ¢ ¤", "± |\n ¢", "¢\n | ¢", "¢ && ¢", "¢ || ¢", "¢ ¤ & §", "§ # ¢\n§", "<# ¢ #>§"],
	...["if (¢) { § }", "if (±) {§}\nelseif (±) {§} else {§}", "foreach ($i in ¢ ¤) { § }", "while (±) { § }"],
	...["for ($i = ±; ±; $i++) { § }", "do { § } until (±)", "try { § } catch [Exception] { § } finally { § }"],
	...[
		"switch (±) { a { § } { § } { § } default { § } }",
		"function f($a = ±) { § }",
		"& { param($a) § }",
		"trap { § }",
	],
	...["¢ | % { § }", "return ¢ ¤", "$v = if (±) { § }", "¢ --% ¢ ; '\n§", "class K { [int] M($a) { § \n return 1 } }"],
];
const PLAIN = [
	"a",
	"a#b",
	"'¢; ¢'",
	'"¢ `" ¢"',
	"'it''s'",
	"‘¢”;’",
	"“¢’;”",
	"$v",
	"$v\\a",
	"a`;¢",
	"--a=b",
	"a>b",
	"@v",
	"1",
];
const NESTING = [
	"(¢)",
	"$(§)",
	"@(§)",
	"{ § }",
	'"a$(¢ ¤)b"',
	"a$(¢)",
	"@{ a = ¢ ¤; b = ± }",
	"$v.M(±)",
	"$v[±]",
	"(±).a",
];
const HERE = ["@'\n¢ $(¢) '\n'@", '@"\n¢ " $(¢)\n"@'];
const VALUES = ["1", "$v", "'¢'", "$v.a", "-not $v", "[int]", "1..2", "$env:A", "$v#¢\n"];
const OPERATIONS = [
	"± + ±",
	"± -eq ±",
	"±,±",
	"[string]±",
	"[Math]::Max(±, ±)",
	"(¢ ¤)",
	"$(§)",
	'"$(¢)"',
	"$v.Where{ § }",
];
const STRAY = [..."'\"`#$@(){}[];|&,.-=<>:\n\r ’”–\u00a0", "<#", "#>", "--%", "$(", "@'\n", "\n'@"];

function snippets() {
	let state = SEED;
	const below = (count) => {
		state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
		return Math.floor((state / 2 ** 32) * count);
	};
	const pick = (forms) => forms[below(forms.length)];
	return Array.from({ length: SNIPPETS }, () => {
		let commands = 0;
		const fill = (form, depth) => {
			const parts = {
				"§": () => fill(pick(depth > 0 && below(3) > 0 ? COMPOUNDS : LEAVES), depth - 1),
				"¤": () => fill(pick(depth > -2 && below(2) ? [...NESTING, ...HERE] : PLAIN), depth - 1),
				"±": () => fill(pick(depth > -2 && below(2) ? OPERATIONS : VALUES), depth - 1),
				"¢": () => `c${commands++}`,
			};
			return form.replace(/[§¤±¢]/g, (mark) => parts[mark]());
		};
		let text = fill("§", below(3));
		for (let strays = below(3); strays > 0; strays--) {
			const at = below(text.length + 1);
			text = text.slice(0, at) + pick(STRAY) + text.slice(at + below(2));
		}
		return text;
	});
}

/** Each text with what PowerShell's parser and Belay make of it. */
async function compare(texts) {
	const project = scratch({ "snippets.json": JSON.stringify(texts) });
	const options = {
		cwd: project.cwd,
		encoding: "utf8",
		maxBuffer: 1 << 28,
		env: { ...process.env, HOME: project.home },
	};
	const { stdout, stderr } = spawnSync("pwsh", ["-NoProfile", "-NonInteractive", "-Command", LIST_COMMANDS], options);
	assert.equal(stderr, "");
	const policy = await loadPolicy({ cwd: project.cwd, home: project.home });
	const results = [];
	for (const [index, parsed] of JSON.parse(stdout).entries()) {
		const { verdict, commands } = await policy.explain({ tool: "powershell", command: texts[index] });
		results.push({ ...parsed, text: texts[index], verdict, seen: commands.map(({ text }) => text.split(" ")[0]) });
	}
	return results;
}

const shortest = (lines) =>
	lines
		.toSorted((one, other) => one.length - other.length)
		.slice(0, 25)
		.join("\n");

test(`Belay finds the commands that PowerShell's parser finds, or the verdict is opaque (seed ${SEED})`, {
	skip,
}, async (t) => {
	const valid = (await compare(snippets())).filter(({ isValid }) => isValid);
	const compared = valid.filter(({ verdict }) => !verdict.opaque);
	const lacking = (names, others) => names.filter((name) => /^c\d+$/.test(name) && !others.includes(name));
	const differences = (find) =>
		compared.flatMap((it) => (find(it).length > 0 ? [`${find(it)} in ${JSON.stringify(it.text)}`] : []));
	const missed = differences(({ names, seen }) => lacking(names, seen));
	const invented = differences(({ names, seen }) => lacking(seen, names));
	t.diagnostic(
		`${valid.length} of ${SNIPPETS} are valid, ${compared.length} not opaque, ${invented.length} with extra commands`,
	);
	missed.push(...differences(({ writes, verdict }) => (writes && verdict.writes.length === 0 ? ["a write"] : [])));
	assert.ok(missed.length === 0, shortest(missed));
	assert.ok(invented.length <= compared.length / 200, shortest(invented));
	assert.ok(compared.length > valid.length * 0.9, "calling everything opaque proves nothing");
});

test("the labelled commands parse for Belay if they do for PowerShell", { skip }, async () => {
	const results = await compare(
		examples()
			["powershell.txt"].filter(({ expect }) => expect !== "opaque")
			.map(({ command }) => command),
	);
	const differs = ({ isValid, verdict }) => isValid === verdict.reason.includes("does not parse");
	assert.deepEqual(
		results.filter(differs).map(({ text }) => text),
		[],
	);
});
