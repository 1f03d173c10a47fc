import { DomUtils, parseDocument } from "htmlparser2";
import { jsonOf, type Reply, rateLimited, requireSuccess } from "./http.js";

export interface Hit {
	title: string;
	url: string;
	snippet: string;
}

export interface SearchService {
	name: string;
	endpoint: string;
	parameters(query: string, limit: number): Record<string, string>;
	headers: Record<string, string>;
	/** Gives no hits only if the service said that there are none. */
	hits(reply: Reply): Hit[];
}

type Parent = ReturnType<typeof parseDocument>;

/** DuckDuckGo's page for browsers without JavaScript. */
export const duckDuckGo: SearchService = {
	name: "DuckDuckGo",
	endpoint: "https://html.duckduckgo.com/html/",
	parameters: (q) => ({ q }),
	headers: { accept: "text/html" },
	hits(reply) {
		const page = parseDocument(reply.body.toString());
		// It turns a client away with a puzzle, mostly under status 202.
		const isPuzzle = withClass(page, /^anomaly-modal/).length > 0 || DomUtils.getElementById("challenge-form", page);
		if (isPuzzle || reply.status === 202 || reply.status === 403) throw rateLimited(this.name, reply.headers);
		requireSuccess(reply, this.name);
		const results = withClass(page, /^result$/).filter(({ attribs }) => !attribs.class?.includes("result--ad"));
		const hits = results.flatMap((result) => {
			const [link] = withClass(result, /^result__a$/);
			const url = URL.parse(link?.attribs.href ?? "", this.endpoint);
			if (!link || !url) return [];
			const snippet = DomUtils.textContent(withClass(result, /^result__snippet$/));
			// A link may lead through DuckDuckGo's own counter.
			return { title: DomUtils.textContent(link), url: url.searchParams.get("uddg") ?? url.href, snippet };
		});
		if (hits.length > 0 || withClass(page, /^(no-results|result--no-result)$/).length > 0) return hits;
		throw new Error("DuckDuckGo answered with a page that is not a list of results. Its layout may have changed.");
	},
};

interface BraveReply {
	type?: string;
	web?: { results?: Array<{ title?: string; url?: string; description?: string }> };
}

/** Brave's Web Search API. */
export const brave = (key: string): SearchService => ({
	name: "Brave Search",
	endpoint: "https://api.search.brave.com/res/v1/web/search",
	parameters: (q, limit) => ({ q, count: String(limit) }),
	headers: { accept: "application/json", "x-subscription-token": key },
	hits(reply) {
		if ([401, 403, 422].includes(reply.status)) {
			throw new Error(`Brave Search refused the query or search.apiKey in research.json (HTTP ${reply.status}).`);
		}
		requireSuccess(reply, this.name);
		const { type, web } = jsonOf<BraveReply>(reply, this.name);
		if (!web && type !== "search") throw new Error("Brave Search did not answer with a list of results.");
		const plain = (html = "") => DomUtils.textContent(parseDocument(html)).replaceAll(key, "[key]");
		return (web?.results ?? []).map(({ title, url = "", description }) => ({
			title: plain(title),
			url: url.replaceAll(key, "[key]"),
			snippet: plain(description),
		}));
	},
});

function withClass(parent: Pick<Parent, "children">, name: RegExp) {
	return DomUtils.findAll(
		({ attribs }) => (attribs.class ?? "").split(/\s+/).some((it) => name.test(it)),
		parent.children,
	);
}
