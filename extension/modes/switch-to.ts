import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { oneLine } from "../host/text.js";
import type { Switcher } from "./switcher.js";

/** Enters the mode called `name`. If the project's file for it needs consent, asks for that once. */
export async function switchTo(switcher: Switcher, ctx: ExtensionContext, name: string): Promise<void> {
	const { session } = switcher;
	const found = (await switcher.catalog(ctx)).find(name);
	if (typeof found === "string") return session.notices.say(ctx, found, "error");
	const policy = await session.policy(ctx);
	if (found.withheld && ctx.hasUI && (await policy.describe()).trusted === undefined) {
		const title =
			`Belay: this project's ${found.name} mode asks for more than yours: ${oneLine(found.withheld.join(", "))}.\n` +
			"Trusting lets its mode and policy files loosen yours from now on.";
		const choices = ["No, and do not ask about this project again", "Trust this project"];
		const choice = await ctx.ui.select(title, choices);
		if (choice !== undefined) {
			await policy.setTrusted(choice === choices[1]);
			return switchTo(switcher, ctx, name);
		}
	}
	await switcher.choose(found, ctx);
	switcher.reportUnknownTools(ctx);
}
