import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { CallRecord } from "../host/record.js";
import type { Session } from "../host/session.js";
import { invoke, shellOf } from "../host/shell-program.js";
import { oneLine, printable } from "../host/text.js";
import type { Ledger } from "./ledger.js";
import { located, near } from "./report.js";
import type { Validation } from "./types.js";

const MAX_KEPT_CHARS = 1 << 20;
const REDRAW_MS = 250;
const WIDGET = "belay-verify";

/** Runs the validation commands for `/verify`, until `stop` fires. Gives whether any was run. */
export async function runChecks(
	session: Session,
	ledger: Ledger,
	stop: AbortController,
	ctx: ExtensionContext,
): Promise<boolean> {
	const validations = await ledger.validations();
	const names = validations.map(({ command, folder }) => located(command, [near(ledger.cwd, folder)]));
	if (validations.length === 0) {
		session.notices.say(ctx, "There is no check to run here. Name some in validationCommands.", "info");
		return false;
	}
	if (!(await hasConsent(session, names, ctx))) return false;
	for (const [index, validation] of validations.entries()) {
		if (stop.signal.aborted) break;
		const typed = inItsFolder(validation, ledger.cwd);
		const call = new CallRecord({ id: `verify-${index}`, tool: "bash", input: { command: typed } });
		const refusal = await session.pipeline.judge(call, ctx);
		if (refusal !== undefined) {
			// The lines after the first are advice for a model.
			if (ctx.hasUI) session.notices.say(ctx, `${names[index]} did not run. ${refusal.split("\n")[0]}`);
			continue;
		}
		const title = `Verifying ${index + 1}/${validations.length}: ${names[index]}`;
		call.reach = await session.files.enter(call, ctx);
		const run = async () => runShown(session, (await ledger.begin(call, typed)) ?? typed, title, stop, ctx);
		const ending = await run().finally(() => session.files.leave(call.reach, ctx));
		await ledger.finish(call.id, { isOk: ending.exitCode === 0, ...ending });
	}
	if (stop.signal.aborted) session.notices.say(ctx, "The checks were cancelled.", "info");
	return true;
}

/** A check runs the project's own code, whichever file names it. */
async function hasConsent(session: Session, names: string[], ctx: ExtensionContext): Promise<boolean> {
	if (await session.trusted(ctx)) return true;
	const question = "Belay: run this project's code? After /belay trust, this is not asked.";
	if (ctx.hasUI) return ctx.ui.confirm(question, printable(names.join("\n")));
	session.notices.say(ctx, "/verify runs this project's code, and the project is not trusted. Use pi --approve.");
	return false;
}

function inItsFolder({ command, folder }: Validation, cwd: string): string {
	return folder === cwd ? command : `cd '${folder.replaceAll("'", "'\\''")}' && ${command}`;
}

async function runShown(
	session: Session,
	command: string,
	title: string,
	stop: AbortController,
	ctx: ExtensionContext,
) {
	const { shellCommandPrefix } = session.pi.getSettings();
	const text = shellCommandPrefix ? `${shellCommandPrefix}\n${command}` : command;
	const { stdin, ...invocation } = invoke(shellOf(session), text);
	const child = await session.processes.spawn({ ...invocation, cwd: ctx.cwd, signal: stop.signal });
	child.stdin.end(stdin);
	let output = "";
	for (const stream of [child.stdout, child.stderr]) {
		stream.setEncoding("utf8").on("data", (piece: string) => {
			output += piece;
			if (output.length > 2 * MAX_KEPT_CHARS) output = output.slice(-MAX_KEPT_CHARS);
		});
	}
	const hide = showProgress(session, title, () => output, stop, ctx);
	const { exitCode } = await child.exited.finally(hide);
	await child.end();
	return { exitCode: stop.signal.aborted ? undefined : (exitCode ?? undefined), output };
}

/** Shows `title` with the latest line of output. Gives the function that takes it away. */
function showProgress(
	session: Session,
	title: string,
	output: () => string,
	stop: AbortController,
	ctx: ExtensionContext,
) {
	if (ctx.mode !== "tui") {
		session.notices.say(ctx, title, "info");
		return () => {};
	}
	const start = Date.now();
	const draw = () => {
		const latest =
			session.values.tui
				.stripTerminalSequences(output().slice(-1000))
				.trimEnd()
				.split(/[\r\n]/)
				.at(-1) ?? "";
		const head = `${title} (${Math.round((Date.now() - start) / 1000)} s, Escape cancels)`;
		ctx.ui.setWidget(WIDGET, [printable(head), ctx.ui.theme.fg("dim", printable(oneLine(latest)))]);
	};
	draw();
	const timer = setInterval(draw, REDRAW_MS);
	const stopListening = ctx.ui.onTerminalInput((key) => {
		if (!session.values.tui.matchesKey(key, "escape")) return undefined;
		stop.abort();
		return { consume: true };
	});
	return () => {
		clearInterval(timer);
		stopListening();
		ctx.ui.setWidget(WIDGET, undefined);
	};
}
