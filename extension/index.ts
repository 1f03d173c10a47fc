// The path that users give to `pi -e`. The manifest names the other, since Pi lists an extension by its folder's name.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import belay from "./belay/index.js";

export default (pi: ExtensionAPI): Promise<void> => belay(pi, import.meta.url);
