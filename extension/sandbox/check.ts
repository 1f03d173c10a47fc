import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Objection, SandboxQuestion, Wish } from "#native";
import { inPieces, isShell, toNativeCall } from "../host/call.js";
import { confinementAbility, requestFor } from "../host/confinement.js";
import type { Answer, CallRecord } from "../host/record.js";
import type { Session } from "../host/session.js";
import { oneLine } from "../host/text.js";

const MAX_PATHS = 20;
const NO_WISH: Wish = { write: [], read: [], outside: false, isAsked: false };
const WISH_FORM = `\`sandbox\` takes \`write\` and \`read\`, each a list of at most ${MAX_PATHS} paths, \`outside\` and \`reason\`.`;
const ADVICE = "Do not work around the sandbox. If the work cannot go on without this, say so.";

/** Holds `call` to the sandbox's bounds, or asks for what it needs past them. */
export async function check(session: Session, call: CallRecord, ctx: ExtensionContext): Promise<Answer | undefined> {
	if (isShell(call.tool)) return checkShell(session, call, ctx);
	if ((await confinementAbility()).level === "none") return undefined;
	const [policy, request] = [await session.policy(ctx), await requestFor("work")];
	const calls = [toNativeCall(call.tool, call.input), ...outputsOf(call).map((path) => ({ tool: "write", path }))];
	const passages = await Promise.all(calls.map((it) => policy.passage(it, NO_WISH, request)));
	return asking(passages.flatMap(({ questions }) => questions));
}

async function checkShell(session: Session, call: CallRecord, ctx: ExtensionContext): Promise<Answer | undefined> {
	const wish = wishOf(call);
	if (!wish) return { action: "block", reason: WISH_FORM };
	const isWished = wish.outside || wish.write.length > 0 || wish.read.length > 0;
	if (call.restriction && isWished) {
		return { action: "block", reason: "This mode's shell cannot be widened by asking. Say what could not run." };
	}
	if (!call.confinement && (await session.sandbox.isRequired(ctx))) {
		const why = (await session.sandbox.obstacle(ctx)) ?? `the ${call.tool} tool cannot run in it`;
		return { action: "block", reason: `The policy requires a sandbox (sandbox.required), and ${why}. Tell the user.` };
	}
	if (call.confinement?.profile !== "work") return undefined;

	const native = await inPieces(toNativeCall(call.tool, call.input));
	const passage = await (await session.policy(ctx)).passage(native, wish, await requestFor("work"));
	if (passage.refusal) return { action: "block", reason: passage.refusal };
	// These hold only if the call runs, and it runs only after a yes.
	const { writable, readable, hint, searchPath } = passage;
	call.confinement = passage.isOutside ? undefined : { profile: "work", writable, readable, hint };
	call.searchPath = searchPath;
	return asking(passage.questions, wish.reason);
}

/** What the model asks for, or nothing if that is malformed. A strict provider sends `null` for what it leaves out. */
function wishOf({ input, answers }: CallRecord): (Wish & { reason: string }) | undefined {
	const given = (input.sandbox ?? {}) as Record<string, unknown>;
	const [write, read] = [given.write ?? [], given.read ?? []];
	const isList = (it: unknown): it is string[] =>
		Array.isArray(it) && it.length <= MAX_PATHS && it.every((path) => typeof path === "string" && path !== "");
	if (typeof given !== "object" || !isList(write) || !isList(read)) return undefined;
	const isAsked = answers.some(({ action }) => action === "ask");
	return { write, read, outside: given.outside === true, isAsked, reason: String(given.reason ?? "") };
}

/** The files that pi-subagents itself would write for a call. */
function outputsOf({ tool, input }: CallRecord): string[] {
	const paths: string[] = [];
	JSON.stringify(tool.startsWith("subagent") ? input : {}, (key, value) => {
		if (["output", "sessionDir", "chainDir"].includes(key) && typeof value === "string") paths.push(value);
		return value;
	});
	return paths;
}

function asking(questions: SandboxQuestion[], reason = ""): Answer | undefined {
	if (questions.length === 0) return undefined;
	const because = reason.trim() && ` The model's reason: “${oneLine(reason, 300)}”`;
	const objections = questions.map(
		({ what, setting, key }, index): Objection => ({
			what: what + (index === questions.length - 1 ? because : ""),
			ground: { action: "ask", rule: setting, source: "not listed" },
			key,
			mayLast: key !== undefined,
		}),
	);
	const lines = questions.map(({ what, setting }) => `${what} [${setting}]`);
	return { action: "ask", reason: [...lines, ADVICE].join("\n"), objections };
}
