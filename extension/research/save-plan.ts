import { savePlan } from "#native";
import type { ResearchCall } from "./call.js";

interface Input {
	name: string;
	content: string;
	location?: "project" | "user";
}

export async function run({ session, ctx, input, drafts }: ResearchCall<Input>): Promise<string> {
	const { name, content, location = "project" } = input;
	const agentDir = location === "user" ? session.values.agent.getAgentDir() : undefined;
	const draft = `${location} ${name}`;
	const path = await savePlan({ cwd: ctx.cwd, agentDir, name, content, earlier: drafts.get(draft) });
	drafts.set(draft, content);
	session.pi.appendEntry("belay-plan", { version: 1, path });
	return `Saved the plan to ${path}`;
}
