import { readFile } from "node:fs/promises";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { packageFile } from "../host/package-files.js";
import type { Session } from "../host/session.js";
import type { Ledger } from "./ledger.js";
import { located, near, some } from "./report.js";

const CONTRACT =
	"Run the checks after your last edit, and report failures as they are. Write files with edit or write, not redirection.";
const MAX_RESOURCES = 12;

/** The settings whose effect is a sentence in the system prompt. */
const ADVICE = {
	"workflow.requireDiagnosisBeforeEdit": "Find the cause of a fault, and state it, before you edit.",
	"workflow.requirePlanBeforeRiskyCommand":
		"Before a command that deletes, deploys or migrates, say what it will do and how to undo it.",
	"workflow.oneNextStepAfterFailure": "After a failure, take one next step and look at its result before another.",
	"workflow.stopOnEmptyOutput": "If a command prints nothing where you expected output, stop and find out why.",
	"todoPolicy.requireUserApprovalForNewWorkstream": "Ask the user before you start work that they did not request.",
	"extensionPolicy.requireAuditBeforeNewExtension":
		"Before you install a Pi extension, read its source and tell the user what it can do.",
};

const UNSUPPORTED = {
	"workflow.stopOnPopupError": "Belay cannot see other programs' windows",
	"todoPolicy.maxActiveTodos": "Pi has no to-do list",
	"todoPolicy.blockUnrelatedTodos": "Pi has no to-do list",
};

/** Belay's section of the system prompt. The caller keeps it for the session, so that providers' caches hold. */
export async function contract(session: Session, ledger: Ledger, ctx: ExtensionContext): Promise<string> {
	const settings = await session.settings(ctx);
	for (const [key, why] of Object.entries(UNSUPPORTED)) {
		if (settings.get(key)) session.notices.once(ctx, `${key} is not supported, and has no effect: ${why}.`);
	}
	const checks = (await ledger.validations())
		.filter(({ isBlocked }) => !isBlocked)
		.map(({ command, folder }) => located(command, [near(ledger.cwd, folder)]));
	const lines: Array<string | string[]> = [CONTRACT, checks.length > 0 ? `Checks: ${some(checks)}.` : []];
	lines.push(...Object.entries(ADVICE).map(([key, advice]) => (settings.get(key) === true ? advice : [])));
	if (settings.get("verifyPolicy.profileGuidance") === true) {
		const { profiles } = await (await session.policy(ctx)).describe();
		lines.push(...(await Promise.all(profiles.map(guidance))));
	}
	if (settings.get("extensionPolicy.preferInstalledExtensions") === true) {
		const commands = session.pi.getCommands().map(({ name }) => `/${name}`);
		lines.push(
			`Prefer what is installed to anything new: your tools, and the user's ${some(commands.sort(), MAX_RESOURCES)}.`,
		);
	}
	return lines.flat().join("\n");
}

async function guidance(profile: string): Promise<string[]> {
	const text = await readFile(packageFile(`profiles/${profile}.json`), "utf8");
	return (JSON.parse(text) as { guidance: string[] }).guidance;
}
