// The rules for sites and addresses, as pure functions. Nothing here opens a connection.
import assert from "node:assert/strict";
import { test } from "node:test";
import { targetOf } from "../../dist/extension/research/web-fetch.js";
import { readResearchConfig } from "../../native/index.js";
import { judged } from "../support/policy.mjs";
import { scratch } from "../support/scratch.mjs";
import { RESEARCH_FILE } from "../support/web.mjs";

const project = scratch();
function configOf(content) {
	project.write(RESEARCH_FILE, content);
	return readResearchConfig(project.path("~/.pi/agent"));
}
const target = (url) => targetOf(new URL(url));

async function assertActions(allowedDomains, expected) {
	const config = await configOf({ allowedDomains });
	for (const [action, urls] of Object.entries(expected)) {
		for (const url of urls) assert.equal(config.judge(target(url), []).action, action, url);
	}
}

test("domains match on label boundaries", () =>
	assertActions(["docs.test", "*.wild.test", "port.test:8443"], {
		allow: ["https://docs.test/a", "http://A.B.Docs.test./", "https://a.wild.test", "https://port.test:8443"],
		ask: [
			"https://mydocs.test",
			"https://docs.test.other.test",
			"https://other.test/docs.test",
			"https://other.test#@docs.test",
			"https://wild.test",
			"https://port.test",
		],
		block: ["file:///etc/hosts", "ftp://docs.test", "data:text/plain,a", "https://docs.test@other.test"],
	}));

const PRIVATE = `127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1
	169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255 [::1] [::] [::ffff:10.0.0.1] [::10.0.0.1] [fe80::1]
	[fd00::1] [ff02::1] [64:ff9b::a00:1] [2002:a00:1::] [2001::1] localhost LOCALHOST. app.localhost`.split(/\s+/);
const PUBLIC = ["172.15.255.255", "172.32.0.0", "100.128.0.0", "11.0.0.0", "[2a00::1]", "[64:ff9b::b00:0]"];
const urls = (hosts) => hosts.map((host) => `http://${host}/`);

test("private addresses are refused in every spelling, even when all else is allowed", async () => {
	await assertActions([], { block: urls(PRIVATE), ask: urls(PUBLIC) });
	await assertActions(["*"], { block: urls(PRIVATE), allow: urls([...PUBLIC, "any.test"]) });
	const config = await configOf({});
	assert.equal(config.judge(target("http://10.0.0.1"), ["web_fetch 10.0.0.1"]).action, "block");
});

test("a private address is allowed only as it is listed", () =>
	assertActions(["127.0.0.1:8080", "[::1]:81", "fd00::1", "10.1.0.0/16"], {
		allow: urls(["127.0.0.1:8080", "[::1]:81", "[fd00::1]:9", "10.1.2.3"]),
		block: urls(["127.0.0.1", "127.0.0.2:8080", "localhost:8080", "[::1]", "10.2.0.1"]),
	}));

test("a listed name may not resolve to a private address that is not listed", async () => {
	const config = await configOf({ allowedDomains: ["docs.test", "localhost:3000", "10.0.0.5"] });
	const may = (url, address) => config.mayConnect(target(url), address);
	for (const address of ["11.0.0.1", "2a00::1", "10.0.0.5"]) assert.ok(may("https://docs.test", address), address);
	for (const address of ["127.0.0.1", "::1", "::ffff:10.0.0.6", "fe80::1%eth0", ""]) {
		assert.ok(!may("https://docs.test", address), address);
	}
	assert.ok(may("http://localhost:3000", "::1"));
	assert.ok(!may("http://localhost:3001", "::1"));
	assert.ok(!may("http://localhost:3000", "10.0.0.6"));
});

test("a yes covers one site, with or without www", async () => {
	const config = await configOf("");
	const { key } = config.judge(target("https://www.docs.test/a"), []);
	const action = (url) => config.judge(target(url), [key]).action;
	assert.deepEqual(["http://docs.test", "https://a.docs.test", "https://docs.test:444"].map(action), [
		"allow",
		"ask",
		"ask",
	]);
});

test("research.json is read as people type and save it", async () => {
	for (const entry of [" Docs.Test ", "https://docs.test/", ".docs.test", "docs.test."]) {
		await assertActions([entry], { allow: ["https://docs.test"], ask: ["https://other.test"] });
	}
	const text = '\ufeff{\r\n// mine\r\n"allowedDomains": ["docs.test",],\r\n"search": {"apiKey": " k "}}';
	for (const bytes of [Buffer.from(text), Buffer.from(text, "utf16le")]) {
		const config = await configOf(bytes);
		assert.deepEqual([config.judge(target("https://docs.test"), []).action, config.apiKey], ["allow", "k"]);
	}
	assert.match((await configOf('{\n"allowDomains": []}')).warnings[0], /json:2: unknown key "allowDomains"/);
});

test("a broken research.json is named with its line, and never quotes the key", async () => {
	for (const [text, message] of [
		['{\n"allowedDomains": "a.test"}', /research\.json:2: allowedDomains must be a list/],
		['{"allowedDomains": [\n\n"a.test/team"]}', /:3: "a.test\/team" is more than a domain/],
		['{"allowedDomains": ["a.test, b.test"]}', /:1: .* neither a domain nor an address/],
		['{"allowedDomains": ["0.1"]}', /neither a domain nor an address/],
		['{"allowedDomains": ["bücher.test"]}', /xn--/],
		['{"search": {},\n"search": {}}', /:2: "search" stands twice/],
		['{"search": {"apiKey": "SECRET KEY"}}', /apiKey must be ASCII/],
		['{"search": {"apiKey": SECRET}}', /:1: this is not JSON/],
		["[".repeat(200_000), /:1: this is not JSON/],
	]) {
		await assert.rejects(configOf(text), (error) => message.test(error.message) && !error.message.includes("SECRET"));
	}
});

test("research.json is a secret, and changing it asks", async () => {
	const { onFile } = await judged({ [RESEARCH_FILE]: {} });
	assert.equal((await onFile("read", RESEARCH_FILE)).secrets.length, 1);
	assert.equal((await onFile("write", RESEARCH_FILE)).action, "ask");
});
