//! Requests that delete something on another host, whichever client makes them.

use std::net::Ipv4Addr;

use super::effects::Effects;
use super::{Category, verbs};

/// How much of a body is searched.
const MAX_BODY_BYTES: usize = 1 << 16;

/// What can be seen of one request.
pub struct Request<'a> {
    /// The method that is given or implied.
    pub method: &'a str,
    pub urls: &'a [&'a str],
    /// Its bodies, fields and headers.
    pub texts: &'a [&'a str],
}

/// Whether `address`, a URL or a host with or without a port, names this machine.
pub fn is_loopback(address: &str) -> bool {
    let rest = address.split_once("://").filter(|(scheme, _)| !scheme.contains('/')).map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#', '\\']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default().to_ascii_lowercase();
    let name = host.split(':').next().unwrap_or_default();
    host.starts_with("[::1]")
        || name == "localhost"
        || name.ends_with(".localhost")
        || name.parse().is_ok_and(|address: Ipv4Addr| address.is_loopback() || address.is_unspecified())
}

impl Request<'_> {
    /// Marks the command if the request deletes. Its caller has seen to it that it leaves this machine.
    pub fn judge(&self, effects: &mut Effects) {
        let is = |method: &str| self.method.eq_ignore_ascii_case(method);
        let why = if is("DELETE") || self.texts.iter().any(|text| overrides_method(text)) {
            "sends a DELETE request to another host"
        } else if self.texts.iter().any(|text| body_deletes(text)) {
            "sends another host a request to delete something"
        } else if !["GET", "HEAD", "OPTIONS"].into_iter().any(is) && self.urls.iter().any(|url| path_deletes(url)) {
            "calls an address on another host that deletes something"
        } else {
            return;
        };
        effects.is(Category::Network);
        effects.does(Category::Destructive, why);
    }
}

fn overrides_method(text: &str) -> bool {
    let text = if text.len() < 64 { text.to_ascii_lowercase().replace(' ', "") } else { String::new() };
    text.ends_with("method-override:delete") || text.ends_with("http-method:delete") || text.contains("_method=delete")
}

/// `/orders/_delete_by_query`, `/chat.delete`, `/users:batchDelete`, `/7/remove` or `?action=purge`.
pub fn path_deletes(url: &str) -> bool {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let path = path.split_once("://").map_or(path, |(_, rest)| rest.split_once('/').map_or("", |(_, path)| path));
    let mut parts = path.trim_end_matches('/').rsplit('/');
    let last = parts.next().unwrap_or_default();
    // `/users/delete/7`
    let before = parts.next().filter(|part| !part.contains(['-', '_'])).unwrap_or_default();
    let deletes = |part: &str| verbs::is_in(part) || matches!(part, "remove" | "flushall" | "flushdb");
    ((deletes(last) || deletes(before)) && !path.contains("cache/")) || query.split('&').any(field_deletes)
}

fn field_deletes(field: &str) -> bool {
    field.split_once('=').is_some_and(|(name, value)| {
        let is_action = ["action", "op", "cmd", "command", "_method"].iter().any(|it| name.eq_ignore_ascii_case(it));
        (is_action && verbs::is_in(value))
            || (matches!(name, "q" | "query") && verbs::drops_data(&value.replace('+', " ")))
    })
}

/// A GraphQL mutation that deletes, a statement that drops data, or a search server's `delete` command.
pub fn body_deletes(body: &str) -> bool {
    let body = &body[..body.floor_char_boundary(MAX_BODY_BYTES)];
    let start: String = body.chars().filter(|character| !character.is_whitespace()).take(12).collect();
    mutations(body).any(verbs::is_in)
        || verbs::drops_data(body)
        || body.split('&').any(field_deletes)
        || ["<delete>", r#"{"delete":{"#].iter().any(|command| start.starts_with(command))
}

/// The names that are called after the word `mutation`.
pub fn mutations(body: &str) -> impl Iterator<Item = &str> {
    let rest = body.split_once("mutation").map_or("", |(_, rest)| rest);
    let fields = rest.split_once('{').map_or("", |(_, fields)| fields);
    // What stands in parentheses is arguments, which may hold any prose.
    let mut depth = 0_usize;
    fields.split_inclusive(['(', ')', '{']).filter_map(move |piece| {
        let is_field = depth == 0 && !piece.ends_with(')');
        depth = (depth + usize::from(piece.ends_with('('))).saturating_sub(usize::from(piece.ends_with(')')));
        let before = piece.strip_suffix(['(', '{']).filter(|_| is_field)?.trim_end();
        let name = before.rsplit(|it: char| !it.is_alphanumeric() && it != '_').next()?;
        // In JSON, a line break before the name is `\n`.
        Some(if before[..before.len() - name.len()].ends_with('\\') { name.get(1..)? } else { name })
    })
}
