// A subagent's questions travel to its parent over a local socket: one line of JSON each way.
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { createInterface } from "node:readline";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Answer, GatedCall, Outcome } from "../../host/record.js";
import type { Session } from "../../host/session.js";
import { messageOf } from "../../host/text.js";

interface Question {
	call: GatedCall;
	asks: Answer[];
}

const UNREACHABLE =
	"This needs a person's approval, and the session that started this subagent cannot be reached. " +
	"Report what you need instead.";

async function receive<T>(socket: Socket): Promise<T> {
	for await (const line of createInterface({ input: socket })) return JSON.parse(line);
	throw new Error("The other side has gone");
}

/** Asks the parent's user. If the parent has gone, the answer is no. */
export async function askParent(path: string, question: Question, signal: AbortSignal | undefined): Promise<Outcome> {
	const socket = connect({ path, signal }).on("error", () => {});
	try {
		await once(socket, "connect");
		socket.write(`${JSON.stringify(question)}\n`);
		return await receive<Outcome>(socket);
	} catch {
		return { kind: "unattended", reason: [...question.asks.map((ask) => ask.reason), UNREACHABLE].join("\n") };
	} finally {
		socket.destroy();
	}
}

/** Answers children's questions from the session's approvals, or else puts them to its user. */
export function answerChildren(path: string, session: Session, ctx: ExtensionContext): Server {
	const server = createServer(async (socket) => {
		// The dialog closes when the child stops waiting for it.
		const gone = new AbortController();
		socket.on("error", () => {}).on("close", () => gone.abort());
		try {
			const question = await receive<Question>(socket);
			socket.resume();
			const outcome = await answer(question, session, Object.create(ctx, { signal: { value: gone.signal } }));
			socket.end(`${JSON.stringify(outcome)}\n`);
		} catch {
			socket.destroy();
		}
	});
	server.on("error", (error) => {
		session.notices.once(ctx, `Subagents cannot ask for approval, so such calls are blocked: ${messageOf(error)}`);
	});
	return server.listen(path).unref();
}

async function answer({ call, asks }: Question, session: Session, ctx: ExtensionContext): Promise<Outcome> {
	const { sessionApprovals, projectApprovals } = await (await session.policy(ctx)).describe();
	const approved = new Set([...sessionApprovals, ...projectApprovals]);
	const open = asks
		.filter(({ objections }) => !objections?.every(({ key }) => key !== undefined && approved.has(key)))
		.map((ask) => ({
			...ask,
			reason: `In a subagent: ${ask.reason}`,
			objections: ask.objections?.map((objection) => ({ ...objection, what: `In a subagent: ${objection.what}` })),
		}));
	const outcome: Outcome =
		open.length > 0
			? await session.pipeline.ask(call, open, ctx)
			: { kind: "allowed", reason: "A remembered approval" };
	await session.pipeline.announce(call, outcome, ctx);
	return outcome;
}
