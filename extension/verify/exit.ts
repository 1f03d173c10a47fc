import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Session } from "../host/session.js";
import { isPiCli } from "../host/trust.js";
import type { Report } from "./report.js";

const FLAG = "require-verified";
/** Pi itself exits with 1 on an error. */
const NOT_VERIFIED = 3;

/** `--require-verified`: Pi's exit status says whether an unattended run can be trusted. */
export class ExitStatus {
	readonly #session: Session;
	/** Whether something happened that no later turn can make good. */
	#isSpoilt = false;

	constructor(session: Session) {
		this.#session = session;
		session.pi.registerFlag(FLAG, {
			type: "boolean",
			description: "Exit non-zero if changes are left unverified or failing, or a call needed an approval",
		});
		session.pi.on("session_start", (_, ctx) => this.#checkSpelling(ctx));
	}

	get isRequired(): boolean {
		return this.#session.pi.getFlag(FLAG) === true;
	}

	spoil(): void {
		this.#isSpoilt = true;
		this.set(false);
	}

	follow({ status, blocked }: Report, isComplete: boolean): void {
		this.#isSpoilt ||= blocked.some(({ why }) => why === "unattended");
		this.set(isComplete && (status === "verified" || status === "unchanged"));
	}

	set(isTrustworthy: boolean): void {
		if (!this.isRequired) return;
		if (!isTrustworthy || this.#isSpoilt) process.exitCode = NOT_VERIFIED;
		else if (process.exitCode === NOT_VERIFIED) process.exitCode = 0;
	}

	/** Pi gives the word after an extension's flag to that flag, so the run would do nothing and exit 0. */
	#checkSpelling(ctx: ExtensionContext): void {
		if (!this.isRequired || !isPiCli()) return;
		const taken = this.#session.values.agent.parseArgs(process.argv.slice(2)).unknownFlags.get(FLAG);
		if (typeof taken !== "string" || taken === "true") return;
		const message = `Pi took the argument after --${FLAG} for its value, and dropped it. Put the prompt first, or after \`--\`.`;
		this.#session.notices.say(ctx, message, "error");
		this.spoil();
	}
}
