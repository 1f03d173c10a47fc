// The check that Pi's calls go through, beside cc-safety-net. Commands are only judged, never run.
import { setImmediate } from "node:timers/promises";
import { corpus, EXAMPLE_FILES, examples } from "../__test__/support/examples.mjs";
import { scratch } from "../__test__/support/scratch.mjs";
import { checkPolicy } from "../dist/extension/gate/policy-check.js";
import { loadPolicy } from "../native/index.js";
import { microseconds, percentile, table } from "./support.mjs";

const ROUNDS = 5;
const project = scratch(EXAMPLE_FILES);
const policy = loadPolicy({ cwd: project.cwd, home: project.home, tracksReads: true });
/** All that the gate's check asks of a session whose policy is in order. */
const session = { policy: () => policy };
const holdsNothing = async () => false;
process.env.HOME = project.home;
const { checkCommand } = await import("cc-safety-net/api");

const GUARDS = {
	Belay: (command) => checkPolicy(session, holdsNothing, { id: "", tool: "bash", input: { command } }),
	"cc-safety-net": async (command) => checkCommand({ command, cwd: project.cwd }),
};
const stops = (result) => (result?.action ?? result?.kind ?? "allow") !== "allow";

/** Each guard's times over all of `commands`. The guards take turns, so that both meet the same load. */
async function race(commands, rounds) {
	const times = Object.keys(GUARDS).map(() => []);
	for (let round = 0; round <= rounds; round++) {
		for (const [index, judge] of Object.values(GUARDS).entries()) {
			for (const command of commands) {
				const time = await microseconds(() => judge(command));
				if (round > 0) times[index].push(time);
			}
		}
	}
	return times;
}

async function speed(commands) {
	const [ours, theirs] = await race(commands, ROUNDS);
	const row = (name, at) => [
		name,
		percentile(ours, at),
		percentile(theirs, at),
		percentile(theirs, at) / percentile(ours, at),
	];
	table(`Microseconds a command, ${commands.length} real agent commands, ${ROUNDS} rounds after one to warm up`, [
		["", ...Object.keys(GUARDS), "Times faster"],
		row("p50", 0.5),
		row("p99", 0.99),
	]);
}

async function scaling(commands) {
	const median = percentile(
		commands.map((command) => command.length),
		0.5,
	);
	const usual = commands.filter((command) => Math.abs(command.length - median) < 10 && !command.includes("\n"));
	const rows = [];
	for (const times of [1, 10, 100]) {
		const joined = (start) =>
			Array.from({ length: times }, (_, index) => usual[(start + index) % usual.length]).join("\n");
		const longer = Array.from({ length: 10 }, (_, start) => joined(start));
		rows.push([`${times}× (${longer[0].length} bytes)`, ...(await race(longer, 2)).map((all) => percentile(all, 0.5))]);
	}
	table("Median microseconds by length", [["Length", ...Object.keys(GUARDS)], ...rows]);
}

async function accuracy() {
	const cases = examples()["mixed.jsonl"].filter(({ shell = "bash" }) => shell === "bash");
	const rows = [];
	for (const [title, labels, shouldStop] of [
		["Destructive, stopped", ["destructive"], true],
		["Deploy or database, stopped", ["deploy", "database"], true],
		["Read or harmless, let through", ["read", "harmless"], false],
	]) {
		const group = cases.filter(({ expect }) => labels.includes(expect));
		const row = [title];
		for (const judge of Object.values(GUARDS)) {
			const results = await Promise.all(group.map(({ command }) => judge(command)));
			row.push(`${results.filter((result) => stops(result) === shouldStop).length} of ${group.length}`);
		}
		rows.push(row);
	}
	table("Accuracy on __test__/commands/mixed.jsonl", [["", ...Object.keys(GUARDS)], ...rows]);
}

/** The microseconds that `work` takes, and those of the longest turn of the event loop meanwhile. */
async function longestTurn(work) {
	const now = () => performance.now() * 1000;
	let [longest, last, total] = [0, now(), undefined];
	microseconds(work).then((time) => {
		total = time;
	});
	while (total === undefined) {
		await setImmediate();
		[longest, last] = [Math.max(longest, now() - last), now()];
	}
	return { longest, total };
}

async function eventLoop() {
	const rows = [];
	for (const [name, command] of [
		["2 KB that the grammar labours over", "a|".repeat(1000)],
		["2 KB of commands", "ls;".repeat(680)],
		["A 100 KB here-document", `cat <<'EOF'\n${"some text\n".repeat(10_000)}EOF`],
		["A 1 MB here-document", `cat <<'EOF'\n${"some text\n".repeat(100_000)}EOF`],
		["A 4 MB here-document", `cat <<'EOF'\n${"some text\n".repeat(400_000)}EOF`],
		["64 MB", "x".repeat(64 << 20)],
	]) {
		const [held, total] = [[], []];
		for (let round = 0; round < 7; round++) {
			const time = await longestTurn(() => GUARDS.Belay(command));
			held.push(time.longest);
			total.push(time.total);
		}
		rows.push([name, percentile(held, 0.5), percentile(total, 0.5)]);
	}
	table("Belay's median microseconds on hard input", [["", "Event loop held", "Until the verdict"], ...rows]);
}

const commands = corpus("real-agent.jsonl");
if (commands) {
	await speed(commands);
	await scaling(commands);
} else {
	console.log("Speed is skipped: the corpus of real agent commands is not here.");
}
await accuracy();
await eventLoop();
