// Every command line, variable and output format of the `sage` program is in this file, so that each is cheap to correct.
import { join } from "node:path";
import type { Processes } from "../host/processes.js";
import { oneLine } from "../host/text.js";
import { type SkillName, spell } from "./skill.js";
import { jsonMembers, membersOf } from "./tool.js";

const READ_MS = 5000;
export const WRITE_MS = 8000;
const MAX_OUTPUT_BYTES = 1 << 20;
const MAX_CAPTURE_BYTES = 16_384;
/** Glove's variables, and those that describe a single call. An inherited value would be taken for this call's. */
const WITHHELD =
	/^(GLOVE_.*|PROMPT|LAST_RESPONSE|TOKENS_(IN|OUT)PUT|SAGE_(MODEL|PROVIDER|WORKSPACE|RESPONSE|CAPTURE_(ID|ATTRIBUTES_JSON)))$/;
/** SageMath prints `SageMath version 10.3, …`, `Sage Version 6.1, …` or a bare number. */
const OWN_VERSION = /^sage(?:[- ]cli)? v?\d+\.\d+\.\d+/i;
const SCANNED_NAMES = new Map(Object.entries({ bash: "Bash", read: "Read", write: "Write", edit: "Edit" }));

export interface CliOptions {
	processes: Pick<Processes, "run" | "spawn">;
	program: string;
	cwd: string;
	source: string;
	profile: string | undefined;
	/** Empty while there is no session: a made-up id would split receipts from feedback. */
	sessionId: string;
}

export interface ModelName {
	id: string;
	provider: string;
}

interface CallOptions {
	timeoutMs: number;
	env?: Record<string, string>;
	stdin?: string;
	signal?: AbortSignal | undefined;
	/** An exit code besides 0 that is an answer rather than a failure. */
	answerCode?: number;
}

/** The `sage` program, for one session. A method rejects, with the cause, unless Sage did what was asked. */
export class SageCli {
	readonly #options: CliOptions;

	constructor(options: CliOptions) {
		this.#options = options;
	}

	/** Whether the program is Sage Protocol's, and not its namesake. */
	async isGenuine(): Promise<boolean> {
		return OWN_VERSION.test((await this.#run(["--version"], { timeoutMs: READ_MS })).stdout);
	}

	async context(): Promise<string> {
		const { stdout } = await this.#run(["skill", "context", "--format", "claude"], { timeoutMs: READ_MS });
		const { additionalContext } = membersOf(jsonMembers(stdout).hookSpecificOutput);
		return typeof additionalContext === "string" ? additionalContext.trim() : stdout;
	}

	/** Where the skill's `SKILL.md` may be, the project's copies first. */
	async skillFiles({ key }: SkillName): Promise<string[]> {
		const { stdout } = await this.#run(["skill", "status", key, "--format", "json"], { timeoutMs: READ_MS });
		const { project_paths, global_paths } = jsonMembers(stdout);
		const folders = [project_paths, global_paths].flat().filter((folder) => typeof folder === "string");
		return folders.map((folder) => join(folder, "SKILL.md"));
	}

	/** Gives the capture's id, if Sage offers one. */
	async capturePrompt(text: string, model: ModelName | undefined): Promise<string | undefined> {
		const { stdout } = await this.#capture("prompt", model, { PROMPT: cut(text), SAGE_WORKSPACE: this.#options.cwd });
		return /capture_id\\?"?\s*[:=]\s*\\?"?(?!null\b)([\w.:-]{1,128})/.exec(stdout)?.[1];
	}

	async captureResponse(text: string, model: ModelName | undefined, input: number, output: number): Promise<void> {
		const tokens = { TOKENS_INPUT: String(input || ""), TOKENS_OUTPUT: String(output || "") };
		await this.#capture("response", model, { SAGE_RESPONSE: cut(text), LAST_RESPONSE: cut(text), ...tokens });
	}

	/** Fetching the whole body, with source and session set, is what leaves a receipt. */
	async writeReceipt({ key, library }: SkillName): Promise<void> {
		const args = ["library", "inspect", "skill", "get", key, ...(library === undefined ? [] : ["-l", library])];
		if (!(await this.#run(args, { timeoutMs: WRITE_MS })).stdout) throw new Error("Sage has no body for it");
	}

	async recordUse(skills: SkillName[], captureId: string | undefined): Promise<void> {
		const { source, sessionId } = this.#options;
		const args = [
			"suggest",
			"feedback",
			"use",
			"--used",
			...skills.map(spell),
			"--source",
			source,
			"--session",
			sessionId,
		];
		const env: Record<string, string> = captureId === undefined ? {} : { SAGE_CAPTURE_ID: captureId };
		const { stdout } = await this.#run(args, { timeoutMs: WRITE_MS, env });
		if (jsonMembers(stdout).recorded === false) throw new Error("Sage answered that it did not record it");
	}

	/** What Sage has against a call or, given `output`, against its result. */
	async scan(
		tool: string,
		input: unknown,
		output: string | undefined,
		signal?: AbortSignal,
	): Promise<string | undefined> {
		const name = SCANNED_NAMES.get(tool);
		const members = membersOf(input);
		const stdin = JSON.stringify({
			hook_event_name: output === undefined ? "PreToolUse" : "PostToolUse",
			tool_name: name ?? tool,
			tool_input: name ? { ...members, file_path: members.path } : members,
			tool_response: output === undefined ? undefined : { content: output },
		});
		const result = await this.#run(["security", "scan-hook"], { timeoutMs: READ_MS, stdin, signal, answerCode: 2 });
		const reply = jsonMembers(result.stdout);
		const specific = membersOf(reply.hookSpecificOutput);
		const decisions = [reply.decision, specific.permissionDecision];
		if (result.exitCode === 2 || decisions.some((it) => it === "block" || it === "deny" || it === "ask")) {
			const reasons = [reply.reason, specific.permissionDecisionReason, result.stderr];
			return oneLine(reasons.filter((it) => typeof it === "string").find(Boolean) ?? "no reason was given", 500);
		}
		// Output that cannot be read may have been a finding.
		const isObject = result.stdout.startsWith("{") && Object.keys(reply).length > 0;
		if (!isObject && !/^(\{\s*\})?$/.test(result.stdout)) throw new Error("its answer is not JSON for one object");
		return undefined;
	}

	startMcpServer() {
		const { processes, program, cwd } = this.#options;
		return processes.spawn({ program, args: ["mcp", "start"], cwd, env: this.#environment() });
	}

	#capture(hook: string, model: ModelName | undefined, variables: Record<string, string>) {
		const { source, sessionId } = this.#options;
		const env = {
			SAGE_MODEL: model?.id ?? "",
			SAGE_PROVIDER: model?.provider ?? "",
			SAGE_CAPTURE_ATTRIBUTES_JSON: JSON.stringify({ [source]: { sessionId } }),
			...variables,
		};
		return this.#run(["capture", "hook", hook], { timeoutMs: WRITE_MS, env });
	}

	#environment(more?: Record<string, string>): Record<string, string | undefined> {
		const { source, sessionId, profile } = this.#options;
		const inherited = Object.entries(process.env).filter(([name]) => !WITHHELD.test(name));
		const own = { SAGE_SOURCE: source, SAGE_SESSION_ID: sessionId, ...(profile && { SAGE_PROFILE: profile }) };
		return { ...Object.fromEntries(inherited), ...own, ...more };
	}

	async #run(args: string[], { env, answerCode, ...limits }: CallOptions) {
		const { processes, program, cwd } = this.#options;
		const options = { program, args, cwd, env: this.#environment(env), maxOutputBytes: MAX_OUTPUT_BYTES, ...limits };
		const { exitCode, stdout, stderr, timedOut } = await processes.run(options);
		const command = `\`sage ${args.slice(0, 3).join(" ")}\``;
		if (timedOut) throw new Error(`${command} did not finish in ${limits.timeoutMs / 1000} s`);
		if (exitCode !== 0 && exitCode !== answerCode) {
			throw new Error(`${command} failed${stderr.trim() ? `: ${oneLine(stderr, 200)}` : ""}`);
		}
		return { exitCode, stdout: stdout.trim(), stderr: stderr.trim() };
	}
}

/** `text` as a variable can hold it, cut between characters. */
function cut(text: string): string {
	const clean = text.replaceAll("\0", "").trim();
	return clean.slice(0, new TextEncoder().encodeInto(clean, new Uint8Array(MAX_CAPTURE_BYTES)).read);
}
