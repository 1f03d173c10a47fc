// npm runs this when it installs in a checkout, installs from git, or packs. An unpacked tarball has this script and
// no sources, and is built already.
import { existsSync } from "node:fs";

if (!process.env.BELAY_SKIP_BUILD && existsSync(new URL("../Cargo.toml", import.meta.url))) {
	const { buildOnInstall } = await import("./build-on-install.mjs");
	buildOnInstall();
}
