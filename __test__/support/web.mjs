// Web servers on loopback, and a Pi that can reach nothing else.
import { once } from "node:events";
import { createServer } from "node:http";

/**
 * Starts a server for the test `t`. `routes` maps a path to `{ status, type, headers, body }` or to a handler.
 *
 * It is also a proxy that answers for every host itself, so a request that is sent through it never leaves the machine.
 */
export async function startSite(t, routes = {}) {
	const requests = [];
	const tunnels = [];
	const server = createServer((request, response) => {
		const url = new URL(request.url, `http://${request.headers.host}`);
		requests.push({ method: request.method, url, headers: request.headers });
		const route = routes[url.host + url.pathname] ?? routes[url.pathname] ?? { status: 404, body: "no such page" };
		const reply = typeof route === "function" ? route(url, response) : route;
		if (!reply) return;
		const { status = 200, type = "text/html", headers, body = "" } = reply;
		response.writeHead(status, { "content-type": type, ...headers });
		response.end(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body));
	});
	server.on("connect", (request, socket) => {
		tunnels.push(request.url);
		socket.on("error", () => {});
		if (request.url.endsWith(":443")) return socket.end("HTTP/1.1 502 No TLS here\r\n\r\n");
		socket.write("HTTP/1.1 200 OK\r\n\r\n");
		server.emit("connection", socket);
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	t.after(() => server.close().closeAllConnections());
	const { port } = server.address();
	const url = `http://127.0.0.1:${port}`;
	const env = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: "127.0.0.1,localhost" };
	return { url, port, host: `127.0.0.1:${port}`, requests, tunnels, env };
}

export const redirect = (location) => ({ status: 302, headers: { location } });

export const RESEARCH_FILE = "~/.pi/agent/research.json";

/** Pi's options for a run in which the model calls `tool` with each of `inputs`, one after another. */
export const calling = (tool, inputs, more = {}) => ({
	script: inputs.map((args) => ({ tool, args })),
	args: ["--tools", `read,${tool}`],
	...more,
});
