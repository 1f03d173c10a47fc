// A saved plan is shown, and the person may have it built.
import assert from "node:assert/strict";
import { test } from "node:test";
import { textOf } from "../support/model.mjs";
import { call, PLAN, toolsOf } from "../support/modes.mjs";
import { rpcPi } from "../support/rpc.mjs";
import { eventually, scratch } from "../support/scratch.mjs";
import { terminalPi, withoutTmux } from "../support/tmux.mjs";

const save = (step) => call("save_plan", { name: "cart", content: `# The cart\n\n1. ${step}\n` });
const OFFER =
	/build this plan\?\s+The plan is saved in \.pi\/plans\/.*cart\.md\.\s+→ Approve and build\s+Keep planning/;

test("a plan is drawn; keep planning, go on typing, then approve and build", { skip: withoutTmux }, async (t) => {
	const project = scratch();
	const typed = Promise.withResolvers();
	const script = [
		...[save("Add **a total**\x1b[2J"), { text: "First draft." }],
		{ text: "No change." },
		...[save("Add tax"), () => typed.promise],
		...[save("Add both"), { text: "Third draft." }],
		...[call("write", { path: "cart.txt", content: "total" }), { text: "Built." }],
	];
	const pi = await terminalPi(t, project, { args: PLAN, script });
	await pi.submit("plan a cart");
	assert.match(await pi.sees(OFFER), /save_plan cart\s+The cart\s+1\. Add a total\\u\{1b\}\[2J/);
	pi.press("Down", "Enter");
	await eventually(() => !OFFER.test(pi.screen()));
	await pi.submit("any doubts");
	await pi.sees(/No change\./);

	await pi.submit("think of tax");
	await pi.sees(/1\. Add tax/);
	pi.type("and of both");
	await pi.sees(/and of both/);
	typed.resolve({ text: "Second draft." });
	await pi.sees(/To build it, run \/mode build\.[\s\S]*● plan[\s\S]*and of both/);
	pi.press("Enter");

	await pi.sees(OFFER);
	pi.press("Enter");
	await pi.sees(/I approve the plan[\s\S]*Built\.[\s\S]*● build/);
	const request = pi.model.requests[7];
	assert.ok(toolsOf(request).includes("write") && !toolsOf(pi.model.requests[6]).includes("write"));
	assert.match(textOf(request.messages.at(-1).content), /Active mode: build[\s\S]*plan is saved in .*cart\.md/);
	assert.equal(project.read("cart.txt"), "total");
});

test("a program that drives Pi over RPC is not asked", async (t) => {
	const pi = await rpcPi(t, scratch(), { args: PLAN, script: [save("Add a total")] });
	await pi.prompt();
	await pi.settled();
	await pi.quit();
	assert.deepEqual([pi.toolResults()[0].isError, pi.dialogs(), pi.model.requests.length], [false, [], 2]);
});
