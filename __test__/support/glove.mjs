// A stand-in for Glove's wallet-status service, on real sockets.

export const INHERITED = {
	GLOVE_LOCAL_SERVICE_FDS_V1: '{"sage-observe":3}',
	GLOVE_GUEST_CHANNEL_SERVICE_ALIAS: "sage-observe",
};

/** A valid status, but for its time. */
export const STATUS = {
	schema_version: 1,
	connected: true,
	wallet_server_alias: "desk-wallet",
	allowed_chain_ids: [8453, 84532],
	available_actions: ["status"],
	mutating_actions: [],
};

export function frame(payload, length = Buffer.byteLength(payload)) {
	const header = Buffer.alloc(4);
	header.writeUInt32BE(length);
	return Buffer.concat([header, Buffer.from(payload)]);
}

/** The text of a valid reply, with `changes` to its result. */
export const reply = (id, changes) =>
	JSON.stringify({ jsonrpc: "2.0", id, result: { ...STATUS, fresh_at_ms: Date.now(), ...changes } });

/** Calls `onPayload` with the text of each frame that arrives. */
export function readFrames(socket, onPayload) {
	let bytes = Buffer.alloc(0);
	socket.on("data", (piece) => {
		bytes = bytes.length === 0 ? piece : Buffer.concat([bytes, piece]);
		while (bytes.length >= 4 && bytes.length >= 4 + bytes.readUInt32BE()) {
			const end = 4 + bytes.readUInt32BE();
			const payload = bytes.toString("utf8", 4, end);
			bytes = bytes.subarray(end);
			onPayload(payload);
		}
	});
}

/** Answers each request with the next of `answers`, which gives bytes or writes them itself, and then validly. */
export function serve(socket, answers = []) {
	const requests = [];
	socket.on("error", () => {});
	readFrames(socket, (payload) => {
		const request = JSON.parse(payload);
		const answer = answers[requests.push(request) - 1] ?? ((id) => frame(reply(id)));
		const bytes = answer(request.id, socket);
		if (Buffer.isBuffer(bytes)) socket.write(bytes);
	});
	return requests;
}
