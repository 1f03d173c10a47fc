import { messageOf } from "../host/text.js";
import type { Capture } from "./capture.js";
import type { Loads } from "./loads.js";
import { spell } from "./skill.js";
import { type ToolDefinition, textResult } from "./tool.js";

export const GUIDED_USE = "sage_mark_guided_use";

/** Every name is checked before anything is written. */
export function guidedUseTool(loads: Loads, capture: Capture): ToolDefinition {
	const record = async (names: string[]) => {
		const skills = await loads.resolve(names);
		await capture.recordUse(skills);
		return skills.map(spell);
	};
	const skills = { type: "array", items: { type: "string" }, minItems: 1, maxItems: 32 };
	return {
		name: GUIDED_USE,
		label: "Mark guided use",
		description: "Records that these skills, each loaded whole, guided the current turn. Give `key` or `library/key`.",
		parameters: { type: "object", properties: { skills }, required: ["skills"], additionalProperties: false },
		async execute(_id, params) {
			const recorded = await record((params as { skills: string[] }).skills).catch((error: unknown) => {
				throw new Error(`Guided use was not recorded: ${messageOf(error)}.`);
			});
			return textResult(`Recorded guided use of ${recorded.join(", ")}.`, { skills: recorded });
		},
	};
}
