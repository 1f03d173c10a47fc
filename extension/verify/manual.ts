import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Session } from "../host/session.js";
import { oneLine, printable } from "../host/text.js";
import type { Ledger } from "./ledger.js";
import { located, near } from "./report.js";
import { runCheck } from "./run-check.js";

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
		const title = `Verifying ${index + 1}/${validations.length}: ${names[index]}`;
		const show = (output: () => string) => showProgress(session, title, output, stop, ctx);
		const { refusal } = await runCheck(session, ledger, validation, { signal: stop.signal, show }, ctx);
		// The lines after the first are advice for a model.
		if (refusal && ctx.hasUI) session.notices.say(ctx, `${names[index]} did not run. ${refusal.split("\n")[0]}`);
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
