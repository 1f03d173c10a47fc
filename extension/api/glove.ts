import { type GloveChannel as NativeChannel, type GloveSettings as NativeSettings, openGlove } from "#native";
import { type Known, warnOfUnknown } from "./options.js";

const MAX_TIMEOUT_MS = 5000;

/** The values of Glove's five variables. Exactly one complete mode must be given. */
export interface GloveSettings {
	/** `GLOVE_LOCAL_SERVICE_FDS_V1`. */
	gloveLocalServiceFdsV1?: string | undefined;
	/** `GLOVE_GUEST_CHANNEL_SERVICE_ALIAS`. */
	gloveGuestChannelServiceAlias?: string | undefined;
	/** `GLOVE_GUEST_CHANNEL_ENDPOINT`. */
	gloveGuestChannelEndpoint?: string | undefined;
	/** `GLOVE_GUEST_CHANNEL_ROOT`. */
	gloveGuestChannelRoot?: string | undefined;
	/** `GLOVE_GUEST_CHANNEL_OWNER_UID`. */
	gloveGuestChannelOwnerUid?: number | string | undefined;
}

export const GLOVE_SETTINGS: Known<GloveSettings> = {
	gloveLocalServiceFdsV1: true,
	gloveGuestChannelServiceAlias: true,
	gloveGuestChannelEndpoint: true,
	gloveGuestChannelRoot: true,
	gloveGuestChannelOwnerUid: true,
};

/** A validated status, under the names that it has on the wire. */
export interface WalletStatus {
	schema_version: 1;
	connected: boolean;
	fresh_at_ms: number;
	wallet_server_alias: string;
	allowed_chain_ids: number[];
	available_actions: ["status"];
	mutating_actions: [];
}

export interface GloveChannel {
	/** Asks once. It rejects with an error whose `code` names the failure. `timeoutMs` is 1 to 5000, the default. */
	status(options?: { signal?: AbortSignal | undefined; timeoutMs?: number }): Promise<WalletStatus>;
}

/**
 * The channel that `settings` declare, by default those of the environment, or `undefined` if there are none.
 * It writes nothing. Mixed, partial or invalid settings throw an error that names the variables.
 */
export function openGloveChannel(settings: GloveSettings = fromEnvironment()): GloveChannel | undefined {
	warnOfUnknown("openGloveChannel", settings, GLOVE_SETTINGS);
	return channelOf(settings);
}

/** The same, for options that hold more than Glove's. */
export function channelOf(settings: GloveSettings): GloveChannel | undefined {
	const channel = openGlove(toNative(settings));
	return channel ? wrap(channel) : undefined;
}

function fromEnvironment({ env } = process): GloveSettings {
	return {
		gloveLocalServiceFdsV1: env.GLOVE_LOCAL_SERVICE_FDS_V1,
		gloveGuestChannelServiceAlias: env.GLOVE_GUEST_CHANNEL_SERVICE_ALIAS,
		gloveGuestChannelEndpoint: env.GLOVE_GUEST_CHANNEL_ENDPOINT,
		gloveGuestChannelRoot: env.GLOVE_GUEST_CHANNEL_ROOT,
		gloveGuestChannelOwnerUid: env.GLOVE_GUEST_CHANNEL_OWNER_UID,
	};
}

function toNative(settings: GloveSettings): NativeSettings {
	return {
		fds: settings.gloveLocalServiceFdsV1,
		alias: settings.gloveGuestChannelServiceAlias,
		endpoint: settings.gloveGuestChannelEndpoint,
		root: settings.gloveGuestChannelRoot,
		ownerUid: settings.gloveGuestChannelOwnerUid?.toString(),
	};
}

function wrap(channel: NativeChannel): GloveChannel {
	let calls = 0;
	return {
		async status(options = {}) {
			warnOfUnknown("status", options, { signal: true, timeoutMs: true });
			const { signal, timeoutMs = MAX_TIMEOUT_MS } = options;
			if (!(Number.isInteger(timeoutMs) && timeoutMs >= 1 && timeoutMs <= MAX_TIMEOUT_MS)) {
				throw new RangeError(`timeoutMs must be a whole number from 1 to ${MAX_TIMEOUT_MS}.`);
			}
			// A request that never began has nothing to cancel, and leaves the channel as it is.
			signal?.throwIfAborted();
			const call = calls++;
			let outcome = channel.status(call, timeoutMs);
			if (outcome instanceof Promise) {
				const cancel = () => channel.cancel(call);
				signal?.addEventListener("abort", cancel);
				outcome = await outcome;
				signal?.removeEventListener("abort", cancel);
			}
			if ("code" in outcome) throw Object.assign(new Error(outcome.message), { code: outcome.code });
			return {
				schema_version: 1,
				connected: outcome.connected,
				fresh_at_ms: outcome.freshAtMs,
				wallet_server_alias: outcome.walletServerAlias,
				allowed_chain_ids: outcome.allowedChainIds,
				available_actions: ["status"],
				mutating_actions: [],
			};
		},
	};
}
