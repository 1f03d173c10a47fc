import { readFileSync } from "node:fs";
import { packageFile } from "../host/package-files.js";

export function shippedSchema(name: string): Record<string, unknown> {
	return JSON.parse(readFileSync(packageFile(`schemas/${name}.schema.json`), "utf8"));
}

/** A parser for the JSON that one of the shipped schemas describes. Ajv is slow to load, so that waits for the first use. */
export function parserOf<T>(name: string): (text: string) => Promise<T> {
	const compile = async () => {
		const { Ajv2020 } = await import("ajv/dist/2020.js");
		// The tests check the shipped schemas against the meta-schema, which takes longer than compiling them.
		return new Ajv2020({ keywords: ["x-testedVersions"], validateSchema: false }).compile<T>(shippedSchema(name));
	};
	let compiled: ReturnType<typeof compile> | undefined;
	return async (text) => {
		let value: unknown;
		try {
			value = JSON.parse(text);
		} catch {
			throw new Error("its reply is not JSON");
		}
		compiled ??= compile();
		const validate = await compiled;
		if (validate(value)) return value;
		const [problem] = validate.errors ?? [];
		throw new Error(`its reply is invalid: ${problem?.instancePath || "it"} ${problem?.message}`);
	};
}
