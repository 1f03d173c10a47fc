// `pi-belay/contracts/v1`: what owners of package references and their reader agree on.

/** The registry is at `globalThis[Symbol.for(key)]`, where every copy of this package and of the original finds it. */
export const PACKAGE_REFERENCE_REGISTRY_KEY_V1 = "@aefree/pi-package-references/owners/v1";

/** A folder that a package publishes. */
export interface PackageReferenceMountV1 {
	/** What its public paths start with, such as `references/review/`. */
	readonly prefix: string;
	/** Where it is, from the package's root. */
	readonly directory: string;
	/** The endings of the files that it publishes, such as `.md`. */
	readonly extensions: readonly string[];
}

/** What an owner registers. */
export interface PackageReferenceOwnerV1 {
	readonly contractVersion: 1;
	readonly packageName: string;
	readonly packageVersion: string;
	/** An absolute path. The model never sees it. */
	readonly packageRoot: string;
	/** A label for the code that registers, such as `extensions/index.ts`. */
	readonly registeredBy: string;
	readonly publicMounts: readonly PackageReferenceMountV1[];
}

/** Undoes one registration, and no later one. */
export interface RegistrationToken {
	readonly registryKey: string;
	readonly contractVersion: number;
	readonly scope: object;
	readonly ownerKey: string;
	readonly id: string;
	readonly nonce: number;
}

/** The error of a failed `read_package_reference` starts with one of these, in square brackets. */
export type PackageReferenceFailureV1 =
	"missing" | "private" | "malformed" | "ambiguous" | "incompatible" | "escaping" | "changed" | "oversized";
