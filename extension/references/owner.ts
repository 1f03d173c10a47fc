import { isAbsolute } from "node:path";
import type { PackageReferenceMountV1, PackageReferenceOwnerV1 } from "./contracts-v1.js";
import { type Fields, fieldsOf, registryError } from "./registry.js";

// The model sees names, versions and prefixes, so none of them may be an installation's path.
const NAME = /^(@[\w.~-]+\/)?[\w.~-]+$/;
const VERSION = /^[\w.+-]+$/;
const NOT_RELATIVE = /^\/|(^|\/)\.\.(\/|$)|[\\:\p{Cc}]/u;
const EXTENSION = /^(\.[\w+-]+)+$/;

/** The name that a record goes by. */
export function nameOf(record: Fields): string | undefined {
	const name = record.packageName ?? fieldsOf(record.owner).packageName;
	return typeof name === "string" && NAME.test(name) ? name : undefined;
}

/** A frozen copy of the fields that version 1 knows. An error names the field at fault, and never its value. */
export function ownerFrom(input: unknown): PackageReferenceOwnerV1 {
	const fields = { ...fieldsOf(fieldsOf(input).owner), ...fieldsOf(input) };
	if (fields.contractVersion !== 1) throw invalid("contractVersion", "1");
	return Object.freeze({
		contractVersion: 1,
		packageName: text(fields.packageName, "packageName", "an npm package's name", (it) => NAME.test(it)),
		packageVersion: text(fields.packageVersion, "packageVersion", "a version", (it) => VERSION.test(it)),
		packageRoot: text(fields.packageRoot, "packageRoot", "an absolute path", isAbsolute),
		registeredBy: text(fields.registeredBy ?? "", "registeredBy", "a string", () => true),
		publicMounts: list(fields.publicMounts, "publicMounts", mountFrom),
	});
}

function mountFrom(input: unknown, name: string): PackageReferenceMountV1 {
	const { prefix, directory, extensions } = fieldsOf(input);
	const relative = (value: unknown, field: string) =>
		text(value, `${name}.${field}`, "a relative POSIX path without `..`", (it) => it !== "" && !NOT_RELATIVE.test(it));
	return Object.freeze({
		prefix: relative(prefix, "prefix"),
		directory: relative(directory, "directory"),
		extensions: list(extensions, `${name}.extensions`, (value, field) =>
			text(value, field, 'an ending such as ".md"', (it) => EXTENSION.test(it)),
		),
	});
}

function text(value: unknown, field: string, wanted: string, fits: (text: string) => boolean): string {
	if (typeof value !== "string" || !fits(value)) throw invalid(field, wanted);
	return value;
}

function list<Item>(value: unknown, field: string, item: (value: unknown, field: string) => Item): readonly Item[] {
	if (!Array.isArray(value) || value.length === 0) throw invalid(field, "a list that is not empty");
	return Object.freeze(Array.from(value, (each, index) => item(each, `${field}[${index}]`)));
}

const invalid = (field: string, wanted: string) => registryError("INVALID_RECORD", `${field} must be ${wanted}.`);
