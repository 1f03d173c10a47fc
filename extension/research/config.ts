import { type ResearchConfig, readResearchConfig } from "#native";
import type { ResearchCall } from "./call.js";

/** `research.json` as it stands now. */
export async function currentConfig({ session, ctx }: ResearchCall<unknown>): Promise<ResearchConfig> {
	const config = await readResearchConfig(session.values.agent.getAgentDir());
	for (const warning of config.warnings) session.notices.once(ctx, warning);
	return config;
}
