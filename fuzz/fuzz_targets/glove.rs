//! However bytes are split, they give the same frame; and a reply is accepted only if a second reader agrees with it.
#![no_main]

use belay::glove::frame::{self, Decoder, MAX_INHERITED_BYTES};
use belay::glove::message::read_reply;
use serde_json::{Value, json};

const NOW_MS: u64 = 1_790_000_000_000;

fn decode(bytes: &[u8], piece: usize) -> Option<Vec<u8>> {
    let mut decoder = Decoder::new(MAX_INHERITED_BYTES);
    bytes.chunks(piece).try_for_each(|piece| decoder.push(piece)).ok()?;
    decoder.payload().map(<[u8]>::to_vec)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let piece = 1 + bytes.len() % 7;
    let whole = decode(bytes, usize::MAX);
    assert_eq!(whole, decode(bytes, piece));
    assert!(whole.is_none_or(|payload| frame::encode(&payload) == bytes));
    let fits = (1..=MAX_INHERITED_BYTES).contains(&bytes.len());
    assert_eq!(decode(&frame::encode(bytes), piece).as_deref(), fits.then_some(bytes));

    if let Ok(status) = read_reply(bytes, 1, NOW_MS) {
        let mut loose: Value = serde_json::from_slice(bytes).unwrap();
        // No valid string holds a colon, so a repeated key would show as one colon too many.
        let members = loose.as_object().unwrap().len() + 7;
        assert_eq!(bytes.iter().filter(|byte| **byte == b':').count(), members);
        assert!(loose.as_object_mut().unwrap().remove("error").is_none_or(|error| error.is_null()));
        let result = json!({
            "schema_version": 1,
            "connected": status.connected,
            "fresh_at_ms": status.fresh_at_ms,
            "wallet_server_alias": status.wallet_server_alias,
            "allowed_chain_ids": status.allowed_chain_ids,
            "available_actions": ["status"],
            "mutating_actions": [],
        });
        assert_eq!(loose, json!({ "jsonrpc": "2.0", "id": "status-1", "result": result }));
    }
});
