import type * as Agent from "@earendil-works/pi-coding-agent";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

/**
 * What the user told Pi about this project for this run, or `undefined` if Pi never asked.
 *
 * Pi calls a project trusted when it holds none of Pi's own files, so `isProjectTrusted()` alone is no consent.
 */
export function trustInPi(agent: typeof Agent, ctx: ExtensionContext): boolean | undefined {
	if (!ctx.isProjectTrusted()) return false;
	// An SDK host trusts without asking, and its arguments are not Pi's.
	if (!isPiCli()) return undefined;
	const wasApproved = agent.parseArgs(process.argv.slice(2)).projectTrustOverride === true;
	return wasApproved || agent.hasTrustRequiringProjectResources(ctx.cwd) || undefined;
}

/** Whether this process is Pi itself, and not a host of its SDK. */
export function isPiCli(): boolean {
	// On Windows a title is the console's, and there may be none.
	const isPiScript = /[\\/]pi-coding-agent[\\/]dist[\\/](bundle[\\/])?(cli|rpc-entry)\.js$/.test(process.argv[1] ?? "");
	return ["pi", "pi-rpc"].includes(process.title) || isPiScript;
}
