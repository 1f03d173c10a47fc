// How many tokens Belay adds to a request.
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { textOf } from "../__test__/support/model.mjs";
import { runPi } from "../__test__/support/pi.mjs";
import { committed } from "../__test__/support/verify.mjs";
import { table } from "./support.mjs";

async function tokens() {
	const project = committed({ "package.json": { scripts: { build: "tsc", test: "vitest run", lint: "eslint ." } } });
	const measure = async (extensions) => {
		const [{ messages, tools }] = (await runPi(project, { extensions })).requests;
		const text = countTokens(messages.map(({ content }) => textOf(content)).join("\n"));
		return {
			text,
			tools: new Map(tools.map((tool) => [tool.function.name, countTokens(JSON.stringify(tool.function))])),
		};
	};
	const [bare, belay] = [await measure([]), await measure(undefined)];
	const tools = [...belay.tools].map(([name, count]) => [`Tool ${name}`, count - (bare.tools.get(name) ?? 0)]);
	const rows = [["Messages", belay.text - bare.text], ...tools.filter(([, count]) => count !== 0)];
	return [...rows, ["All", rows.reduce((sum, [, count]) => sum + count, 0)]].map((row) => row.map(String));
}

table("Tokens that Belay adds to a request (o200k_base)", [["Part", "Tokens"], ...(await tokens())]);
