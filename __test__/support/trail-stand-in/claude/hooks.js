import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { ask } from "../graph.js";
import { hold, log, patch, readJson, script, stateFile, wiringFile, writeJson } from "../state.js";
import { formatBlastRadius, relevantRetrieval } from "./format.js";

const EVENTS = ["session-start", "prompt", "post-edit", "tool-savings", "stop"];
const LATER_EVENTS = ["pre-bash", "pre-edit", "post-bash-fail", "session-end"];
const NAMES = { "session-start": "SessionStart", prompt: "UserPromptSubmit", "post-bash-fail": "PostToolUseFailure" };

// The real module takes a while to load.
await setTimeout(script().loadMs ?? 0);

/** `script().hooks[event]` holds replies: `{ when, context, reply, raw, crash, exits, delayMs, busyMs }`. The first match is used. */
export async function main(event) {
	const text = readFileSync(0, "utf8");
	const input = JSON.parse(text);
	const root = process.env.CLAUDE_PROJECT_DIR;
	log({ event, input, root, brand: process.env.TRAIL_INVOKED_AS });
	if (![...EVENTS, ...LATER_EVENTS].includes(event)) return;
	await hold(event);
	const step = script().hooks?.[event]?.find(({ when = "" }) => text.includes(when)) ?? {};
	if (step.delayMs) await setTimeout(step.delayMs);
	for (const end = Date.now() + (step.busyMs ?? 0); Date.now() < end; );
	if (step.crash) throw new Error("the stand-in crashed");
	const additionalContext = [step.context, act(event, input, root)].filter(Boolean).join("\n\n");
	const hookEventName = NAMES[event] ?? (event.startsWith("pre-") ? "PreToolUse" : "PostToolUse");
	const reply = step.reply ?? (additionalContext && { hookSpecificOutput: { hookEventName, additionalContext } });
	process.stdout.write(step.raw ?? (reply && JSON.stringify(reply)));
	log({ finished: event });
	if (step.exits) process.exit(0);
}

function act(event, input, root) {
	const stats = stateFile(root, "stats.json");
	const sessionFile = stateFile(root, `session/${input.session_id}.json`);
	if (event === "session-start") return "[trail] orientation";
	if (event === "prompt") {
		const state = readJson(sessionFile) ?? {};
		const pack = relevantRetrieval(ask(root, input.prompt), state);
		writeJson(sessionFile, state);
		return pack;
	}
	if (event === "post-edit") {
		patch(stats, { dirty: true });
		return existsSync(wiringFile(root)) && formatBlastRadius(readJson(wiringFile(root)), input.tool_input.file_path);
	}
	if (event === "tool-savings" && /saved ≈ 1,200/.test(input.tool_response.stdout))
		patch(sessionFile, { savedTokens: 1200 });
	if (event === "stop" && readJson(stats)?.dirty && !existsSync(stateFile(root, ".sync.lock"))) {
		writeJson(stateFile(root, ".sync.lock"), { pid: process.pid });
		patch(stats, { syncing: true });
		const syncRun = fileURLToPath(new URL("sync-run.js", import.meta.url));
		spawn(process.execPath, [syncRun, root], { detached: true, stdio: "ignore" }).unref();
	}
}
