import type { GloveChannel } from "../api/glove.js";
import { messageOf } from "../host/text.js";
import { NO_PARAMETERS, type ToolDefinition, textResult } from "./tool.js";

/** Every failure looks the same to the model. Only the person, through `tell`, learns its kind. */
export function walletTool(channel: GloveChannel, tell: (message: string) => void): ToolDefinition {
	return {
		name: "wallet_status",
		label: "Wallet status",
		description: "Says whether the host's wallet is connected, and on which chains. It cannot sign or change anything.",
		parameters: NO_PARAMETERS,
		annotations: { readOnlyHint: true, idempotentHint: true },
		async execute(_id, _params, signal) {
			const status = await channel.status({ signal }).catch((error: unknown) => {
				tell(`Glove gave no wallet status: ${messageOf(error)}.`);
				throw new Error("The wallet's status is unavailable.");
			});
			const summary = status.connected ? "The wallet is connected." : "The wallet is not connected.";
			return textResult(JSON.stringify({ ...status, summary }), status);
		},
	};
}
