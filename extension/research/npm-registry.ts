import loadNpmConfig from "@pnpm/npm-conf";
import authOf from "registry-auth-token";
import { deadline, get, type Limits, type Reply } from "./http.js";

/** The whole record of a package with thousands of versions runs to tens of megabytes. */
const LIMITS: Limits = { seconds: 30, mebibytes: 64 };

/** The registry that npm would use. */
export interface Registry {
	name: string;
	get(path: string): Promise<Reply>;
}

/** The registry for `scope`, by the user's npm configuration and the `.npmrc` in `project`, if that is given. */
export function registryFor(scope: string | undefined, project: string | undefined, abort?: AbortSignal): Registry {
	// As `global`, it leaves out the `.npmrc` of the process's own directory.
	const { config, warnings } = loadNpmConfig({ global: true, ...(project && { "workspace-prefix": project }) });
	if (warnings.length > 0) throw new Error(warnings.join("\n"));
	const address = (scope && config.get(`${scope}:registry`)) || config.get("registry") || "";
	const base = URL.parse(address.replace(/\/*$/, "/"));
	if (!base || !/^https?:$/.test(base.protocol)) throw new Error("npm's `registry` setting is not an http(s) URL.");

	const login = base.username && btoa(`${decodeURIComponent(base.username)}:${decodeURIComponent(base.password)}`);
	base.username = base.password = "";
	// As in npm, only credentials that name a registry are sent.
	const scoped = (key: string) => (key.startsWith("//") ? config.get(key) : undefined);
	const npmrc = new Proxy({ registry: base.href }, { get: (_, key) => scoped(String(key)) });
	const auth = login ? { type: "Basic", token: login } : authOf(base.href, { recursive: true, npmrc });
	const headers = { accept: "application/json", ...(auth && { authorization: `${auth.type} ${auth.token}` }) };
	const proxy = config.get("https-proxy") || config.get("proxy") || undefined;
	const route = {
		httpProxy: proxy,
		httpsProxy: proxy,
		noProxy: config.get("noproxy")?.toString() || undefined,
		requestTls: { ca: config.get<string[]>("ca") ?? undefined },
	};
	const options = { signal: deadline(LIMITS, abort), limits: LIMITS, headers, route, followsRedirects: true };
	return { name: `The registry at ${base.host}`, get: (path) => get(new URL(`./${path}`, base), options) };
}
