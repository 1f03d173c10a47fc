import { type GitInvocation, type GitRequest, gitInvocation, gitWithoutFilters } from "#native";
import type { Answer } from "../host/record.js";
import { messageOf, oneLine } from "../host/text.js";
import type { ResearchCall } from "./call.js";

const TIMEOUT_SECONDS = 30;
const MAX_OUTPUT_BYTES = 16 * 2 ** 20;

export async function check(call: ResearchCall<GitRequest>): Promise<Answer | undefined> {
	try {
		await invocation(call);
	} catch (error) {
		return { action: "block", reason: messageOf(error) };
	}
	const { session, ctx, input } = call;
	if (input.subcommand !== "blame") return undefined;
	// It prints the file, so what the policy says of reading that file holds.
	const { verdict, objections } = await (await session.policy(ctx)).explain({ tool: "read", path: input.path });
	return { action: verdict.action, reason: verdict.reason, warnings: verdict.warnings, objections };
}

export async function run(call: ResearchCall<GitRequest>): Promise<string> {
	const { listConfig, args, env } = await invocation(call);
	const withoutFilters = gitWithoutFilters(await git(call, listConfig, env));
	const output = await git(call, [...withoutFilters, ...args], env);
	const { content, truncated, outputLines, totalLines } = call.session.values.agent.truncateHead(output.trimEnd());
	const advice = "Narrow it with path, lines or limit.";
	return truncated ? `${content}\n\n[${outputLines} of ${totalLines} lines. ${advice}]` : content || "Nothing to show.";
}

async function invocation({ session, ctx, input }: ResearchCall<GitRequest>): Promise<GitInvocation> {
	return gitInvocation(await session.policy(ctx), input, session.isRestricted());
}

async function git(call: ResearchCall<GitRequest>, args: string[], env: Record<string, string>): Promise<string> {
	const { exitCode, stdout, stderr, timedOut } = await call.session.processes.run({
		program: "git",
		args,
		cwd: call.ctx.cwd,
		env: { ...process.env, ...env },
		timeoutMs: TIMEOUT_SECONDS * 1000,
		maxOutputBytes: MAX_OUTPUT_BYTES,
		signal: call.signal,
	});
	if (timedOut) throw new Error(`git took longer than ${TIMEOUT_SECONDS} s. Narrow the request.`);
	if (exitCode === 0) return stdout;
	// Git's warnings quote the files that its configuration names, which may be any. The cause comes last.
	const lines = stderr.trim().split("\n");
	const cause = lines.findLast((line) => line.startsWith("fatal: ")) ?? lines.at(-1) ?? "";
	throw new Error(`git failed: ${oneLine(cause, 500)}`);
}
