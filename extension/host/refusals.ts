import { StringDecoder } from "node:string_decoder";
import type { ConfinementPlan, Refusal } from "#native";
import type { Profile } from "./confinement.js";

/** The kernel gives a confined command plain errors, so its output is all there is to go by. */
const ABOUT_A_PATH =
	/Read-only file system|Permission denied|Operation not permitted|resource busy|\bE(ROFS|ACCES|PERM|BUSY)\b/gi;
/** What a reading command prints is the project's text, which may well name an error. Only its own complaint counts. */
const READERS_COMPLAINT = /^[\w./-]+: [^\n"`]*: (Permission denied|Operation not permitted)( \(os error \d+\))?$/gm;
const READ_ONLY = /Read-only file system|\bEROFS\b/i;
const NO_NETWORK =
	/Connection refused|ECONNREFUSED|Network is unreachable|ENETUNREACH|ENOTFOUND|EAI_AGAIN|name resolution|Could(n't| not) (resolve|connect)|Failed to connect|(connect|socket|listen):? (EACCES \d|Permission denied)/i;
const NO_TOKEN = /\bE40[13]\b|ENEEDAUTH|\b40[13] (Unauthorized|Forbidden)|FETCH_40[134]|User for \S+:|\bE404\b/i;
/** What only running outside mends. */
const NEEDS_OUTSIDE: Array<[RegExp, string]> = [
	[
		/Permission denied \(publickey|Host key verification failed|could not read Username|gh auth login|failed to sign the data|Unable to locate credentials|connection to your authentication agent/i,
		"your keys and logins",
	],
	[/connect to the [Dd]ocker (daemon|API)|Failed to connect to (\w+ scope )?bus/, "a service's socket"],
	[/"no new privileges" flag|sudo: .*(must be owned by uid 0|setuid)/, "the rights of sudo"],
	[/kill\b.*Operation not permitted|kill EPERM/, "a signal to a process that was not started in it"],
];
export const CHROMIUM = /No usable sandbox|SUID sandbox helper|zygote_host_impl_linux|Failed to move to new namespace/;
const CHROMIUM_ADVICE = "Chromium cannot start its own sandbox inside this one. Start it with --no-sandbox.";
/** Chromium complains of this at every start, and works without it. */
const HARMLESS = /dbus\/bus\.cc/;
/** Longer than any sign, which may be cut in two, with the few lines before it. */
const OVERLAP = 1024;
const MAX_COMPLAINTS = 40;
const LINES_BEFORE = 5;
const VERBS = { write: "writing", read: "reading", connect: "connecting to" };

/** One thing that was refused, with the setting that would allow it and what the model can ask for. */
interface Finding {
	what: string;
	setting?: [key: string, value: string | string[]];
	wish?: string;
}

/** Watches a confined command for what its confinement may have refused. */
export class Refusals {
	readonly #plan: ConfinementPlan;
	readonly #profile: Profile;
	readonly #onlyReads: boolean;
	readonly #withheld: Set<string>;
	readonly #missed: string[] = [];
	readonly #complaints = new Set<string>();
	readonly #unseen = new Set([NO_NETWORK, NO_TOKEN, CHROMIUM, ...NEEDS_OUTSIDE.map(([sign]) => sign)]);
	/** Each output by itself, since a piece of one may arrive in the middle of the other's line. */
	readonly #stdout = { decoder: new StringDecoder(), tail: "" };
	readonly #stderr = { decoder: new StringDecoder(), tail: "" };

	constructor(plan: ConfinementPlan, profile: Profile, command: string, onlyReads: boolean) {
		this.#plan = plan;
		this.#profile = profile;
		this.#onlyReads = onlyReads;
		this.#withheld = new Set(plan.withheld);
		// To search the code for a name is not to ask for its value.
		this.#lookForVariables(onlyReads ? (command.match(/\$\{?\w+|printenv .*/g) ?? []).join(" ") : command);
	}

	watch(data: Buffer, isStderr: boolean): void {
		const output = isStderr ? this.#stderr : this.#stdout;
		const text = output.tail + output.decoder.write(data);
		const seenUpTo = output.tail.lastIndexOf("\n");
		output.tail = text.slice(-OVERLAP);
		for (const { index } of text.matchAll(this.#onlyReads ? READERS_COMPLAINT : ABOUT_A_PATH)) {
			if (this.#complaints.size >= MAX_COMPLAINTS) break;
			if (index < seenUpTo) continue;
			const before = text.slice(Math.max(0, index - OVERLAP), index).split("\n");
			const [rest] = text.slice(index, index + OVERLAP).split("\n");
			if (!HARMLESS.test(before.at(-1) ?? "")) this.#complaints.add(before.slice(-LINES_BEFORE - 1).join("\n") + rest);
		}
		if (this.#onlyReads) return;
		for (const sign of this.#unseen) if (sign.test(text)) this.#unseen.delete(sign);
		this.#lookForVariables(text);
	}

	/** What to tell the model and the person, if anything was seen. */
	async explain(): Promise<{ toModel: string; toPerson?: string } | undefined> {
		const findings = await this.#findings();
		const isChromium = !this.#unseen.has(CHROMIUM);
		if (findings.length === 0) return isChromium ? { toModel: CHROMIUM_ADVICE } : undefined;
		const refused = findings.map(({ what }) => what).join("; ");
		const settings = this.#settingsFor(findings);
		const wishes = [...new Set(findings.flatMap(({ wish }) => wish ?? []))];
		const toModel =
			this.#profile === "review"
				? `This mode's shell is confined. The output suggests that the mode refused ${refused}. ` +
					"That is no fault in the project. Scratch files can go in $TMPDIR. " +
					`Do not try to work around it otherwise: say what could not run.${settings}`
				: `The output suggests that the sandbox refused ${refused}. The rest of the command may have run. ` +
					(wishes.length > 0
						? `If the work needs it, call bash with \`sandbox\`: ${wishes.join(" or ")} and your reason. `
						: "") +
					(this.#isHalfDone() ? "Git left that file as it was: `git restore` it, asking in that way. " : "") +
					`Do not work around it otherwise.${settings}`;
		const subject = this.#profile === "review" ? "the confined shell" : "the sandbox";
		return {
			toModel: isChromium ? `${CHROMIUM_ADVICE}\n${toModel}` : toModel,
			toPerson: `${subject} seems to have refused ${refused}.${settings}`,
		};
	}

	/** Whether git has moved to another commit, but for a file that it could not replace. */
	#isHalfDone(): boolean {
		return [...this.#complaints].some((complaint) => complaint.includes("unable to unlink old"));
	}

	/** A sentence with one member for a policy file, if a setting would help. */
	#settingsFor(findings: Finding[]): string {
		const values = new Map<string, string | string[]>();
		for (const [key, value] of findings.flatMap(({ setting }) => (setting ? [setting] : []))) {
			values.set(key, Array.isArray(value) ? [...new Set([...(values.get(key) ?? []), ...value])] : value);
		}
		const isMadeUp = findings.some(({ what }) => /~\/.*is new each time$/.test(what));
		if (values.size === 0) return isMadeUp ? " A command that starts with HOME=$(mktemp -d) keeps that in temp." : "";
		const members = [...values].map(
			([key, value]) => `"${key}": ${JSON.stringify(value).replace('"<port>"', "<port>")}`,
		);
		const group = this.#profile === "work" ? "sandbox" : "confinement";
		return ` If that is wanted, this in the policy allows it: "${group}": { ${members.join(", ")} }`;
	}

	async #findings(): Promise<Finding[]> {
		const isForWork = this.#profile === "work";
		const ofPath = ({ act, path, entry, caution }: Refusal): Finding => ({
			what: `${VERBS[act]} ${path}${caution ? `, ${caution}` : ""}`,
			setting: caution ? undefined : [act === "read" ? "readable" : "writable", [entry]],
			wish: JSON.stringify({ [act === "read" ? "read" : "write"]: [entry] }),
		});
		const complaints = [...this.#complaints];
		const found = complaints.length > 0 ? (await this.#plan.refusals(complaints)).map(ofPath) : [];
		if (found.length === 0 && complaints.some((complaint) => READ_ONLY.test(complaint))) {
			found.push({ what: "a write, to a path that the output does not name", setting: ["writable", ["<path>"]] });
		}
		const isSeen = (sign: RegExp) => !this.#unseen.has(sign);
		const outside = '{"outside":true}';
		if (isSeen(NO_NETWORK) && !this.#plan.sharesNetwork) {
			const setting: Finding["setting"] = isForWork ? ["network", "shared"] : ["ports", ["<port>"]];
			found.push({ what: "a network connection", setting, wish: outside });
		}
		const { tokenFiles } = this.#plan;
		if (isSeen(NO_TOKEN) && tokenFiles.length > 0) {
			const what = `the token in ${tokenFiles.join(" or ")}, which a private registry needs`;
			found.push({ what, setting: ["readable", tokenFiles], wish: JSON.stringify({ read: tokenFiles }) });
		}
		for (const [, what] of NEEDS_OUTSIDE.filter(([sign]) => isForWork && isSeen(sign))) {
			found.push({ what, setting: ["outside", ["<command>"]], wish: outside });
		}
		return found.concat(this.#missed.map((name) => ({ what: `the variable ${name}`, setting: ["variables", [name]] })));
	}

	/** A command or an output that names a variable that was removed has probably missed it. */
	#lookForVariables(text: string): void {
		let words: Set<string> | undefined;
		for (const name of this.#withheld) {
			if (!text.includes(name)) continue;
			// `PAT` is not named by `PATH`.
			words ??= new Set(text.match(/\w+/g));
			if (words.has(name) && this.#withheld.delete(name)) this.#missed.push(name);
		}
	}
}
