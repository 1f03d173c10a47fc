import { readReference } from "#native";
import { columns, messageOf } from "../host/text.js";
import type { PackageReferenceFailureV1, PackageReferenceMountV1, PackageReferenceOwnerV1 } from "./contracts-v1.js";
import { nameOf, ownerFrom } from "./owner.js";
import { currentRecords, foreignRecords } from "./registry.js";

/** Where a file came from. It holds no path of the installation. */
export interface Provenance {
	packageName: string;
	packageVersion: string;
	mount: string;
	path: string;
}

const ADVICE = "If this guidance was required, say that it is unavailable. Do not claim to have applied it.";

/** Reads what a package publishes in the session `scope`. An error starts with its code. */
export async function read(scope: object, name: string, path: string): Promise<Provenance & { text: string }> {
	try {
		const { packageName, packageVersion, packageRoot, publicMounts } = ownerNamed(scope, name);
		const outcome = await readReference(packageRoot, [...publicMounts], path);
		if ("text" in outcome) return { packageName, packageVersion, ...outcome };
		const hint = outcome.code === "private" ? ` It publishes ${publicMounts.map(describeMount).join(" and ")}.` : "";
		throw failure(outcome.code, outcome.reason + hint);
	} catch (error) {
		throw new Error(`${messageOf(error)}\n${ADVICE}`);
	}
}

/** What `/references` shows: each package with its mounts, or with why it cannot be read. */
export function report(scope: object): string[] {
	const rows = registered(scope).names.flatMap((name) => {
		try {
			const { packageVersion, publicMounts } = ownerNamed(scope, name);
			return publicMounts.map((mount, index) => [index ? "" : `${name}@${packageVersion}`, describeMount(mount)]);
		} catch (error) {
			return [[name, messageOf(error)]];
		}
	});
	return rows.length > 0 ? ["Package references", ...columns(rows)] : ["No package has published references."];
}

function ownerNamed(scope: object, name: string): PackageReferenceOwnerV1 {
	const { current, names } = registered(scope);
	const [record, second] = current.filter((it) => nameOf(it) === name);
	if (second) throw failure("ambiguous", `${name} is registered more than once. The user must remove one copy.`);
	if (record?.contractVersion === 1) {
		return orFailure("malformed", `The registration of ${name} is not valid: `, () => ownerFrom(record));
	}
	if (names.includes(name)) throw failure("incompatible", `${name} uses another version of the contract than 1.`);
	throw failure("missing", `No package of that name publishes references. These do: ${names.join(", ") || "none"}.`);
}

function registered(scope: object) {
	return orFailure("incompatible", "", () => {
		const current = currentRecords(scope);
		const names = [...current, ...foreignRecords(scope)].flatMap((record) => nameOf(record) ?? []);
		return { current, names: [...new Set(names)] };
	});
}

function orFailure<Value>(code: PackageReferenceFailureV1, lead: string, attempt: () => Value): Value {
	try {
		return attempt();
	} catch (error) {
		throw failure(code, lead + messageOf(error));
	}
}

const failure = (code: PackageReferenceFailureV1, reason: string) => new Error(`[${code}] ${reason}`);

const describeMount = ({ prefix, extensions }: PackageReferenceMountV1) => `${prefix} (${extensions.join(", ")})`;
