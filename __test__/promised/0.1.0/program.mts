// Uses every export, option and field of 0.1.0, with each type spelled out. It must compile and run unchanged.
import assert from "node:assert/strict";
import { createAgentSession, createCodingTools, SessionManager } from "@earendil-works/pi-coding-agent";
import type * as Main from "pi-belay";
import { loadPolicy, openGloveChannel, readBounded, run, supervisionLevel } from "pi-belay";
import type * as Contracts from "pi-belay/contracts/v1";
import { PACKAGE_REFERENCE_REGISTRY_KEY_V1 } from "pi-belay/contracts/v1";
import type * as Runtime from "pi-belay/runtime/v1";
import * as runtime from "pi-belay/runtime/v1";
import type * as Sage from "pi-belay/sage";
import { createSageSessionConfig, sageInjectSuggestion } from "pi-belay/sage";
import type * as Sdk from "pi-belay/sdk";
import { createBelay } from "pi-belay/sdk";

/** Compiles only if `Today` has every key of `Then`, optional ones too, and fits it. `any` does not. */
function gives<Then, Today extends Then>(
	..._: 0 extends 1 & Today ? [never] : keyof Then extends keyof Today ? [] : [never]
): void {}

const cwd = process.cwd();
const { signal } = new AbortController();

// pi-belay: the policy.
type Category = "safeRead" | "build" | "install" | "destructive" | "deploy" | "database" | "network" | "unknown";
interface Verdict {
	action: "allow" | "ask" | "block";
	categories: Category[];
	writes: string[];
	secrets: string[];
	opaque: boolean;
	warnings: string[];
	reason: string;
}
gives<Verdict, Main.Verdict>();
gives<Main.Category, Category>();
const policyOptions: Main.PolicyOptions = { cwd, home: process.env.HOME, policyFile: undefined, trusted: false };
const policy: Main.Policy = await loadPolicy(policyOptions);
const call: Main.ToolCall = { tool: "bash", input: { command: "rm -r src" } };
const verdict: Verdict = await policy.evaluate(call);
assert.deepEqual([verdict.action, verdict.categories, verdict.opaque], ["ask", ["destructive"], false]);
assert.ok([verdict.writes, verdict.secrets, verdict.warnings].every(Array.isArray) && verdict.reason.includes("src"));
assert.deepEqual((await (await loadPolicy()).notices()) satisfies string[], []);

// pi-belay: processes.
interface RunResult {
	exitCode: number | null;
	signal: string | null;
	stdout: string;
	stderr: string;
	timedOut: boolean;
	truncated: boolean;
}
gives<RunResult, Main.RunResult>();
const runOptions: Main.RunOptions = {
	program: process.execPath,
	args: ["-e", "process.stdin.pipe(process.stdout); process.exitCode = Number(process.env.CODE)"] as readonly string[],
	cwd,
	env: { CODE: "7", UNSET: undefined },
	stdin: "abcdef",
	timeoutMs: 60_000,
	graceMs: 10,
	maxOutputBytes: 3,
	signal,
	confine: false,
};
const result: RunResult = await run(runOptions);
assert.partialDeepStrictEqual(result, { exitCode: 7, signal: null, stdout: "abc", timedOut: false, truncated: true });
({ program: "a", stdin: new Uint8Array(), confine: true }) satisfies Main.RunOptions;
({
	program: "a",
	confine: { writable: ["a"], readable: ["a"], variables: ["A"], ports: [1] },
}) satisfies Main.RunOptions;
assert.ok(["subreaper", "group", "job"].includes(supervisionLevel satisfies "subreaper" | "group" | "job"));

// pi-belay: the bounded read.
gives<Error & { code: "missing" | "malformed" | "escaping" | "changed" | "oversized" }, Main.ReadError>();
const readOptions: Main.ReadOptions = { root: cwd, path: "refs/a.md", maxBytes: 100, maxLines: 10 };
assert.equal((await readBounded(readOptions)) satisfies string, "Text.\n");
await assert.rejects(readBounded({ root: cwd, path: "none" }), { code: "missing" });

// pi-belay: Glove.
interface WalletStatus {
	schema_version: 1;
	connected: boolean;
	fresh_at_ms: number;
	wallet_server_alias: string;
	allowed_chain_ids: number[];
	available_actions: ["status"];
	mutating_actions: [];
}
gives<WalletStatus, Main.WalletStatus>();
const glove = {
	gloveLocalServiceFdsV1: process.env.UNSET,
	gloveGuestChannelServiceAlias: process.env.UNSET,
	gloveGuestChannelEndpoint: `${cwd}/none`,
	gloveGuestChannelRoot: cwd,
	gloveGuestChannelOwnerUid: 54_321 as number | string,
} satisfies Main.GloveSettings;
const channel: Main.GloveChannel | undefined = openGloveChannel(glove);
assert.ok(channel && !openGloveChannel());
await assert.rejects(channel.status({ signal, timeoutMs: 1000 }) satisfies Promise<WalletStatus>, { code: /^\w+$/ });

// pi-belay/runtime/v1 and pi-belay/contracts/v1.
type Failure =
	"missing" | "private" | "malformed" | "ambiguous" | "incompatible" | "escaping" | "changed" | "oversized";
gives<Failure, Contracts.PackageReferenceFailureV1>();
gives<Contracts.PackageReferenceFailureV1, Failure>();
assert.equal(PACKAGE_REFERENCE_REGISTRY_KEY_V1, "@aefree/pi-package-references/owners/v1");
const mount: Contracts.PackageReferenceMountV1 = { prefix: "refs/", directory: "refs", extensions: [".md"] };
const owner: Contracts.PackageReferenceOwnerV1 = {
	contractVersion: 1,
	packageName: "guides",
	packageVersion: "1.0.0",
	packageRoot: cwd,
	registeredBy: "index.js",
	publicMounts: [mount satisfies Runtime.PackageReferenceMountV1],
};
const scope = {};
const token: Contracts.RegistrationToken = await runtime.registerPackageReferenceOwnerV1(scope, owner);
gives<
	{ registryKey: string; contractVersion: number; scope: object; ownerKey: string; id: string; nonce: number },
	Runtime.RegistrationToken
>();
const owners: readonly Runtime.PackageReferenceOwnerV1[] = runtime.packageReferenceOwnersV1(scope);
assert.partialDeepStrictEqual(owners[0], owner);
assert.deepEqual([token, undefined].map(runtime.unregisterPackageReferenceOwnerV1) satisfies boolean[], [true, false]);

// pi-belay/sdk.
interface Validation {
	command: string;
	folder: string;
	missing: string | null;
}
interface Report {
	version: 1;
	status: "verified" | "unverified" | "failing" | "blocked" | "unchanged";
	changed: Array<{ path: string; change: string; standing: string }>;
	verified: string[];
	unverified: string[];
	checks: Array<{
		command: string;
		kind: string;
		scope: string[];
		projects: string[];
		outcome: "passed" | "failed" | "badArtifact" | "unavailable" | "unknown";
		exitCode: number | null;
		lines: string[];
		hint: string | null;
		isStale: boolean;
		wasFailing: boolean;
	}>;
	needed: Validation[];
	skipped: Validation[];
	blocked: Array<{ call: string; why: "blocked" | "declined" | "unattended" }>;
	drift: string[];
	rounds: number;
}
gives<Report, Sdk.Report>();
gives<
	{ tool: string; input: Record<string, unknown>; reason: string; signal: AbortSignal | undefined },
	Sdk.ApprovalRequest
>();
const approvers: Sdk.Approve[] = [() => true, () => "session", async ({ tool }) => tool === "bash" && "session"];
const belayOptions: Sdk.BelayOptions = {
	policy: { commandPolicy: { deploy: "block" } },
	policyFile: process.env.UNSET,
	features: { sage: false },
	trusted: false,
	approve: approvers[0],
};
const belay: Sdk.Belay = createBelay(belayOptions);
const resources: Sdk.ResourceOptions = { cwd, noSkills: true };
const options: Sdk.SessionOptions = await belay.sessionOptions(resources);
const { agentDir, settingsManager, resourceLoader } = options;
const sessionManager = SessionManager.inMemory();
const { session } = await createAgentSession({
	cwd: options.cwd,
	agentDir,
	settingsManager,
	resourceLoader,
	sessionManager,
});
await session.prompt("Say hello");
assert.equal(belay.report() satisfies Report | undefined, undefined);
({ extensionFactories: [createBelay().extension] }) satisfies Sdk.ResourceOptions;
await belay.dispose();

// pi-belay/sage.
gives<{ name: string; description?: string | undefined; inputSchema: object; annotations?: object }, Sage.McpTool>();
gives<{ content: Array<{ type: "text" | "image" }>; isError: boolean }, Sage.McpResult>();
const notices: string[] = [];
const config: Sage.SageP2Config = {
	...glove,
	sageBin: `${cwd}/none`,
	sageProfile: "testnet",
	source: "host",
	enableRlmFeedback: false,
	enableSecurityHooks: true,
	cwd,
	onNotice: (message) => notices.push(message),
	suggestLimit: 1,
	suggestDebounceMs: 1,
	enableProvision: false,
};
const sage: Sage.SageSessionConfig = await createSageSessionConfig(config);
const own: Sage.ToolDefinition = {
	name: "a",
	label: "a",
	description: "a",
	parameters: {},
	annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true },
	execute: async (id, _params, _signal) => ({ content: [{ type: "text", text: id }], details: undefined }),
};
const wrapped: Sage.ToolDefinition[] = sage.wrapToolsWithSecurity([own satisfies Sage.WrappableTool]);
assert.deepEqual(
	[...wrapped, ...sage.customTools].map(({ name }) => name),
	["a", "wallet_status"],
);
sage.wrapToolsWithSecurity(createCodingTools(cwd)) satisfies ReturnType<typeof createCodingTools>;
sage.setupHooks(session satisfies Sage.HookableSession)();
const bridge: Sage.McpBridge = sage.mcpBridge;
assert.deepEqual((await bridge.listTools()) satisfies Sage.McpTool[], []);
await assert.rejects(bridge.callTool("a", { b: 1 }, signal) satisfies Promise<Sage.McpResult>);
await bridge.stop();
sageInjectSuggestion("anything");
assert.equal(notices.length, 1);

session.dispose();
console.log("ran to the end");
