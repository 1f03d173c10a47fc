import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import type { DefaultResourceLoader, ExtensionFactory, SettingsManager } from "@earendil-works/pi-coding-agent";
import type { PiValues } from "../host/session.js";

const NAME = "belay";

/** Those of Pi's `DefaultResourceLoader`, with the defaults of `createAgentSession`. */
export type ResourceOptions = Partial<ConstructorParameters<typeof DefaultResourceLoader>[0]>;

/** To be spread into the options of `createAgentSession`. */
export interface SessionOptions {
	cwd: string;
	agentDir: string;
	settingsManager: SettingsManager;
	resourceLoader: DefaultResourceLoader;
}

/** The host's copy of Pi. Its TUI package may be nested in it, and out of this package's reach. */
export async function importPi(): Promise<PiValues> {
	const entry = import.meta.resolve("@earendil-works/pi-coding-agent");
	const tui = pathToFileURL(createRequire(entry).resolve("@earendil-works/pi-tui")).href;
	return { agent: await import(entry), tui: await import(tui) };
}

/** Loads Pi's resources with `factory` as the first extension. Unlike Pi's SDK, it throws if that fails to load. */
export async function loadResources(
	factory: ExtensionFactory,
	trusted: boolean | undefined,
	options: ResourceOptions,
): Promise<SessionOptions> {
	const { agent } = await importPi();
	const { cwd = process.cwd(), agentDir = agent.getAgentDir() } = options;
	// Left alone, the SDK would run a repository's extensions unasked. This is what an unattended `pi` does.
	const projectTrusted =
		trusted ?? new agent.ProjectTrustStore(agentDir).get(cwd) ?? !agent.hasTrustRequiringProjectResources(cwd);
	const { settingsManager = agent.SettingsManager.create(cwd, agentDir, { projectTrusted }) } = options;
	const path = `<inline:${NAME}>`;
	const resourceLoader = new agent.DefaultResourceLoader({
		...options,
		...{ cwd, agentDir, settingsManager },
		extensionFactories: [{ name: NAME, factory }, ...(options.extensionFactories ?? [])],
		extensionsOverride(loaded) {
			// The user may have installed Belay in Pi too. That copy knows nothing of the host's options.
			const ours = loaded.extensions.filter((it) => it.path === path);
			const others = loaded.extensions.filter((it) => !it.flags.has("belay-policy"));
			const result = { ...loaded, extensions: [...ours, ...others] };
			return options.extensionsOverride?.(result) ?? result;
		},
	});
	await resourceLoader.reload();
	const { extensions, errors } = resourceLoader.getExtensions();
	if (!extensions.some((it) => it.path === path)) {
		throw new Error(`Belay could not load: ${errors.find((it) => it.path === path)?.error ?? "it was filtered out"}`);
	}
	return { cwd, agentDir, settingsManager, resourceLoader };
}
