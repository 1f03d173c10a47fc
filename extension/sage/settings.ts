/** What the `SAGE_*` variables decide, `SAGE_BIN` aside. */
export interface SageSettings {
	profile: string | undefined;
	scans: boolean;
	captures: boolean;
	showsContext: boolean;
	allowsShell: boolean;
	resolvesSkills: boolean;
	addsGuardrails: boolean;
}

/** A switch with a value that means neither on nor off keeps its default, and `tell` hears of it. */
export function readSettings(tell: (message: string) => void): SageSettings {
	const isOn = (name: string, byDefault: boolean) => {
		const value = process.env[name]?.trim();
		if (!value) return byDefault;
		if (/^(1|true|yes|on)$/i.test(value)) return true;
		if (/^(0|false|no|off)$/i.test(value)) return false;
		tell(`${name} must be 1 or 0, so it keeps its default of ${Number(byDefault)}.`);
		return byDefault;
	};
	return {
		profile: process.env.SAGE_PROFILE || undefined,
		scans: isOn("SAGE_SECURITY_HOOKS", true),
		captures: isOn("SAGE_RLM_FEEDBACK", true),
		showsContext: isOn("SAGE_SHOW_HOOK_MESSAGES", false),
		allowsShell: isOn("SAGE_ALLOW_BASH_CLI", true),
		resolvesSkills: isOn("SAGE_AUTO_RESOLVE_SKILLS", true),
		addsGuardrails: isOn("SAGE_INJECT_TOOL_DOCS", true),
	};
}
