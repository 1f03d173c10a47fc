// The registry that owners and readers share. Its layout is @aefree/pi-capability-registry's, whose code checks it.
import { PACKAGE_REFERENCE_REGISTRY_KEY_V1 as KEY } from "./contracts-v1.js";

const PROTOCOL = { protocol: "@aefree/pi-capability-registry/root", protocolVersion: 1, registryKey: KEY };
const SLOT = Symbol.for(KEY);

/** What anyone may have stored, so nothing in it is certain. */
export type Fields = Readonly<Record<string, unknown>>;

export interface ScopeState {
	sequence: number;
	records: Map<string, { nonce: number; record: Fields }>;
}

type Versions = Map<unknown, { version: unknown; scopes: WeakMap<object, ScopeState> }>;

const slots = globalThis as { [SLOT]?: typeof PROTOCOL & { versions: Versions } };

/** An error that other copies recognise by its shape. */
export function registryError(code: string, message: string): Error {
	return Object.assign(new Error(message), { name: "RegistryError", code, details: {} });
}

export const fieldsOf = (value: unknown): Fields => (typeof value === "object" && value !== null ? { ...value } : {});

function versions(): Versions | undefined {
	const root = slots[SLOT];
	if (root === undefined) return undefined;
	const fields = fieldsOf(root);
	if (Object.entries(PROTOCOL).every(([key, value]) => fields[key] === value) && root.versions instanceof Map) {
		return root.versions;
	}
	throw registryError("REGISTRY_ROOT_INCOMPATIBLE", "The registry of package references has a layout that is unknown.");
}

/** The state of `scope` under one version of the contract, if it has any. */
export function stateOf(scope: object, version: unknown = 1): ScopeState | undefined {
	const entry = versions()?.get(version);
	if (entry === undefined) return undefined;
	if (entry?.scopes instanceof WeakMap) {
		const state = entry.scopes.get(scope);
		if (state === undefined || (state?.records instanceof Map && Number.isSafeInteger(state.sequence))) return state;
	}
	throw registryError("VERSION_STATE_INCOMPATIBLE", "The registered package references have a layout that is unknown.");
}

/** The state of `scope` under version 1. Whatever is there already stays. */
export function ensureState(scope: object): ScopeState {
	const state = stateOf(scope) ?? { sequence: 0, records: new Map() };
	slots[SLOT] ??= { ...PROTOCOL, versions: new Map() };
	const entry = slots[SLOT].versions.get(1) ?? { version: 1, scopes: new WeakMap() };
	slots[SLOT].versions.set(1, entry);
	entry.scopes.set(scope, state);
	return state;
}

/** The records of `scope` under version 1, in the order of their registration. */
export function currentRecords(scope: object): Fields[] {
	return recordsIn(stateOf(scope));
}

/** Its records under every other version, as far as they can be made out. */
export function foreignRecords(scope: object): Fields[] {
	const others = [...(versions() ?? [])].filter(
		([version, entry]) => version !== 1 && entry?.scopes instanceof WeakMap,
	);
	return others.flatMap(([, { scopes }]) => recordsIn(scopes.get(scope)));
}

function recordsIn(state: ScopeState | undefined): Fields[] {
	return state?.records instanceof Map ? [...state.records.values()].map((entry) => entry?.record ?? {}) : [];
}
