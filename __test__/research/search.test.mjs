// The services here are stand-ins on loopback, written from the real ones' documentation and public clients.
import assert from "node:assert/strict";
import { test } from "node:test";
import { runPi } from "../support/pi.mjs";
import { scratch } from "../support/scratch.mjs";
import { calling, RESEARCH_FILE, redirect, startSite } from "../support/web.mjs";

const result = (kind, href, title) => `<div class="result results_links ${kind}"><div class="result__body">
<h2 class="result__title"><a class="result__a" href="${href}">${title}</a></h2>
<a class="result__snippet" href="${href}">About <b>${title}</b></a></div></div>`;

async function searchAll(t, replies, search) {
	const site = await startSite(t, { "/search": (url) => replies[url.searchParams.get("q")] });
	const project = scratch({ [RESEARCH_FILE]: { search: { endpoint: `${site.url}/search`, ...search } } });
	const inputs = Object.keys(replies).map((query) => ({ query, limit: 2 }));
	return { site, ...(await runPi(project, calling("web_search", inputs, { env: site.env }))) };
}

function assertOutcomes(results, expected) {
	assert.equal(results.length, expected.length);
	for (const [index, { isError, text }] of results.entries()) {
		assert.match(`${isError ? "error" : "ok"}: ${text}`, expected[index]);
	}
}

test("DuckDuckGo: results without adverts, and a refusal is never 'no results'", async (t) => {
	const page = [
		result("result--ad", "https://ads.test/", "Buy"),
		result("web-result", "//counter.test/l/?uddg=https%3A%2F%2Fa.test%2F%3Fx%3D1%26y&amp;rut=1", "Tea &amp; cake"),
		result("web-result", "https://b.test/", "anomaly-modal"),
		result("web-result", "https://c.test/", "Third"),
	];
	const { toolResults } = await searchAll(t, {
		"tea & cake #1": { body: page.join("") },
		nothing: { body: '<div class="result result--no-result"><span class="no-results">No results.</span></div>' },
		accepted: { status: 202 },
		puzzle: { body: '<div class="anomaly-modal__mask"></div>' },
		many: { status: 429, headers: { "retry-after": "7" } },
		redesign: { body: "<p>Welcome</p>" },
	});
	const [found, ...others] = toolResults;
	const lines = [
		"1. Tea & cake",
		"https://a.test/?x=1&y",
		"About Tea & cake\n2. anomaly-modal",
		"https://b.test/",
		"About anomaly-modal",
	];
	assert.equal(found.text, `Results from DuckDuckGo:\n${lines.join("\n   ")}`);
	assertOutcomes(others, [
		/^ok: .*no results/,
		/^error: .*rate-limit/,
		/^error: .*rate-limit/,
		/^error: .*in 7 s/,
		/^error: .*layout/,
	]);
});

test("Brave: the key goes in its header and nowhere else", async (t) => {
	const apiKey = "BSA-0123456789";
	const results = [{ title: "Tea", url: "https://a.test/", description: `<strong>Hot</strong> &#x27;${apiKey}` }];
	const replies = {
		tea: { body: { type: "search", web: { results } } },
		nothing: { body: { type: "search" } },
		many: { status: 429, body: apiKey },
		refused: { status: 422, body: { error: { detail: `${apiKey} is invalid` } } },
		garbled: { body: apiKey },
		moved: redirect("/elsewhere"),
	};
	const { site, toolResults, stdout, stderr } = await searchAll(t, replies, { apiKey });
	assertOutcomes(toolResults, [
		/^ok: Results from Brave Search:\n1. Tea\n {3}https:\/\/a.test\/\n {3}Hot '\[key\]$/,
		/^ok: .*no results/,
		/^error: .*rate-limit/,
		/^error: .*search.apiKey/,
		/^error: .*JSON/,
		/^error: .*HTTP 302/,
	]);
	assert.equal(site.requests.length, 6);
	assert.deepEqual(
		[site.requests[0].headers["x-subscription-token"], site.requests[0].url.search],
		[apiKey, "?q=tea&count=2"],
	);
	assert.ok(!(stdout + stderr).includes(apiKey));
});

const packument = (description) => ({
	body: {
		"dist-tags": { latest: "2.0.0", next: "3.0.0-rc.1" },
		time: { "2.0.0": "2024-05-01T00:00:00.000Z" },
		versions: {
			"1.0.0": { license: { type: "ISC" }, deprecated: "Use 2." },
			"2.0.0": { description, license: "MIT", homepage: "https://a.test", dependencies: { tea: "^1" } },
			"3.0.0-rc.1": {},
		},
	},
});

test("npm_info uses the user's registries, each with its own credentials", async (t) => {
	const site = await startSite(t, {
		"/main/cart": packument("A cart"),
		"/team/@shop%2ftill": packument("A till"),
		"/main/-/v1/search": {
			body: { objects: [{ package: { name: "cart", version: "2.0.0", description: "A cart" } }] },
		},
		"/main/busy": { status: 429 },
	});
	const npmrc = `registry=${site.url}/main\r\n@shop:registry=${site.url}/team/\n//${site.host}/team/:_authToken=\${TOKEN}\n`;
	const specs = ["cart", "@shop/till", "cart@1.0.0", "cart@next", "cart@9", "gone", "busy", "../team/x"];
	const inputs = [...specs.map((spec) => ({ package: spec })), { query: "a&b", limit: 3 }, {}];
	const env = { ...site.env, TOKEN: "npm_secret" };
	const { toolResults, stdout } = await runPi(scratch({ "~/.npmrc": npmrc }), calling("npm_info", inputs, { env }));
	assertOutcomes(toolResults, [
		/^ok: cart@2.0.0\ndescription: A cart\nlicense: MIT\nhomepage: https:\/\/a.test\npublished: 2024.*\ndependencies: tea \^1\n/,
		/^ok: @shop\/till@2.0.0\ndescription: A till/,
		/^ok: cart@1.0.0\ndeprecated: Use 2.\nlicense: ISC/,
		/^ok: cart@3.0.0-rc.1/,
		/^error: .*last versions: 1.0.0, 2.0.0/,
		/^error: .*has no package gone/,
		/^error: .*rate-limit/,
		/^error: .*not a package's name/,
		/^ok: cart@2.0.0 A cart$/,
		/^error: Give either/,
	]);
	assert.deepEqual(
		site.requests.slice(0, 2).map(({ headers }) => headers.authorization),
		[undefined, "Bearer npm_secret"],
	);
	assert.equal(site.requests.at(-1).url.search, "?text=a%26b&size=3");
	assert.ok(!stdout.includes("npm_secret"));
});

test("a project's .npmrc counts only once the project is trusted", async (t) => {
	const site = await startSite(t, {
		"/user/cart": packument("the user's"),
		"/repo/cart": packument("the repository's"),
	});
	const project = scratch({ "~/.npmrc": `registry=${site.url}/user/`, ".npmrc": `registry=${site.url}/repo/` });
	const options = calling("npm_info", [{ package: "cart" }], { env: site.env });
	assertOutcomes((await runPi(project, options)).toolResults, [/the user's[\s\S]*not trusted/]);
	const trusted = await runPi(project, { ...options, args: [...options.args, "--approve"] });
	assertOutcomes(trusted.toolResults, [/the repository's/]);
});
