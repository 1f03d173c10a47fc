// The loop never sends the model to a secret.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash } from "../support/model.mjs";
import { scratch } from "../support/scratch.mjs";
import { tracked, verifiedPi } from "../support/verify.mjs";

test("the model is asked to read back text, and never a secret or a binary file", async () => {
	const key = "printf -- '-----BEGIN OPENSSH PRIVATE KEY-----\\nhush\\n'";
	const make = `${key} > deploy; echo 1 | tee id_ed25519 .env tls.key plain.cfg; printf 'a\\0' > image; ln -s .env link`;
	const { rounds } = await verifiedPi(scratch({ "~/make.sh": make }), [bash("sh ../make.sh")]);
	assert.match(rounds[0], /^Read back plain\.cfg, and confirm/m);
});

test("in a home folder, only what calls name is watched", async () => {
	const project = scratch({ "~/.aws/credentials": "old", "~/other.sh": "echo new | tee .aws/credentials cookies.txt" });
	const ledger = await tracked(project, "~/");
	await ledger.run("sh other.sh; touch named.cfg");
	assert.deepEqual(Object.keys(await ledger.standings()), [project.path("~/named.cfg")]);
});
