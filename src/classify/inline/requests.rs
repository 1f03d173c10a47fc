//! What an inline program deletes on another host, over HTTP or through a service's own library.

use super::lexer::Token;
use crate::classify::effects::Effects;
use crate::classify::http::{self, Request};
use crate::classify::{Category, leak, verbs};
use crate::shell::Word;

#[rustfmt::skip]
const CLIENTS: &[&str] = &[
    "fetch", "axios", "got", "ky", "superagent", "requests", "httpx", "aiohttp", "urllib", "urllib3", "http", "https", "HTTP", "Faraday",
    "HTTParty", "RestClient", "LWP", "curl_init", "curl_setopt", "stream_context_create",
];
/// Libraries whose every call goes to a live service, and those for a database.
const SERVICES: &[&str] =
    &["boto3", "aws-sdk", "google.cloud", "@google-cloud", "azure.", "@azure/", "stripe", "firebase", "kubernetes"];
const DATABASES: &[&str] = &["pymongo", "mongodb", "mongoose", "redis", "@prisma/client", "elasticsearch", "supabase"];

pub fn flag(source: &str, tokens: &[Token], effects: &mut Effects) {
    let texts = tokens.iter().filter_map(|token| if let Token::Text(text) = token { Some(&*text.text) } else { None });
    let texts: Vec<&str> = texts.collect();
    let is_url = |text: &&&str| text.starts_with("http://") || text.starts_with("https://");
    let is_here = |text: &str| !text.contains('@') && http::is_loopback(text);
    let urls: Vec<&str> = texts.iter().filter(is_url).copied().filter(|url| !is_here(url)).collect();
    // An address that is computed may be any host's, unless the program names this machine.
    let leaves = !urls.is_empty() || !texts.iter().any(|text| is_here(text));
    let has_client = tokens.iter().any(|token| matches!(token, Token::Name(name) if CLIENTS.contains(name)))
        || texts.iter().any(|module| CLIENTS.contains(&module.trim_start_matches("node:")));
    if has_client && leaves {
        let is_method = |wanted: &str| (0..tokens.len()).any(|at| names_method(tokens, at, wanted));
        let method = ["DELETE", "POST", "PUT", "PATCH"].into_iter().find(|method| is_method(method)).unwrap_or("GET");
        let paths: Vec<&str> = texts.iter().copied().filter(|text| text.contains('/') && !text.contains(' ')).collect();
        Request { method, urls: &paths, texts: &texts }.judge(effects);
        uploaded(tokens).for_each(|file| leak::sends_file(effects.command, file, effects));
    }
    let is_imported = |library: &&str| {
        texts.iter().any(|text| text.starts_with(*library))
            || ["import ", "from ", ", "].iter().any(|start| source.contains(&format!("{start}{library}")))
    };
    let calls = || {
        tokens.windows(3).filter_map(|window| match window {
            [Token::Mark('.') | Token::Name("new"), Token::Name(name), Token::Mark('(')] => Some(*name),
            _ => None,
        })
    };
    let drops = |name: &&str| {
        verbs::leading(name).is_some() || ["flushall", "flushdb"].iter().any(|it| name.eq_ignore_ascii_case(it))
    };
    match calls().find(drops) {
        Some(call) if leaves && SERVICES.iter().any(is_imported) => {
            effects.does(Category::Destructive, format!("calls {call} on a live service"));
        }
        Some(call) if DATABASES.iter().any(is_imported) => {
            effects.does(Category::Database, format!("calls {call} on a database"))
        }
        _ => {}
    }
}

/// The files that are opened in the place of a request's body, as in `data=open("a")`.
fn uploaded<'t>(tokens: &'t [Token]) -> impl Iterator<Item = &'t Word> {
    let is_body = |token: &Token| matches!(token, Token::Name("data" | "body" | "files" | "content"));
    tokens.windows(3).enumerate().filter_map(move |(at, window)| match window {
        [Token::Name("open" | "readFileSync" | "createReadStream" | "read"), Token::Mark('('), Token::Text(file)] => {
            let before = &tokens[at.saturating_sub(10)..at];
            let is_argument = |it: &[Token]| matches!(it[0], Token::Mark(',' | '{')) && is_body(&it[1]);
            before.windows(2).any(is_argument).then_some(file)
        }
        _ => None,
    })
}

/// `method: "DELETE"`, `request("DELETE", ...)`, `requests.delete(...)` or `Net::HTTP::Delete`.
fn names_method(tokens: &[Token], at: usize, method: &str) -> bool {
    match (&tokens[..at], &tokens[at]) {
        ([.., Token::Mark('=' | '!'), Token::Mark('=')], _) => false,
        ([.., Token::Name("method") | Token::Text(_), Token::Mark(':' | '=')], Token::Text(text)) => {
            text.text.eq_ignore_ascii_case(method)
        }
        (_, Token::Text(text)) => text.text == method,
        // A map and a set have a `delete` too, which takes no address.
        ([.., owner, Token::Mark('.' | ':' | '>')], Token::Name(name)) if name.eq_ignore_ascii_case(method) => {
            let is_address = |token: &Token| match token {
                Token::Text(text) => text.text.contains('/'),
                Token::Name(name) => ["url", "uri", "base"].iter().any(|it| name.to_ascii_lowercase().contains(it)),
                _ => false,
            };
            matches!(owner, Token::Name(owner) if CLIENTS.contains(owner))
                || *owner == Token::Mark(':')
                || tokens[at + 1..].iter().take(4).any(is_address)
        }
        _ => false,
    }
}
