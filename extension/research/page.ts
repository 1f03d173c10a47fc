import { once } from "node:events";
import { MIMEType } from "node:util";
import { Worker } from "node:worker_threads";
import sniffEncoding from "html-encoding-sniffer";
import { packageFile } from "../host/package-files.js";
import { messageOf } from "../host/text.js";
import type { Reply } from "./http.js";

const TEXT = /^text\/|[/+](json|xml|yaml|toml|javascript|typescript|x-sh|x-ndjson|x-yaml)$/;
const HTML = /^(text\/html|application\/xhtml\+xml)$/;
const MAX_HEAP_MEBIBYTES = 512;

/** The body of `reply` as text for the model. */
export async function readableText({ headers, body }: Reply, url: URL, signal: AbortSignal): Promise<string> {
	const type = new MIMEType(headers.get("content-type")?.split(",")[0] || "text/plain");
	const isHtml = HTML.test(type.essence);
	if (!isHtml && !TEXT.test(type.essence)) throw new Error(`${url.href} is ${type.essence}, which is not text.`);
	const encoding = sniffEncoding(isHtml ? body : body.subarray(0, 3), {
		transportLayerEncodingLabel: type.params.get("charset") ?? undefined,
		defaultEncoding: "UTF-8",
	});
	const text = new TextDecoder(encoding).decode(body);
	return isHtml ? convert(text, url, signal) : text;
}

/** On a thread of its own, since a page can be made to take any amount of time, stack or memory. */
async function convert(html: string, url: URL, signal: AbortSignal): Promise<string> {
	const worker = new Worker(packageFile("dist/extension/research/page-worker.js"), {
		workerData: { html, base: url.href },
		execArgv: [],
		resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MEBIBYTES },
	});
	try {
		const [text] = await once(worker, "message", { signal });
		return text;
	} catch (error) {
		throw new Error(`${url.href} could not be turned into text: ${messageOf(signal.aborted ? signal.reason : error)}`);
	} finally {
		await worker.terminate();
	}
}
