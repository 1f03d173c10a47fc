import { randomUUID } from "node:crypto";
import { StringDecoder } from "node:string_decoder";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { OWN_CHECK } from "../host/errand.js";
import type { Hooks } from "../host/hooks.js";
import { CallRecord } from "../host/record.js";
import type { Session } from "../host/session.js";
import { invoke, shellOf } from "../host/shell-program.js";
import type { Ending, Ledger } from "./ledger.js";
import type { LedgerEvent, Validation } from "./types.js";

const MAX_KEPT_CHARS = 1 << 20;

/** The checkpoints' part in a call. */
export type Recorder = Pick<Hooks, "before" | "abandoned">;

interface Options {
	signal: AbortSignal;
	timeoutMs?: number;
	/** Keeps what the check changes. */
	recorder?: Recorder;
	/** Is called as the check starts, and what it gives as the check ends. */
	show?(output: () => string): () => void;
}

interface Result {
	/** Why the gate did not let it run. */
	refusal?: string;
	exitCode?: number | undefined;
	output?: string;
	/** What it added to the ledger. */
	events: LedgerEvent[];
}

/** Runs one check on Belay's own account: through the gate, in the session's sandbox, and into the ledger. */
export async function runCheck(
	session: Session,
	ledger: Ledger,
	{ command, folder }: Validation,
	options: Options,
	ctx: ExtensionContext,
): Promise<Result> {
	const typed = folder === ledger.cwd ? command : `cd '${folder.replaceAll("'", "'\\''")}' && ${command}`;
	const call = new CallRecord({ id: OWN_CHECK + randomUUID(), tool: "bash", input: { command: typed } });
	const refusal = await session.pipeline.judge(call, ctx);
	if (refusal !== undefined) return { refusal, events: [] };
	call.reach = await session.files.enter(call, ctx);
	let ending: Ending = { isOk: false };
	let events: LedgerEvent[];
	try {
		await options.recorder?.before?.(call, ctx);
		ending = await execute(session, call, (await ledger.begin(call, typed)) ?? typed, options, ctx);
	} finally {
		await session.files.leave(call.reach, ctx);
		await options.recorder?.abandoned?.(call, ctx);
		events = await ledger.finish(call.id, ending);
	}
	return { exitCode: ending.exitCode, output: ending.output, events };
}

async function execute(
	session: Session,
	{ searchPath, confinement }: CallRecord,
	command: string,
	{ signal, timeoutMs, show }: Options,
	ctx: ExtensionContext,
): Promise<Ending> {
	const { shellCommandPrefix } = session.pi.getSettings();
	// The policy may name it as one that runs outside the sandbox, as `docker` must.
	const isOutside = searchPath !== undefined && !confinement;
	const env = isOutside ? { ...process.env, PATH: searchPath } : process.env;
	const invocation = invoke(shellOf(session), shellCommandPrefix ? `${shellCommandPrefix}\n${command}` : command, env);
	const [stdout, stderr] = [new StringDecoder(), new StringDecoder()];
	let [output, isCut] = ["", false];
	const onData = (data: Buffer, isStderr: boolean) => {
		output += (isStderr ? stderr : stdout).write(data);
		if (output.length > 2 * MAX_KEPT_CHARS) [output, isCut] = [output.slice(-MAX_KEPT_CHARS), true];
	};
	const options = { ...invocation, cwd: ctx.cwd, signal, timeoutMs, onData, leavesNothing: true };
	const hide = show?.(() => output);
	try {
		const { exitCode, timedOut } = await (isOutside
			? session.processes.run(options)
			: session.sandbox.run(options, ctx));
		return timedOut
			? { isOk: false, output }
			: { isOk: exitCode === 0, exitCode: exitCode ?? undefined, output, isCut };
	} catch (error) {
		if (signal.aborted) return { isOk: false, output };
		throw error;
	} finally {
		hide?.();
	}
}
