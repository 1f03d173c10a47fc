import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { describeCall } from "../host/call.js";
import { type Answer, type GatedCall, type Outcome, reasonsOf } from "../host/record.js";
import type { Session } from "../host/session.js";
import { messageOf, oneLine, printable } from "../host/text.js";
import { excerpt } from "./excerpt.js";

const ONCE = "Yes, once";
const SESSION = "Yes, for this session";
const ALWAYS = "Yes, always in this project";
const NO = "No, with a note to the model";
const STOP = "No, and stop";
const TRUST = "Trust this project's policy, which allows it";
const DISTRUST = "No, and do not ask about this project again";
const MAX_REASONS = 5;

/** Asks the person about a call. Anything but a yes is a no. */
export async function askAboutCall(
	session: Session,
	call: GatedCall,
	asks: Answer[],
	ctx: ExtensionContext,
): Promise<Outcome> {
	const objections = asks.flatMap((answer) => answer.objections ?? []);
	const keys = [...new Set(objections.flatMap((objection) => objection.key ?? []))];
	const mayRemember = asks.every((answer) => answer.objections?.every((objection) => objection.key !== undefined));
	const choices = [
		ONCE,
		...(mayRemember ? [SESSION] : []),
		...(mayRemember && objections.every((objection) => objection.mayLast) ? [ALWAYS] : []),
		NO,
		STOP,
		...(asks.every((answer) => answer.trustWouldHelp) ? [TRUST] : []),
	];
	// The key for leaving the sandbox holds the command's own.
	const shown = keys.filter((key) => !keys.some((other) => other.endsWith(`: ${key}`)));
	const covered = mayRemember ? [`A remembered yes covers: ${oneLine(shown.join("; "), 240)}`] : [];
	const title = describe("Belay: allow this?", call, asks, [...undoNote(asks), ...covered], ctx);
	const choice = await ctx.ui.select(title, choices, { signal: ctx.signal });
	const reason = asks.flatMap(reasonsOf).join("\n");

	if (choice === STOP) {
		// Once aborted, Pi gives the model "Operation aborted" in place of any reason.
		const refused = `The user said no to this ${call.tool} call, and stopped the work. It did not run.`;
		const content = `${refused}\n${reason}\nDo not try it again or another way, unless they ask.`;
		session.pi.sendMessage({ customType: "belay-refusal", content, display: false }, { deliverAs: "nextTurn" });
		ctx.abort();
		return { kind: "declined", reason: `The user said no, and stopped the work.\n${reason}\nWait for what they say.` };
	}
	if (choice === undefined || choice === NO || !choices.includes(choice)) {
		const note = choice === NO ? await ctx.ui.input("Note to the model", "optional", { signal: ctx.signal }) : "";
		const advice = note?.trim() ? `Their note: ${note.trim()}` : "Do not try it another way. Ask what they want.";
		return { kind: "declined", reason: `The user said no.\n${reason}\n${advice}` };
	}
	const policy = await session.policy(ctx);
	try {
		if (choice === TRUST) await policy.setTrusted(true);
		else if (choice !== ONCE) await policy.approve(keys, choice === ALWAYS);
	} catch (error) {
		session.notices.say(ctx, `That yes counts only once, since it could not be stored. ${messageOf(error)}`);
	}
	return { kind: "approved", reason };
}

/** Asks, once for each project, whether its policy may lift a block. Gives whether it now may. */
export async function askAboutTrust(
	session: Session,
	call: GatedCall,
	block: Answer,
	ctx: ExtensionContext,
): Promise<boolean> {
	const policy = await session.policy(ctx);
	const files = (await policy.describe()).layers.filter((layer) => layer.onlyTightens).map((layer) => layer.file);
	const note = `Trusting lets these files loosen your policy from now on: ${files.join(", ")}`;
	const title = describe("Belay: your policy blocks this. Trust the project's?", call, [block], [note], ctx);
	const choice = await ctx.ui.select(title, [DISTRUST, TRUST], { signal: ctx.signal });
	if (choice !== undefined) await policy.setTrusted(choice === TRUST);
	return choice === TRUST;
}

function undoNote(asks: Answer[]): string[] {
	if (asks.some(({ isUndoable }) => isUndoable === false)) return ["/undo could not take this back."];
	return asks.every(({ isUndoable }) => isUndoable) ? ["/undo could bring back the files that this loses."] : [];
}

function describe(heading: string, call: GatedCall, answers: Answer[], notes: string[], ctx: ExtensionContext): string {
	// Pi draws a dialog's title in bold and in its accent colour, which only suits the heading.
	const paint = (colour: "text" | "error" | "muted") => (text: string) =>
		ctx.mode === "tui" ? `\x1b[22m${ctx.ui.theme.fg(colour, text)}` : text;
	const { command } = call.input;
	const spans = answers.flatMap((answer) => answer.objections ?? []).map((objection) => objection.span ?? []);
	const subject = excerpt(typeof command === "string" ? command : describeCall(call), spans, paint("error"));
	const reasons = answers.flatMap(reasonsOf);
	const more = reasons.length > MAX_REASONS ? [`And ${reasons.length - MAX_REASONS} more.`] : [];
	return [
		heading,
		"",
		...subject.split("\n").map((line) => paint("text")(`  ${line}`)),
		"",
		...[...reasons.slice(0, MAX_REASONS), ...more].map(printable).map(paint("text")),
		...notes.map(printable).map(paint("muted")),
	].join("\n");
}
