//! The wallet-status schema: one request, and the strict reading of its reply.

use std::marker::PhantomData;
use std::time::Duration;

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Failure;

/// The largest integer that JavaScript holds exactly.
const MAX_INTEGER: u64 = (1 << 53) - 1;
const MAX_CLOCK_GAP_MS: u64 = 60_000;
const ERROR_CODES: [&str; 3] = ["method_not_found", "status_unavailable", "status_stale"];

/// What varies in a valid status. Its version is 1, its one action is `status`, and it has no mutating action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    /// Whether a wallet is connected.
    pub connected: bool,
    /// When that was observed, in Unix milliseconds.
    pub fresh_at_ms: u64,
    /// The operator's name for the wallet server.
    pub wallet_server_alias: String,
    /// The chains that the wallet may use, ascending.
    pub allowed_chain_ids: Vec<u64>,
}

// Derived readers refuse a repeated key, which `serde_json::Value` would hide. They also bound the nesting.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope {
    jsonrpc: String,
    id: String,
    result: Option<Object<Answer>>,
    error: Option<Object<Refusal>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    schema_version: u8,
    connected: bool,
    fresh_at_ms: u64,
    wallet_server_alias: String,
    allowed_chain_ids: Vec<u64>,
    available_actions: [String; 1],
    #[serde(rename = "mutating_actions")]
    _mutating_actions: [(); 0],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Refusal {
    code: String,
    message: String,
}

/// A derived reader would also take an array of the members' values.
struct Object<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OnlyMaps<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for OnlyMaps<T> {
            type Value = T;

            fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_map(OnlyMaps(PhantomData)).map(Self)
    }
}

/// Whether `text` is 1 to 64 letters, digits, dots, underscores and hyphens.
pub(super) fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

fn id(number: u64) -> String {
    format!("status-{number}")
}

/// The payload of the request with this number.
pub fn request(number: u64, remaining: Duration) -> String {
    let (id, ms) = (id(number), remaining.as_millis().max(1));
    format!(
        r#"{{"jsonrpc":"2.0","id":"{id}","method":"wallet_status","schema_version":1,"deadline_remaining_ms":{ms}}}"#
    )
}

/// Reads the reply to the request with this number. `now_ms` is the local clock, in Unix milliseconds.
pub fn read_reply(payload: &[u8], number: u64, now_ms: u64) -> Result<Status, Failure> {
    let Object::<Envelope>(reply) = serde_json::from_slice(payload).map_err(|_| Failure::Protocol)?;
    if reply.jsonrpc != "2.0" || reply.id != id(number) {
        return Err(Failure::Protocol);
    }
    match (reply.result, reply.error) {
        (Some(Object(answer)), None) if answer.is_valid() => {
            let Answer { connected, fresh_at_ms, wallet_server_alias, allowed_chain_ids, .. } = answer;
            let is_recent = fresh_at_ms.abs_diff(now_ms) <= MAX_CLOCK_GAP_MS;
            let status = Status { connected, fresh_at_ms, wallet_server_alias, allowed_chain_ids };
            is_recent.then_some(status).ok_or(Failure::Unavailable)
        }
        (None, Some(Object(error))) if ERROR_CODES.contains(&error.code.as_str()) && !error.message.is_empty() => {
            Err(Failure::Unavailable)
        }
        _ => Err(Failure::Protocol),
    }
}

impl Answer {
    fn is_valid(&self) -> bool {
        let chains = &self.allowed_chain_ids;
        self.schema_version == 1
            && chains.iter().chain([&self.fresh_at_ms]).all(|integer| (1..=MAX_INTEGER).contains(integer))
            && (1..=16).contains(&chains.len())
            && chains.is_sorted_by(|one, next| one < next)
            && is_name(&self.wallet_server_alias)
            && !self.wallet_server_alias.starts_with(['-', '.'])
            && self.available_actions == ["status"]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: u64 = 1_790_000_000_000;
    const GOOD: &str = r#"{"jsonrpc":"2.0","id":"status-1","result":{"schema_version":1,"connected":true,"fresh_at_ms":1790000000000,"wallet_server_alias":"desk","allowed_chain_ids":[1,2],"available_actions":["status"],"mutating_actions":[]}}"#;
    const REFUSAL: &str = r#"{"jsonrpc":"2.0","id":"status-1","error":{"code":"status_stale","message":"old"}}"#;

    fn read_changed(text: &str, from: &str, to: &str) -> Result<Status, Failure> {
        assert!(text.contains(from), "{from}");
        read_reply(text.replacen(from, to, 1).as_bytes(), 1, NOW)
    }

    #[test]
    fn other_spellings_of_a_valid_reply_are_read() {
        let status = Status {
            connected: true,
            fresh_at_ms: NOW,
            wallet_server_alias: "desk".into(),
            allowed_chain_ids: vec![1, 2],
        };
        for (from, to) in [("{", " \n{ "), ("desk", r"\u0064esk"), (r#""result""#, r#""error":null,"result""#)] {
            assert_eq!(read_changed(GOOD, from, to).as_ref(), Ok(&status), "{to}");
        }
    }

    #[test]
    fn a_refusal_or_a_distant_time_fails_that_call_only() {
        assert_eq!(read_reply(REFUSAL.as_bytes(), 1, NOW), Err(Failure::Unavailable));
        for now in [NOW - 60_001, NOW + 60_001] {
            assert_eq!(read_reply(GOOD.as_bytes(), 1, now), Err(Failure::Unavailable));
        }
    }

    #[test]
    fn anything_outside_the_schema_breaks_the_protocol() {
        let (seventeen, long, deep) = (format!("{:?}", Vec::from_iter(1..=17)), "d".repeat(65), "[".repeat(10_000));
        let statuses = [
            ("{", "\u{feff}{"),
            ("}}", "}}{}"),
            ("}}", "}"),
            ("2.0", "1.0"),
            (r#""status-1""#, "1"),
            (r#""id""#, r#""extra":1,"id""#),
            (r#""id""#, r#""\u0069d":"status-1","id""#),
            (r#""id""#, r#""error":null,"error":null,"id""#),
            (r#""id""#, r#""error":{"code":"status_stale","message":"old"},"id""#),
            (r#""connected""#, r#""address":"0x1","connected""#),
            (r#""connected":true,"#, ""),
            (r#""connected""#, r#""c\u006fnnected":true,"connected""#),
            ("true", "1"),
            (":1,", ":2,"),
            (":1,", ":1.0,"),
            ("1790000000000", "0"),
            ("1790000000000", "179e10"),
            ("desk", ""),
            ("desk", "-desk"),
            ("desk", "a/b"),
            ("desk", &long),
            ("[1,2]", "[]"),
            ("[1,2]", "[0]"),
            ("[1,2]", "[2,1]"),
            ("[1,2]", "[1,1]"),
            ("[1,2]", "[-1]"),
            ("[1,2]", "[9007199254740992]"),
            ("[1,2]", &seventeen),
            ("[1,2]", &deep),
            (r#"["status"]"#, "[]"),
            (r#"["status"]"#, r#"["sign"]"#),
            (r#"["status"]"#, r#"["status","sign"]"#),
            (":[]", r#":["sign"]"#),
            (":[]", ":[null]"),
            (r#","mutating_actions":[]"#, ""),
        ];
        let error = r#"{"code":"status_stale","message":"old"}"#;
        let refusals = [
            ("status_stale", "other"),
            (r#""status_stale""#, "-32601"),
            ("old", ""),
            ("old", r"\ud800"),
            (r#""code""#, r#""data":1,"code""#),
            (error, "null"),
            (error, r#"["status_stale","old"]"#),
            (REFUSAL, r#"["2.0","status-1",null,{"code":"status_stale","message":"old"}]"#),
        ];
        for (text, changes) in [(GOOD, &statuses[..]), (REFUSAL, &refusals[..])] {
            for (from, to) in changes {
                assert_eq!(read_changed(text, from, to), Err(Failure::Protocol), "{from} to {to}");
            }
        }
        let not_utf8: Vec<u8> =
            REFUSAL.replace("old", "~").bytes().map(|byte| if byte == b'~' { 0xff } else { byte }).collect();
        assert_eq!(read_reply(&not_utf8, 1, NOW), Err(Failure::Protocol));
    }
}
