import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A socket's whole path may have 104 bytes on macOS. */
const MAX_FOLDER_BYTES = 70;

/** Where the session reaches the command. */
export interface Line {
	path: string;
	close(): void;
}

/** Takes one connection and then disappears, long before the model can run anything. */
export async function openLine(take: (socket: Socket) => void): Promise<Line> {
	const base = Buffer.byteLength(tmpdir()) > MAX_FOLDER_BYTES ? "/tmp" : tmpdir();
	const folder = process.platform === "win32" ? undefined : mkdtempSync(join(base, "belay-run-"));
	const path = folder ? join(folder, "socket") : `\\\\.\\pipe\\belay-run-${randomUUID()}`;
	const server = createServer((socket) => {
		close();
		take(socket);
	});
	const close = () => {
		server.close();
		if (folder) rmSync(folder, { recursive: true, force: true });
	};
	await once(server.listen(path), "listening");
	return { path, close };
}
