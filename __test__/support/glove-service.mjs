// The stand-in service as a user of its own: node glove-service.mjs UID PATH. It prints a line for each event.
import { createServer } from "node:net";
import { frame, reply, serve } from "./glove.mjs";

const [uid, path] = process.argv.slice(2);
process.setgid(Number(uid));
process.setuid(Number(uid));
createServer((socket) => {
	serve(socket, [
		(id) => {
			console.log(id);
			return frame(reply(id).padEnd(65536));
		},
	]);
}).listen(path, () => console.log("listening"));
process.stdin.resume().on("end", () => process.exit());
