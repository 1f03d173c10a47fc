import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Mode, restricts } from "./mode.js";

export const CHOICE = "belay-mode";
const MARKER = "belay-mode-marker";
const PLAN = "belay-plan";

/** A change of mode, as the session file keeps it. */
export interface Choice {
	version: 1;
	/** `null` for no mode. */
	name: string | null;
	/** The tools and the model to go back to. */
	tools: string[];
	model?: string;
}

const isCustom = (entry: SessionEntry, type: string) => entry.type === "custom" && entry.customType === type;
const isMarker = (entry: SessionEntry) => entry.type === "custom_message" && entry.customType === MARKER;

/** The choice in force on the current branch, and whether the model has answered since. */
export function lastChoice(ctx: ExtensionContext): (Choice & { wasUsed: boolean }) | undefined {
	const branch = ctx.sessionManager.getBranch();
	const index = branch.findLastIndex((entry) => isCustom(entry, CHOICE));
	const entry = branch[index];
	if (entry?.type !== "custom") return undefined;
	const wasUsed = branch.slice(index).some((later) => later.type === "message" && later.message.role === "assistant");
	return { ...(entry.data as Choice), wasUsed };
}

/** The hidden message that confirms the mode at the start of a turn, or says once that there no longer is one. */
export function marker(mode: Mode | undefined, isRestricted: boolean, ctx: ExtensionContext) {
	const branch = ctx.sessionManager.getBranch();
	const message = (content: string, plan?: string) => ({
		customType: MARKER,
		content,
		display: false,
		details: { mode: mode?.name ?? null, plan },
	});
	if (!mode) {
		const wasInMode = detailsOf(branch.findLast(isMarker))?.mode;
		return wasInMode ? message("[No mode is active now. Earlier modes' instructions no longer apply.]") : undefined;
	}
	if (isRestricted || restricts(mode)) return message(`[Active mode: ${mode.name}. The project cannot be changed.]`);
	const text = `[Active mode: ${mode.name}. You can edit files; earlier modes' limits no longer apply.]`;
	const plan = planToHandOver(branch);
	return message(plan ? `${text}\nThe plan is saved in ${plan}. Read it before you start.` : text, plan);
}

function detailsOf(entry: SessionEntry | undefined): { mode?: string | null; plan?: string } | undefined {
	return entry?.type === "custom_message" ? (entry.details as { mode?: string; plan?: string }) : undefined;
}

/** The file of the plan that was last saved on the current branch. */
export function lastPlan(ctx: ExtensionContext): string | undefined {
	const entry = ctx.sessionManager.getBranch().findLast((it) => isCustom(it, PLAN));
	return entry?.type === "custom" ? (entry.data as { path: string }).path : undefined;
}

/** The last plan, if the mode has changed since it was saved and the model has not been pointed at it. */
function planToHandOver(branch: SessionEntry[]): string | undefined {
	const index = branch.findLastIndex((entry) => isCustom(entry, PLAN));
	const [entry, since] = [branch[index], branch.slice(index)];
	if (entry?.type !== "custom" || !since.some((later) => isCustom(later, CHOICE))) return undefined;
	const wasPointedAt = since.some((later) => isMarker(later) && detailsOf(later)?.plan);
	return wasPointedAt ? undefined : (entry.data as { path: string }).path;
}
