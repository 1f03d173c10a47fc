import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Session } from "../host/session.js";

export interface ProcessSettings {
	/** For a call that names none. */
	timeoutSeconds: number | undefined;
	graceMs: number;
	keep: string[];
}

/** The policy's `processes` settings. */
export async function processSettings(session: Session, ctx: ExtensionContext): Promise<ProcessSettings> {
	const settings = await session.settings(ctx);
	const keep = new Set<string>();
	for (const entry of settings.get("processes.keep") as string[]) {
		if (entry.startsWith("!")) keep.delete(entry.slice(1));
		else keep.add(entry);
	}
	return {
		timeoutSeconds: (settings.get("processes.timeoutSeconds") as number) || undefined,
		graceMs: settings.get("processes.graceMs") as number,
		keep: [...keep],
	};
}
