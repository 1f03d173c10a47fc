import { lookup } from "node:dns";
import type { LookupFunction } from "node:net";
// By its bare name, Bun gives its own `undici`, which ignores the dispatcher, and with it the check of the address.
// It stays at version 7, since 8 does not load in Bun 1.3.
import { EnvHttpProxyAgent, fetch, type Headers, type Response } from "undici/index.js";
import { messageOf } from "../host/text.js";

export interface Limits {
	seconds: number;
	mebibytes: number;
}

export interface GetOptions {
	/** Ends the request. From `deadline`. */
	signal: AbortSignal;
	limits: Limits;
	headers?: Record<string, string>;
	/** Without it, a redirect is the reply. */
	followsRedirects?: boolean;
	/** Gives why the request must not connect to an address that the name resolved to. */
	refusal?: (address: string) => string | undefined;
	/** Proxies and certificates, in place of the environment's. */
	route?: EnvHttpProxyAgent.Options;
}

export interface Reply {
	status: number;
	headers: Headers;
	body: Buffer;
}

const USER_AGENT = "Mozilla/5.0 (compatible; pi-belay)";

/** Fires when the call is aborted or its time is up. */
export function deadline({ seconds }: Limits, signal?: AbortSignal): AbortSignal {
	const controller = new AbortController();
	const late = () => controller.abort(new Error(`it took longer than ${seconds} s`));
	setTimeout(late, seconds * 1000).unref();
	return signal ? AbortSignal.any([signal, controller.signal]) : controller.signal;
}

/** One GET, through the user's proxy if there is one. An error names the host and no more of the URL. */
export async function get(url: URL, options: GetOptions): Promise<Reply> {
	const { signal, refusal, route } = options;
	const connect = { ...route?.requestTls, ...(refusal && { lookup: guardedLookup(refusal) }) };
	const dispatcher = new EnvHttpProxyAgent({ ...route, connect, allowH2: false });
	try {
		const headers = { "user-agent": USER_AGENT, ...options.headers };
		const redirect = options.followsRedirects ? "follow" : "manual";
		const response = await fetch(url, { dispatcher, signal, headers, redirect });
		return { status: response.status, headers: response.headers, body: await bodyOf(response, options.limits) };
	} catch (error) {
		throw new Error(`The request to ${url.host} failed: ${causeOf(signal.aborted ? signal.reason : error)}`);
	} finally {
		await dispatcher.destroy();
	}
}

/** The body of a reply as JSON. */
export function jsonOf<Shape>({ body }: Reply, service: string): Shape {
	try {
		return JSON.parse(new TextDecoder().decode(body)) ?? {};
	} catch {
		throw new Error(`${service} did not answer with JSON.`);
	}
}

/** Throws unless the service answered the question. */
export function requireSuccess({ status, headers }: Reply, service: string): void {
	if (status === 429) throw rateLimited(service, headers);
	if (status !== 200) throw new Error(`${service} answered with HTTP ${status}.`);
}

export function rateLimited(service: string, headers: Headers): Error {
	const seconds = Number(headers.get("retry-after"));
	const when = seconds > 0 ? `in ${seconds} s` : "later";
	return new Error(`${service} is rate-limiting these requests, so nothing was looked up. Try again ${when}.`);
}

/** The addresses are checked as the socket gets them, so a second answer from DNS cannot differ from the first. */
function guardedLookup(refusal: (address: string) => string | undefined): LookupFunction {
	return (name, options, done) =>
		lookup(name, options, (error, found, family) => {
			if (error) return done(error, []);
			const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
			const reason = addresses.map(refusal).find((it) => it !== undefined);
			done(reason === undefined ? null : new Error(reason), found, family);
		});
}

/** Counts what comes out of decompression, whatever the headers claim. */
async function bodyOf(response: Response, { mebibytes }: Limits): Promise<Buffer> {
	const chunks: Uint8Array[] = [];
	let size = 0;
	for await (const chunk of response.body ?? []) {
		size += chunk.length;
		if (size > mebibytes * 2 ** 20) throw new Error(`the reply is larger than ${mebibytes} MiB`);
		chunks.push(chunk);
	}
	return Buffer.concat(chunks);
}

/** `fetch` wraps every failure in one that says only "fetch failed". */
function causeOf(error: unknown): string {
	let cause = error;
	while (cause instanceof Error && cause.cause instanceof Error) cause = cause.cause;
	return messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
}
