import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { ConfinementPlan } from "#native";
import { confinementAbility, planConfinement } from "./confinement.js";
import type { OwnRunOptions } from "./run.js";
import type { Session } from "./session.js";
import type { Exit } from "./tree.js";

const FLAG = "belay-sandbox";
/** The session entry that carries `/sandbox on` over a reload or a resume. */
const ENTRY = "belay-sandbox";
const MAX_NAMED = 5;

/** Whether the session's sandbox is on, and the running of Belay's own commands in it. */
export class Sandbox {
	/** Called when the user has switched it. */
	readonly listeners: Array<(ctx: ExtensionContext) => Promise<unknown>> = [];
	readonly #session: Session;
	#choice: boolean | undefined;
	#isOn: boolean | undefined;

	constructor(session: Session) {
		this.#session = session;
		session.pi.registerFlag(FLAG, { type: "boolean", description: "Keep the model to the project, temp and caches" });
	}

	/** As `isOn` or `choose` last left it. */
	get wasOn(): boolean {
		return this.#isOn === true;
	}

	/** Only the user turns it off. Otherwise a script could, by deleting the file that turned it on. */
	async isOn(ctx: ExtensionContext): Promise<boolean> {
		const isWanted = (await this.#session.settings(ctx)).get("sandbox.enabled") === true;
		this.#isOn ??= this.#startsOn(ctx);
		this.#isOn = (await this.isRequired(ctx)) || (this.#choice ?? (this.#isOn || isWanted));
		return this.#isOn;
	}

	async isRequired(ctx: ExtensionContext): Promise<boolean> {
		return (await this.#session.settings(ctx)).get("sandbox.required") === true;
	}

	async choose(isOn: boolean, ctx: ExtensionContext): Promise<void> {
		this.#choice = this.#isOn = isOn;
		this.#session.pi.appendEntry(ENTRY, { isOn });
		for (const listener of this.listeners) await listener(ctx);
	}

	/** Why the model's commands could not run in it, if they could not. */
	async obstacle(ctx: ExtensionContext): Promise<string | undefined> {
		const ability = await confinementAbility();
		if (ability.level === "none") return `this system has no sandbox (${ability.reason})`;
		const hasBash = this.#session.pi.getAllTools().some(({ name }) => name === "bash");
		return hasBash && !(await this.#session.confiner.ownsShell(ctx)) ? "another extension owns bash" : undefined;
	}

	/**
	 * Runs a command as `Processes.run` does, inside the sandbox if that is on and the system has one. If it fails, its
	 * output ends with what the sandbox refused.
	 */
	async run(options: OwnRunOptions & Required<Pick<OwnRunOptions, "onData">>, ctx: ExtensionContext): Promise<Exit> {
		const session = this.#session;
		const isPossible = async () => (await this.isRequired(ctx)) || (await confinementAbility()).level !== "none";
		if (!(await this.isOn(ctx)) || !(await isPossible())) return session.processes.run(options);
		const plan = await planConfinement(await session.policy(ctx), "work", options.env);
		const refusals = new (await import("./refusals.js")).Refusals(plan, "work", "", false);
		const onData = (data: Buffer, isStderr: boolean) => {
			refusals.watch(data, isStderr);
			options.onData(data, isStderr);
		};
		const running = session.processes.run({ ...options, onData, confinement: plan.encoded });
		const result = await running.finally(() => this.reportChanges(plan, ctx));
		const refused = result.exitCode === 0 ? undefined : (await refusals.explain())?.toPerson;
		if (refused) {
			session.notices.once(ctx, refused);
			options.onData(Buffer.from(`\nBelay: ${refused}\n`), true);
		}
		return result;
	}

	/** Tells the user of the protected files that changed under `plan`. Gives the same for the model. */
	async reportChanges(plan: ConfinementPlan, ctx: ExtensionContext): Promise<string | undefined> {
		const changed = await plan.changes();
		if (changed.length === 0) return undefined;
		const more = changed.length > MAX_NAMED ? ` and ${changed.length - MAX_NAMED} more` : "";
		const what = `${changed.slice(0, MAX_NAMED).join(", ")}${more} changed while a sandboxed command ran`;
		const pinned = changed.some((file) => file.includes("minimax-policy"))
			? " The sandbox keeps its earlier bounds until /sandbox on."
			: "";
		this.#session.notices.say(ctx, `${what}. Git or Pi obeys that outside the sandbox, so look at it.${pinned}`);
		return `Belay: ${what}. Git or Pi obeys that outside the sandbox. The user has been told. Say whether you meant it.`;
	}

	#startsOn(ctx: ExtensionContext): boolean {
		const session = this.#session;
		const stored = ctx.sessionManager.getEntries().findLast((it) => it.type === "custom" && it.customType === ENTRY);
		const wasChosen = stored?.type === "custom" && (stored.data as { isOn?: boolean } | undefined)?.isOn === true;
		return wasChosen || session.pi.getFlag(FLAG) === true || !!session.options.sandbox || !!session.parent()?.sandbox;
	}
}
