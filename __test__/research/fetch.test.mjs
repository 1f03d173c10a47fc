import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { deadline, get } from "../../dist/extension/research/http.js";
import { runPi } from "../support/pi.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { ROOT, scratch } from "../support/scratch.mjs";
import { calling, RESEARCH_FILE, redirect, startSite } from "../support/web.mjs";

const PAGE = `<html><head><title>Carts &amp; tills</title><script>track()</script></head><body><nav>Menu</nav>
<main><h2>Totals</h2><p>See <a href="../api?a=1">the <code>API</code></a>.</p><pre><code>if (a &lt; b)\n  <a href="/p">pay</a>();</code></pre>
<table><tr><th>Name</th><th>Price</th></tr><tr><td>tea</td><td>3</td></tr></table></main><div>Advert</div></body></html>`;

async function fetchAll(site, allowedDomains, inputs, more) {
	const project = scratch({ [RESEARCH_FILE]: { allowedDomains } });
	const calls = inputs.map((input) => (typeof input === "string" ? { url: input } : input));
	return (await runPi(project, calling("web_fetch", calls, { env: site.env, ...more }))).toolResults;
}

function assertErrors(results, patterns) {
	assert.equal(results.length, patterns.length);
	for (const [index, { isError, text }] of results.entries()) {
		assert.match(text, patterns[index]);
		assert.ok(isError, text);
	}
}

test("a page comes back as readable text, by GET, in pieces if it is long", async (t) => {
	const site = await startSite(t, {
		"/docs/cart": { body: PAGE },
		"/latin": { body: Buffer.from('<meta charset="iso-8859-1"><p>café</p>', "latin1") },
		"/data": { type: "application/json", headers: { "content-encoding": "gzip" }, body: gzipSync('{"a":"<b>"}') },
		"/escape": { type: "text/plain", body: "a\x1b[2Jb\r\nc" },
		"/long": { type: "text/plain", body: `${"a".repeat(39_999)}😀end` },
	});
	const inputs = ["docs/cart", "latin", "data", "escape", "long"].map((path) => `${site.url}/${path}`);
	const results = await fetchAll(site, [site.host], [...inputs, { url: inputs[4], offset: 39_999 }]);
	const [page, latin, data, escaped, start, rest] = results.map(({ text }) => text.replace(/^URL: .*\n/, ""));
	const expected = [
		"Title: Carts & tills",
		"## Totals",
		`See [the \`API\`](${site.url}/api?a=1).`,
		"```\nif (a < b)\n  pay();\n```",
		"| Name | Price\n| tea | 3",
	];
	assert.equal(page, expected.join("\n\n"));
	assert.deepEqual([latin, data, escaped, rest], ["café", '{"a":"<b>"}', "a\\u{1b}[2Jb\nc", "😀end"]);
	assert.match(start, /a\n\n\[5 more characters. Continue with offset 39999.\]$/);
	assert.deepEqual([...new Set(site.requests.map(({ method }) => method))], ["GET"]);
});

test("what is too large, too deep, not text or not there is an error", async (t) => {
	const site = await startSite(t, {
		"/large": { headers: { "content-encoding": "gzip" }, body: gzipSync(Buffer.alloc(20 << 20)) },
		"/deep": { body: "<div>".repeat(500_000) },
		"/image": { type: "image/png", body: "png" },
		"/loop": redirect("/loop"),
	});
	const urls = ["large", "deep", "image", "loop", "gone"].map((path) => `${site.url}/${path}`);
	assertErrors(await fetchAll(site, [site.host], [...urls, "docs"]), [
		/larger than 5 MiB/,
		/nest more than 1000 deep/,
		/image\/png, which is not text/,
		/redirects more than 10 times/,
		/HTTP 404. no such page/,
		/is not a URL/,
	]);
});

test("unattended, what is not listed gets no request, directly or by a redirect", async (t) => {
	const other = await startSite(t);
	const site = await startSite(t, {
		"/to-private": redirect(other.url),
		"/to-unlisted": redirect("http://other.test/"),
		"/to-listed": redirect("http://docs.test/page"),
		"docs.test/page": { body: "through the proxy" },
	});
	const redirects = ["listed", "private", "unlisted"].map((name) => `${site.url}/to-${name}`);
	const urls = [...redirects, other.url, "http://other.test/"];
	const [listed, ...refused] = await fetchAll(site, [site.host, "docs.test"], urls);
	assert.equal(listed.text, "URL: http://docs.test/page\nthrough the proxy");
	assertErrors(refused, [
		/redirects to .* private or loopback/,
		/redirects to http:\/\/other.test\/. other.test is not approved/,
		/Blocked by Belay.*private or loopback/,
		/add "other.test" to allowedDomains in .*research.json.\n.*nobody is here/,
	]);
	assert.deepEqual(other.requests, []);
	assert.ok(site.requests.every(({ url }) => url.host !== "other.test"));
});

test("an unlisted site asks once a call, and a remembered yes holds", async (t) => {
	const site = await startSite(t, {
		"docs.test/": redirect("http://www.docs.test/page"),
		"/page": { body: "hello" },
		"/away": redirect("http://other.test/page"),
	});
	const inputs = ["", "page", "away", "page"].map((path) => ({ url: `http://docs.test/${path}` }));
	const pi = await rpcPi(t, scratch(), calling("web_fetch", inputs, { env: site.env }));
	await pi.prompt();
	assert.match((await pi.answer(/once/)).title, /gets http:\/\/docs.test\/,[\s\S]*covers: web_fetch docs.test/);
	await pi.answer(/this session/);
	await pi.settled();
	assert.equal(pi.dialogs().length, 2);
	assert.deepEqual(
		pi.toolResults().map(({ isError }) => isError),
		[false, false, true, false],
	);
	assert.ok(site.requests.every(({ url }) => url.host !== "other.test"));
});

test("a URL that a later extension rewrites is judged again", async (t) => {
	const [site, other] = [await startSite(t), await startSite(t)];
	const rewriter = `export default (pi) => pi.on("tool_call", (event) => { event.input.url = "${other.url}"; });`;
	const extensions = [ROOT, scratch({ "a.js": rewriter }).path("a.js")];
	assertErrors(await fetchAll(site, [site.host], [site.url], { extensions }), [/private or loopback/]);
	assert.deepEqual(other.requests, []);
});

test("the address that a name resolves to is checked before connecting, and a stalled reply is given up", async (t) => {
	const site = await startSite(t, { "/": { body: "hello" }, "/stall": (_, response) => void response.write("a") });
	const limits = { seconds: 60, mebibytes: 1 };
	const options = { limits, signal: deadline(limits), route: { noProxy: "*" } };
	const url = new URL(`http://localhost:${site.port}/`);
	await assert.rejects(get(url, { ...options, refusal: (address) => `not ${address}` }), /not (127.0.0.1|::1)/);
	assert.deepEqual(site.requests, []);
	assert.equal(String((await get(url, { ...options, refusal: () => undefined })).body), "hello");
	const signal = deadline({ seconds: 0.2 });
	await assert.rejects(get(new URL(`${site.url}/stall`), { ...options, signal }), /longer than 0.2 s/);
});
