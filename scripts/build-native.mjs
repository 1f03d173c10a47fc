// Builds the addon and its keeper into native/.
import { isAbsolute, join } from "node:path";
import { currentPlatform, TARGETS } from "../native/platform.js";
import { ask, fail, ROOT, replaceFile, run } from "./run.mjs";

/** The oldest glibc that Node 22 runs on. */
const GLIBC = "2.28";
const STATIC_LIBC = "-C target-feature=+crt-static";

// Before 1.98, Rust's stripping can misalign a dylib, a proc macro's too, and macOS 27 refuses it. Left unset, Cargo
// would still strip debug information. The `dist` profile inherits this, and so does every Cargo that a script starts.
if (process.platform === "darwin") process.env.CARGO_PROFILE_RELEASE_STRIP = "none";

/** Rust's name for the platform of the Node that runs this. */
export function targetOfThisMachine() {
	const wanted = TARGETS.get(currentPlatform());
	const host = ask("rustc --print host-tuple");
	// Alpine's Rust has its own name for the target.
	return host?.replace("-alpine-", "-unknown-") === wanted ? host : wanted;
}

/** For that platform, with the machine's own linker. */
export function buildForThisMachine() {
	const target = targetOfThisMachine();
	buildAddon(`--release --target ${target}`);
	if (process.platform === "win32") return;
	// Every command pays for the keeper's start, and so for loading libc. Not every system has a static one.
	const isStatic = process.platform === "linux" && isAbsolute(ask("cc -print-file-name=libc.a") ?? "");
	buildKeeper("cargo rustc", "release", target, isStatic ? `-- ${STATIC_LIBC}` : "");
}

/** For other people's machines: fully optimised, and needing nothing that Node does not. */
export function buildForPublishing(platform) {
	const target =
		TARGETS.get(platform) ?? fail(`No platform "${platform}". Use one of ${[...TARGETS.keys()].join(", ")}.`);
	if (platform.startsWith("linux")) {
		buildAddon(`--profile dist --cross-compile --target ${target}${platform.endsWith("gnu") ? `.${GLIBC}` : ""}`);
		// Linked statically to musl, it runs on any distribution.
		buildKeeper("cargo zigbuild", "dist", target.replace(/gnu$/, "musl"));
	} else if (platform.startsWith("darwin")) {
		buildAddon(`--profile dist --target ${target}`);
		buildKeeper("cargo build", "dist", target);
	} else {
		buildAddon(`--profile dist --target ${target}`, { RUSTFLAGS: STATIC_LIBC });
	}
}

function buildAddon(flags, env) {
	run(`napi build --platform --no-js --output-dir native ${flags} -- --locked`, { env });
	run("node scripts/exports.mjs");
}

function buildKeeper(command, profile, target, flags = "") {
	run(`${command} --locked --package belay-keeper --profile ${profile} --target ${target} ${flags}`);
	const folder = JSON.parse(ask("cargo metadata --no-deps --format-version 1")).target_directory;
	replaceFile(join(folder, target, profile, "belay-keeper"), join(ROOT, "native/belay-keeper"));
}
