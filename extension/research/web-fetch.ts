import type { ResearchConfig, WebTarget } from "#native";
import type { Answer } from "../host/record.js";
import { messageOf, oneLine } from "../host/text.js";
import type { ResearchCall } from "./call.js";
import { currentConfig } from "./config.js";
import { deadline, get, type Limits, type Reply } from "./http.js";
import { readableText } from "./page.js";

interface Input {
	url: string;
	offset?: number;
}

const LIMITS: Limits = { seconds: 30, mebibytes: 5 };
const MAX_URL_CHARACTERS = 2048;
const MAX_REDIRECTS = 10;
const CHARACTERS_AT_ONCE = 40_000;
const REDIRECTS = [301, 302, 303, 307, 308];
const HEADERS = { accept: "text/markdown, text/html;q=0.9, */*;q=0.8" };

export async function check(call: ResearchCall<Input>): Promise<Answer | undefined> {
	try {
		const [url, config] = [parse(call.input.url), await currentConfig(call)];
		const key = judge(url, config, await approvals(call));
		if (key === undefined) return undefined;
		const what = `\`web_fetch\` gets ${url.href}, whose domain is not listed.`;
		return {
			action: "ask",
			reason: `${what} The user can add "${url.hostname}" to allowedDomains in ${config.file}.`,
			objections: [
				{ what, key, mayLast: true, ground: { action: "ask", rule: "allowedDomains", source: config.file } },
			],
		};
	} catch (error) {
		return { action: "block", reason: messageOf(error) };
	}
}

export async function run(call: ResearchCall<Input>): Promise<string> {
	const signal = deadline(LIMITS, call.signal);
	const { url, reply } = await follow(call, signal);
	if (reply.status >= 300) {
		const said = await readableText(reply, url, signal).catch(() => "");
		throw new Error(`${url.href} answered with HTTP ${reply.status}. ${oneLine(said, 500)}`.trim());
	}
	const text = await readableText(reply, url, signal);
	const start = call.input.offset ?? 0;
	if (start > 0 && start >= text.length) throw new Error(`The page has only ${text.length} characters.`);
	let end = start + CHARACTERS_AT_ONCE;
	// Not between the halves of a surrogate pair.
	if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end--;
	const more = end < text.length ? `\n\n[${text.length - end} more characters. Continue with offset ${end}.]` : "";
	return `URL: ${url.href}\n${text.slice(start, end) || "The page has no text."}${more}`;
}

/** Judges every URL on the way, the first included: a later extension may have rewritten it since the gate saw it. */
async function follow(call: ResearchCall<Input>, signal: AbortSignal): Promise<{ url: URL; reply: Reply }> {
	const [config, approved] = await Promise.all([currentConfig(call), approvals(call)]);
	let url = parse(call.input.url);
	for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
		const lead = redirects > 0 ? `The page redirects to ${url.href}. ` : "";
		if (judge(url, config, approved, lead) !== undefined) {
			throw new Error(`${lead}${url.host} is not approved. Call web_fetch with that URL, and the user will be asked.`);
		}
		const target = targetOf(url);
		const refusal = (address: string) =>
			config.mayConnect(target, address)
				? undefined
				: `it resolves to the private address ${address}, which allowedDomains in ${config.file} does not list`;
		const reply = await get(url, { signal, limits: LIMITS, headers: HEADERS, refusal });
		const location = reply.headers.get("location");
		if (location === null || !REDIRECTS.includes(reply.status)) return { url, reply };
		url = parse(location, url);
	}
	throw new Error(`The page redirects more than ${MAX_REDIRECTS} times.`);
}

/** Gives the key of the yes that `url` needs, if it needs one. Throws if no yes would do. */
function judge(url: URL, config: ResearchConfig, approved: string[], lead = ""): string | undefined {
	const { action, key, reason } = config.judge(targetOf(url), approved);
	if (action === "block") throw new Error(`${lead}${reason} [${config.file}]`);
	return key;
}

async function approvals({ session, ctx, approved }: ResearchCall<Input>): Promise<string[]> {
	const { projectApprovals, sessionApprovals } = await (await session.policy(ctx)).describe();
	return [...projectApprovals, ...sessionApprovals, ...approved];
}

function parse(text: string, base?: URL): URL {
	const url = URL.parse(text, base?.href);
	if (!url) throw new Error(`"${oneLine(text)}" is not a URL. Give it in full, with https:// in front.`);
	if (url.href.length > MAX_URL_CHARACTERS) throw new Error(`A URL can have ${MAX_URL_CHARACTERS} characters at most.`);
	return url;
}

export function targetOf({ protocol, hostname, port, username, password }: URL): WebTarget {
	return {
		scheme: protocol.slice(0, -1),
		host: hostname,
		port: port === "" ? undefined : Number(port),
		hasCredentials: username !== "" || password !== "",
	};
}
