import type { Description } from "#native";

/** `off` is a part that is not in use. Only a `problem` fails the command. */
export type Status = "ok" | "off" | "warning" | "problem";

/** One thing that the doctor saw. Scripts read it through `--json`, so its form and its codes are promised. */
export interface Finding {
	status: Status;
	/** What was seen, for programs. */
	code: string;
	message: string;
	remedy?: string;
}

/** Where Pi would be started, and how. */
export interface Place {
	cwd: string;
	agentDir: string;
	approve: boolean | undefined;
	policyFile: string | undefined;
}

const withStatus =
	(status: Status) =>
	(code: string, message: string, remedy?: string): Finding => ({ status, code, message, remedy });

export const ok = withStatus("ok");
export const off = withStatus("off");
export const warning = withStatus("warning");
export const problem = withStatus("problem");

/** The finding that the policy has turned `feature` off, if it has. */
export function switchedOff({ settings }: Description, feature: string): Finding | undefined {
	const setting = settings.find(({ key, value }) => key === `features.${feature}` && value === false);
	return setting && off("switched-off", `Turned off by features.${feature} in ${setting.source}.`);
}

export const firstLine = (text: string): string => text.trim().split(/\r?\n/)[0] ?? "";
