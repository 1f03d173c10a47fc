// `pi-belay/runtime/v1`: what an owner of package references calls. Importing it does nothing, and loads no addon.
import { createHash } from "node:crypto";
import { realpath } from "node:fs/promises";
import {
	PACKAGE_REFERENCE_REGISTRY_KEY_V1 as KEY,
	type PackageReferenceOwnerV1,
	type RegistrationToken,
} from "./contracts-v1.js";
import { ownerFrom } from "./owner.js";
import { currentRecords, ensureState, registryError, stateOf } from "./registry.js";

export type { PackageReferenceMountV1, PackageReferenceOwnerV1, RegistrationToken } from "./contracts-v1.js";

/** Publishes a package's mounts in one session. `scope` is `ctx.sessionManager`. A second call replaces the first. */
export async function registerPackageReferenceOwnerV1(
	scope: object,
	input: PackageReferenceOwnerV1,
): Promise<RegistrationToken> {
	requireScope(scope);
	const given = ownerFrom(input);
	const { packageName, packageVersion, registeredBy } = given;
	// So that one installation is one owner, through whichever link it was loaded.
	const packageRoot = await realpath(given.packageRoot).catch(() => {
		throw registryError("INVALID_RECORD", "packageRoot must be a folder that exists.");
	});
	// A second installation gets another id, and so shows as ambiguous when it is read rather than failing here.
	const id = `${packageName}#${createHash("sha256").update(packageRoot).digest("hex").slice(0, 16)}`;
	const owner = Object.freeze({ packageName, packageRoot, packageVersion, registeredBy });
	const ownerKey = [packageName, packageRoot, id].join("\0");
	const state = ensureState(scope);
	const nonce = ++state.sequence;
	state.records.set(ownerKey, { nonce, record: Object.freeze({ ...given, packageRoot, id, owner }) });
	return Object.freeze({ registryKey: KEY, contractVersion: 1, scope, ownerKey, id, nonce });
}

/** Withdraws the registration that gave `token`. Gives whether it was still in force. */
export function unregisterPackageReferenceOwnerV1(token: RegistrationToken | undefined): boolean {
	if (token?.registryKey !== KEY || token.contractVersion !== 1) return false;
	const records = stateOf(token.scope)?.records;
	const entry = records?.get(token.ownerKey);
	return entry?.nonce === token.nonce && entry?.record.id === token.id && records?.delete(token.ownerKey) === true;
}

/** The owners in one session, in the order in which they registered. */
export function packageReferenceOwnersV1(scope: object): readonly PackageReferenceOwnerV1[] {
	requireScope(scope);
	return Object.freeze(currentRecords(scope) as unknown as PackageReferenceOwnerV1[]);
}

function requireScope(scope: unknown): void {
	if (Object(scope) !== scope) throw registryError("INVALID_SCOPE", "The scope must be ctx.sessionManager.");
}
