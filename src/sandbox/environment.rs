//! What a confined command's environment loses and gains.

use std::path::Path;

use serde_json::Value;

use crate::files::{read_text, wildcard};
use crate::process::protocol::Confinement;

/// A variable is a secret if a word of its name ends in one of these, as in `PGPASSWORD`.
const SECRET_ENDINGS: &[&str] = &["KEY", "KEYS", "TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE"];
/// Or is one of these.
const SECRET_WORDS: &[&str] = &["AUTH", "AUTHORIZATION", "CREDENTIAL", "CREDENTIALS", "PAT", "PASS", "COOKIE", "JWT"];
/// These carry headers with keys, unlock a password manager, or only work as a set with one that is withheld.
const SECRET_NAMES: &[&str] =
    &["*_HEADERS", "OP_SESSION_*", "BW_SESSION", "MYSQL_PWD", "GIT_CONFIG_COUNT", "GIT_CONFIG_VALUE_*"];
const ADDRESS_WORDS: &[&str] = &["INDEX", "MIRROR", "PROXY", "REGISTRY"];
const MAX_CONFIG_BYTES: u64 = 4 * 1024 * 1024;

/// Where tools are told to write, below the private temp folder.
const REDIRECTIONS: &[(&str, &str)] = &[
    ("TMPDIR", ""),
    ("TMP", ""),
    ("TEMP", ""),
    ("GOTMPDIR", ""),
    ("XDG_RUNTIME_DIR", ""),
    ("XDG_STATE_HOME", "/state"),
    ("npm_config_cache", "/npm"),
    ("npm_config_logs_dir", "/npm/logs"),
    ("NODE_COMPILE_CACHE", "/node"),
    ("SPAWN_WRAP_SHIM_ROOT", ""),
    ("BABEL_CACHE_PATH", "/babel.json"),
    ("COVERAGE_FILE", "/coverage"),
    ("MYPY_CACHE_DIR", "/mypy"),
    ("RUFF_CACHE_DIR", "/ruff"),
    ("BLACK_CACHE_DIR", "/black"),
    ("PYLINTHOME", "/pylint"),
    ("HYPOTHESIS_STORAGE_DIRECTORY", "/hypothesis"),
    ("MPLCONFIGDIR", "/matplotlib"),
    ("NUMBA_CACHE_DIR", "/numba"),
    ("PIP_CACHE_DIR", "/pip"),
    ("UV_CACHE_DIR", "/uv"),
    ("GOCACHE", "/go"),
    ("GOLANGCI_LINT_CACHE", "/golangci"),
    ("CCACHE_DIR", "/ccache"),
    ("SCCACHE_DIR", "/sccache"),
    ("COMPOSER_CACHE_DIR", "/composer"),
];
/// What keeps tools from trying what would be refused.
const SWITCHES: &[(&str, &str)] = &[
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("npm_config_update_notifier", "false"),
    ("CARGO_NET_OFFLINE", "true"),
    ("UV_NO_SYNC", "1"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

/// The names in `env` that are removed, unless one of the patterns `passed` names them.
pub fn withheld(env: &[(String, String)], passed: &[String], agent_dir: &Path) -> Vec<String> {
    let providers = provider_keys(agent_dir);
    let is_secret =
        |name: &String, value: &str| has_secret_name(name) || has_password(value) || providers.contains(name);
    let secret = env.iter().filter(|(name, value)| is_secret(name, value) && !is_passed(name, passed));
    secret.map(|(name, _)| name.clone()).collect()
}

/// The variables to set. One that is passed keeps its own value.
pub fn redirections(env: &[(String, String)], passed: &[String]) -> Vec<(String, String)> {
    let temp = Confinement::TEMP;
    let value_of = |wanted| env.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str());
    let pytest = format!("{} -o 'cache_dir={temp}/pytest'", value_of("PYTEST_ADDOPTS").unwrap_or_default());
    let mut set: Vec<_> = REDIRECTIONS.iter().map(|(name, below)| (*name, format!("{temp}{below}"))).collect();
    set.extend(SWITCHES.iter().map(|(name, value)| (*name, (*value).to_owned())));
    set.push(("PYTEST_ADDOPTS", pytest));
    // A shared target folder is a shared cache.
    set.extend(value_of("CARGO_TARGET_DIR").map(|_| ("CARGO_TARGET_DIR", format!("{temp}/cargo"))));
    set.into_iter().filter(|(name, _)| !is_passed(name, passed)).map(|(name, value)| (name.to_owned(), value)).collect()
}

/// The `withheld` variables that are a mirror's or a proxy's address, without the login. With no address at all, a
/// package manager would turn to the public registry.
pub fn addresses(env: &[(String, String)], withheld: &[String]) -> Vec<(String, String)> {
    let is_address = |(name, value): &&(String, String)| {
        let is_named = ADDRESS_WORDS.iter().any(|word| name.to_ascii_uppercase().contains(word));
        withheld.contains(name)
            && is_named
            && !has_secret_name(name)
            && value.starts_with("http")
            && has_password(value)
    };
    env.iter().filter(is_address).map(|(name, value)| (name.clone(), without_logins(value))).collect()
}

/// `text` with the user and the password cut from each URL.
pub fn without_logins(text: &str) -> String {
    let mut parts = text.split("://");
    let start = parts.next().unwrap_or_default();
    let rest = parts.map(|part| {
        let authority = part.split(['/', ' ', '\n']).next().unwrap_or_default();
        &part[authority.rfind('@').map_or(0, |at| at + 1)..]
    });
    [start].into_iter().chain(rest).collect::<Vec<_>>().join("://")
}

fn is_passed(name: &str, passed: &[String]) -> bool {
    passed.iter().any(|pattern| wildcard::matches(pattern, name))
}

pub fn has_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_secret = |word: &str| SECRET_WORDS.contains(&word) || SECRET_ENDINGS.iter().any(|end| word.ends_with(end));
    name.split(|it: char| !it.is_ascii_alphabetic()).any(is_secret)
        || SECRET_NAMES.iter().any(|pattern| wildcard::matches(pattern, &name))
}

/// Whether `value` holds a URL with a password in it. On the web, a token often stands in the user's place.
pub fn has_password(value: &str) -> bool {
    value.match_indices("://").any(|(at, _)| {
        let authority = value[at + 3..].split(['/', ' ']).next().unwrap_or_default();
        let is_web = ["http", "https"].iter().any(|scheme| value[..at].ends_with(scheme));
        authority.rsplit_once('@').is_some_and(|(user, _)| is_web || user.contains(':'))
    })
}

/// The variables that the user's own providers take their keys from, which can have any name.
fn provider_keys(agent_dir: &Path) -> Vec<String> {
    let mut pending = Vec::from(["models.json", "auth.json"].map(|name| {
        let text = read_text(&agent_dir.join(name), MAX_CONFIG_BYTES).ok().flatten().unwrap_or_default();
        jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap_or(Value::Null)
    }));
    let mut names = Vec::new();
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => {
                for (member, value) in members {
                    // `apiKey`, `key`, or a header such as `Authorization`. One that starts with `!` is a command.
                    match value.as_str() {
                        Some(key) if has_secret_name(&member) && !key.starts_with('!') => {
                            names.extend(variables_in(key));
                        }
                        _ => pending.push(value),
                    }
                }
            }
            _ => {}
        }
    }
    names
}

/// Each `$NAME` and `${NAME}` in `key`, and the key itself, which earlier versions of Pi took for a name.
fn variables_in(key: &str) -> impl Iterator<Item = String> {
    let is_end = |it: char| !it.is_ascii_alphanumeric() && it != '_';
    let named = key.split('$').skip(1).filter_map(move |rest| rest.trim_start_matches('{').split(is_end).next());
    named.chain([key]).map(str::to_owned)
}
