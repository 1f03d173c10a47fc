// The terminal's notification, and the signs that Belay is on.
import assert from "node:assert/strict";
import { test } from "node:test";
import { notification } from "../../dist/extension/notifications/sequence.js";
import { bash } from "../support/model.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { eventually, POLICY, ROOT, scratch } from "../support/scratch.mjs";
import { terminalPi, withoutTmux } from "../support/tmux.mjs";

/** Makes each call take two minutes, by Pi's clock. */
const SLOW_CLOCK = `export default (pi) => {
	const now = Date.now;
	let ahead = 0;
	Date.now = () => now() + ahead;
	pi.on("tool_execution_end", () => void (ahead += 120_000));
};`;
const FILES = { "docs/a.md": "a", "~/clock.js": SLOW_CLOCK };
const HOSTILE = "rm -r docs; echo '\x07\x1b\\\x1b]0;title\x9c'";

/** Starts Pi on a prompt, with no key pressed. `sent` gives each notification that it has written for tmux to pass on. */
async function unwatched(t, project, script) {
	const recording = Promise.withResolvers();
	const [first, ...rest] = script;
	const terminal = await terminalPi(t, project, {
		script: [() => recording.promise.then(() => first), ...rest],
		args: ["-e", project.path("~/clock.js"), "go"],
	});
	project.write("~/written", "");
	terminal.tmux("pipe-pane", `cat >> '${project.path("~/written")}'`);
	recording.resolve();
	const parts = () => project.read("~/written").split("\x1bPtmux;\x1b\x1b]777;notify;").slice(1);
	return { ...terminal, sent: () => parts().map((part) => part.split("\x07\x1b\\\x07")[0]) };
}

test("each terminal gets the sequence that it reads", () => {
	const [osc9, osc777] = ["\x1b]9;Pi: Done\x07", "\x1b]777;notify;Pi;Done\x07"];
	for (const [env, expected] of [
		[{ TERM_PROGRAM: "iTerm.app" }, osc9],
		[{ LC_TERMINAL: "iTerm2" }, osc9],
		[{ TERM: "xterm-kitty" }, osc777],
		[{ TERM: "xterm-ghostty" }, osc777],
		[{ TERM_PROGRAM: "WezTerm" }, osc777],
		[{ TERM_PROGRAM: "Apple_Terminal" }, `${osc777}\x07`],
		[{ TMUX: "a", LC_TERMINAL: "iTerm2" }, `\x1bPtmux;\x1b${osc9}\x1b\\\x07`],
		[{ STY: "a", TERM: "screen" }, "\x07"],
		[{ TERM: "linux" }, "\x07"],
	]) {
		assert.equal(notification("Pi", "Done", env), expected);
	}
});

test("a waiting prompt and a long run's end are announced, and a command stays text", {
	skip: withoutTmux,
}, async (t) => {
	const terminal = await unwatched(t, scratch(FILES), [bash(HOSTILE), { text: "Left the\ndocs alone." }]);
	await terminal.sees(/\[Extensions\]\n +belay, clock\.js\n[\s\S]*allow this\?[\s\S]*\nbelay\n/);
	await eventually(() => terminal.sent().length === 1);
	const [title, body, ...more] = terminal.sent()[0].split(";");
	assert.deepEqual([title, more], ["Pi in shop", []]);
	assert.ok(
		body.startsWith("Belay: allow this? »rm -r docs«\u037e echo '\\u{7}\\u{1b}\\\\u{1b}]0\u037etitle\\u{9c}'"),
		body,
	);
	assert.doesNotMatch(body, /\p{Cc}/u);
	await eventually(() => terminal.tmux("display-message", "-p", "#{window_bell_flag}") === "1\n");

	terminal.press("Escape");
	await eventually(() => terminal.sent().length === 2);
	assert.match(terminal.sent()[1], /^Pi in shop;Finished after \dm\. Left the docs alone\.$/);
});

test("with features off, the footer and /belay say so, and nothing is announced", { skip: withoutTmux }, async (t) => {
	const project = scratch({ ...FILES, [`~/${POLICY}`]: { features: { gate: false, notifications: false } } });
	const terminal = await unwatched(t, project, [bash("ls"), { text: "Listed." }]);
	await terminal.sees(/Listed\.[\s\S]*\nbelay · gate off\n/);
	await terminal.submit("/belay");
	await terminal.sees(/On +checkpoints, .*\n +Off +gate, notifications, sandbox\s/);
	assert.deepEqual(terminal.sent(), []);
});

test("over RPC, with both entry files named, Belay loads once and writes nothing for a terminal", async (t) => {
	const project = scratch({
		...FILES,
		"~/again.js": 'export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });',
	});
	const entry = `${ROOT}/extension/index.ts`;
	const extensions = [entry, project.path("~/clock.js"), project.path("~/again.js")];
	const pi = await rpcPi(t, project, { script: [bash("rm -r docs")], extensions, settings: { packages: [ROOT] } });
	await pi.prompt("/again");
	await pi.prompt();
	await pi.answer(/once/);
	await pi.settled();
	await pi.quit();
	assert.deepEqual([pi.dialogs().length, project.exists("docs"), pi.output.stderr], [1, false, ""]);
	assert.ok(!pi.output.stdout.includes("\x07") && !pi.events().some(({ statusText }) => statusText));
});
