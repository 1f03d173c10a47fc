import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { confinementAbility, lacks } from "../host/confinement.js";
import type { Session } from "../host/session.js";
import { columns } from "../host/text.js";

/** `/sandbox`, `/sandbox on` and `/sandbox off`. */
export async function command(session: Session, text: string, ctx: ExtensionContext): Promise<void> {
	const { sandbox, notices } = session;
	const word = text.trim().toLowerCase();
	if (!["", "on", "off"].includes(word)) return notices.say(ctx, "Use /sandbox, /sandbox on or /sandbox off.");
	if (word === "off" && (await sandbox.isRequired(ctx))) {
		return notices.say(ctx, "the policy sets sandbox.required, so the sandbox stays on. /belay shows where.");
	}
	if (word === "on" && (await confinementAbility()).level !== "none") (await session.policy(ctx)).unpinSandbox();
	if (word) await sandbox.choose(word === "on", ctx);
	notices.show(ctx, await describe(session, ctx));
}

async function describe(session: Session, ctx: ExtensionContext): Promise<string[]> {
	if (!(await session.sandbox.isOn(ctx))) {
		return ["The sandbox is off: commands run with all your rights. /sandbox on turns it on for this session."];
	}
	const [ability, why] = [await confinementAbility(), await session.sandbox.obstacle(ctx)];
	if (why || ability.level === "none") return [`The sandbox is on, but ${why}.`];
	const settings = await session.settings(ctx);
	const list = (key: string) => settings.get(`sandbox.${key}`) as string[];
	const rows: Array<[string, string[]]> = [
		["Writable", ["the project", "temp", "package caches", ...list("writable")]],
		["Hidden", ["your keys, tokens and secret variables"]],
		["Revealed", [...list("readable"), ...list("variables")]],
		["Network", [String(settings.get("sandbox.network"))]],
		["Run outside", list("outside")],
		["Not held", lacks(ability, "work")],
	];
	return [
		`The sandbox is on, at the level ${ability.level}. /belay lists what you have let through it.`,
		...columns(rows.filter(([, items]) => items.length > 0).map(([name, items]) => [name, items.join(", ")])),
	];
}
