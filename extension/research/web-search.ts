import { oneLine } from "../host/text.js";
import type { ResearchCall } from "./call.js";
import { currentConfig } from "./config.js";
import { deadline, get, type Limits } from "./http.js";
import { brave, duckDuckGo } from "./search-services.js";

interface Input {
	query: string;
	limit?: number;
}

const LIMITS: Limits = { seconds: 20, mebibytes: 1 };
const MAX_QUERY_CHARACTERS = 400;

export async function run(call: ResearchCall<Input>): Promise<string> {
	const { limit = 8 } = call.input;
	const query = call.input.query.trim();
	if (query === "" || query.length > MAX_QUERY_CHARACTERS) {
		throw new Error(`A query needs 1 to ${MAX_QUERY_CHARACTERS} characters.`);
	}
	const { apiKey, endpoint } = await currentConfig(call);
	const service = apiKey ? brave(apiKey) : duckDuckGo;
	const url = new URL(endpoint ?? service.endpoint);
	for (const [name, value] of Object.entries(service.parameters(query, limit))) url.searchParams.set(name, value);
	// A redirect is not followed: it would take the key along.
	const reply = await get(url, { signal: deadline(LIMITS, call.signal), limits: LIMITS, headers: service.headers });
	const hits = service.hits(reply).slice(0, limit);
	if (hits.length === 0) return `${service.name} found no results.`;
	const entries = hits.map(({ title, url, snippet }, index) =>
		`${index + 1}. ${oneLine(title, 200)}\n   ${oneLine(url, 2048)}\n   ${oneLine(snippet, 500)}`.trimEnd(),
	);
	return [`Results from ${service.name}:`, ...entries].join("\n");
}
