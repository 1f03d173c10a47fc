// The platforms that Belay is built for, and which of them this is.
import { readFileSync } from "node:fs";

/** Each platform's name in napi's scheme, which is also its folder in `npm/`, and its Rust target. */
export const TARGETS = new Map([
	["linux-x64-gnu", "x86_64-unknown-linux-gnu"],
	["linux-x64-musl", "x86_64-unknown-linux-musl"],
	["linux-arm64-gnu", "aarch64-unknown-linux-gnu"],
	["linux-arm64-musl", "aarch64-unknown-linux-musl"],
	["darwin-x64", "x86_64-apple-darwin"],
	["darwin-arm64", "aarch64-apple-darwin"],
	["win32-x64-msvc", "x86_64-pc-windows-msvc"],
]);

/** The package with a platform's binaries. npm takes some of these names for spam unless they have a scope. */
export const packageOf = (platform) => `@pi-belay/${platform}`;

/** An error whose message has both the fault and the remedy, so that callers show it as it is. */
export const noAddon = (fault, remedy, options) =>
	Object.assign(new Error(`${fault} ${remedy}`, options), { code: "BELAY_NO_ADDON" });

/** The platform of this process. Throws if Belay has no build for it. */
export function currentPlatform() {
	const system = `${process.platform}-${process.arch}`;
	const platform = `${system}${abiSuffix()}`;
	if (TARGETS.has(platform)) return platform;
	throw noAddon(
		`Belay does not run on ${system}, only on Linux (x64, arm64), macOS (x64, arm64) and Windows (x64).`,
		"Remove pi-belay from this machine.",
	);
}

/** Looks for glibc, because musl's file has a different name on each distribution. */
export const mapsGlibc = (maps) => /\/libc(\.so\.6|-2\.[\d.]+\.so)/.test(maps);

function abiSuffix() {
	if (process.platform === "win32") return "-msvc";
	if (process.platform !== "linux") return "";
	// The libc that this process has loaded, since a system may have both. `process.report` takes ten times as long.
	try {
		return mapsGlibc(readFileSync("/proc/self/maps", "latin1")) ? "-gnu" : "-musl";
	} catch {
		return process.report.getReport().header.glibcVersionRuntime ? "-gnu" : "-musl";
	}
}
