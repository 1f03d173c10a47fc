import type { PackageReferenceOwnerV1 } from "./contracts-v1.js";
import { nameOf } from "./owner.js";
import { currentRecords, type Fields } from "./registry.js";
import { registerPackageReferenceOwnerV1 } from "./runtime-v1.js";

/** Registers a parent's owners in its subagent, which need not have loaded their extensions. Its own come first. */
export async function inherit(scope: object, records: Fields[]): Promise<void> {
	const own = currentRecords(scope).map(nameOf);
	for (const record of records.filter((record) => !own.includes(nameOf(record)))) {
		// One that the parent cannot read either is missing here.
		await registerPackageReferenceOwnerV1(scope, record as unknown as PackageReferenceOwnerV1).catch(() => {});
	}
}
