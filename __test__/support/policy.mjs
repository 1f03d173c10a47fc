import { loadPolicy } from "../../index.js";
import { scratch } from "./scratch.mjs";

/** A scratch project with its policy. Commands given to it are judged, never run. */
export async function judged(files = {}, { folder = ".", ...options } = {}) {
	const project = scratch(files);
	const policy = await loadPolicy({ cwd: project.path(folder), home: project.home, ...options });
	const verdict = (command) => policy.evaluate({ tool: "bash", input: { command } });
	return {
		...project,
		policy,
		verdict,
		action: async (command) => (await verdict(command)).action,
		onFile: (tool, path) => policy.evaluate({ tool, input: { path } }),
	};
}
