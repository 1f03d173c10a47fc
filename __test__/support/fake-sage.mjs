// A stand-in for the `sage` program, written from its public plugins and notes. Its MCP server is the official SDK's.
// Usage: node fake-sage.mjs FOLDER ARGS. It logs each call to FOLDER/calls, and FOLDER/plan.json can make one misbehave.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const [folder, ...args] = process.argv.slice(2);
const line = args.join(" ");
const stdin = line === "security scan-hook" ? JSON.parse(readFileSync(0, "utf8")) : undefined;
const log = (entry) => appendFileSync(join(folder, "calls"), `${JSON.stringify({ pid: process.pid, ...entry })}\n`);
log({ line, env: process.env, stdin });

const plan = JSON.parse(readFileSync(join(folder, "plan.json"), "utf8"));
const step = Object.entries(plan).find(([pattern]) =>
	new RegExp(pattern).test(`${line} ${stdin?.hook_event_name}`),
)?.[1];
if (step?.hangs) process.on("SIGTERM", () => {});
while (step?.hangs || (step?.waitsFor && !existsSync(join(folder, step.waitsFor)))) await sleep(25);
if (step?.crashes) process.kill(process.pid, "SIGKILL");
process.exitCode = step?.exitCode ?? 0;
if (step?.stderr) console.error(step.stderr);

if (line === "mcp start" && !step) await serve();
else process.stdout.write(step?.stdout ?? answer());

function answer() {
	if (line === "--version") return "sage 0.9.21\n";
	if (line === "skill context --format claude") return "Sage context for the shop.\n";
	if (line === "capture hook prompt") return `sage:evidence-context.v1 {"capture_id":"cap-${process.pid}"}`;
	if (line.startsWith("library inspect skill get ")) return "the body";
	if (line.startsWith("skill status ")) {
		const path = join(folder, "skills", args[2]);
		return JSON.stringify({ global_paths: existsSync(path) ? [path] : [], project_paths: [] });
	}
	const scanned = JSON.stringify(stdin?.tool_response ?? stdin?.tool_input ?? "");
	return scanned.includes("suspicious") ? JSON.stringify({ decision: "block", reason: "it looks suspicious" }) : "";
}

async function serve() {
	const { Server } = await import("@modelcontextprotocol/server");
	const { StdioServerTransport } = await import("@modelcontextprotocol/server/stdio");
	const server = new Server({ name: "fake-sage", version: "0.9.21" }, { capabilities: { tools: {} } });
	const properties = { domain: { type: "string" }, action: { type: "string" }, params: { type: "object" } };
	const tool = (name) => ({ name, description: name, inputSchema: { type: "object", properties } });
	server.setRequestHandler("tools/list", ({ params }) =>
		params?.cursor
			? { tools: ["sage_execute", "bash", "no spaces"].map(tool) }
			: { tools: [tool("sage_search")], nextCursor: "more" },
	);
	server.setRequestHandler("tools/call", async ({ params: call }) => {
		log({ line: `mcp ${call.name} ${call.arguments.action}` });
		const { domain, action, params } = call.arguments;
		if (action === "crash") process.exit(1);
		if (action === "hang") await new Promise(() => {});
		if (action === "flood") process.stdout.write("x".repeat(17 << 20));
		const value = {
			list: { [domain]: [{ key: `listed-${domain}` }] },
			get: action === "get" && skill(params.key),
			get_project_context: { network: "testnet" },
		}[action];
		return { content: [{ type: "text", text: value ? JSON.stringify(value) : "no such action" }], isError: !value };
	});
	process.stdout.write('Not JSON\n{"level":"info"}\n');
	await server.connect(new StdioServerTransport());
}

function skill(key) {
	if (key === "missing") return { found: false };
	const content = key === "huge" ? "x".repeat(60_000) : `Follow ${key}.`;
	return { found: true, skill: { key, content, truncated: key === "cut" } };
}
