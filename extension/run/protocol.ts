// `belay run` and the session that it starts talk over a local socket, in lines of JSON.
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import type { Errand } from "../host/errand.js";

/** Changes with the messages, since another copy of Belay may be the one that answers. */
export const PROTOCOL = 1;
/** Only a session that has taken the run knows this flag, and Pi does not start with a flag that nobody knows. */
export const RUN_FLAG = "belay-run";

export interface Brief {
	/** A policy layer with the run's own settings. */
	policyText: string;
	checks: Errand["checks"];
	needsSandbox: boolean;
}

/** The session, once it is fit to start. */
export interface Started {
	id: string;
	cwd: string;
	agentDir: string;
	model: string | undefined;
	isSandboxed: boolean;
	/** Pi's arguments for carrying on, unless the session is not saved. */
	resume: string[] | undefined;
}

/** A call that needed a person's approval. */
export interface Waiting {
	tool: string;
	/** The whole command, or another tool's name with its path or URL. */
	call: string;
	input: Record<string, unknown>;
	reasons: string[];
}

export type ToSession = ({ type: "brief" } & Brief) | { type: "stop" };

export type FromSession<Verdict = object> =
	| { type: "hello"; protocol: number }
	| { type: "refusal"; reason: string }
	| { type: "ready"; session: Started }
	| { type: "thinking" }
	| { type: "step"; text: string }
	| { type: "waiting"; call: Waiting }
	/** The model's latest message: its text if that ends its work, and the provider's error if it failed. */
	| { type: "reply"; answer: string | undefined; error: string | undefined }
	| { type: "verdict"; verdict: Verdict }
	| { type: "goodbye" };

/** Resolves once `message` has left, or cannot. */
export function send(socket: Socket, message: ToSession | FromSession): Promise<void> {
	// Some versions of `readline` end a line at these two as well.
	const line = JSON.stringify(message).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
	return new Promise((done) => socket.write(`${line}\n`, () => done()));
}

export function listen<Message>(socket: Socket, take: (message: Message) => void): void {
	// The other side's end shows as `close`.
	socket.on("error", () => {});
	createInterface({ input: socket })
		.on("error", () => {})
		.on("line", (line) => {
			const message = parsed<Message>(line);
			if (message) take(message);
		});
}

/** A side that is killed may leave half a line. */
function parsed<Message>(line: string): Message | undefined {
	try {
		return JSON.parse(line);
	} catch {
		return undefined;
	}
}
