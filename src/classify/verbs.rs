//! Commands that no row knows, judged by a verb that leaves no doubt.
//!
//! `rm`, `remove`, `reset`, `clear` and `--delete` are harmless too often, so those need a row.

use super::args::Args;
use super::effects::Effects;
use super::{Category, tasks};
use crate::shell::Stream;

const STRONG: &[&str] = &["delete", "destroy", "drop", "purge", "wipe", "nuke", "erase", "terminate", "truncate"];
/// Verbs after which an operand is only a name or a search, as in `migrate create drop_users`.
#[rustfmt::skip]
const NAMING: &[&str] = &[
    "help", "man", "doc", "docs", "explain", "search", "find", "grep", "list", "ls", "show", "get", "view", "describe", "info",
    "status", "log", "logs", "diff", "test", "lint", "add", "new", "create", "generate", "gen", "g", "make", "makemigrations",
    "revision", "init", "install", "build", "start", "stop", "restart", "checkout", "switch", "tag", "open", "format-patch",
];
/// Words after which a strong verb names a feature, and orders nothing.
#[rustfmt::skip]
const SOFTENING: &[&str] = &[
    "no", "not", "soft", "auto", "on", "pre", "post", "can", "drag", "undo", "cancel", "enable", "disable", "allow", "prevent",
    "fix", "feat", "feature", "check", "plan", "preview",
];
/// Options whose value is only a name or a search.
const NAMING_OPTIONS: &str = "-k -m -g --name --message --title --grep --filter --pattern --query --test --label --tag";
const REHEARSING: &str =
    "-h --help --dry-run --dryrun --dry_run --dry --noop --no-op --what-if --whatif --pretend --simulate --preview";
#[rustfmt::skip]
const DROPPED: &[&str] = &[
    "TABLE", "DATABASE", "SCHEMA", "KEYSPACE", "INDEX", "VIEW", "USER", "ROLE", "MEASUREMENT", "SERIES", "STREAM", "COLLECTION",
];
/// How many operands may be subcommands, and among how many these are looked for.
const MAX_SUBCOMMANDS: usize = 4;
const MAX_OPERANDS: usize = 24;

/// The strong verb that leads `name` or a part of it, as in `delete-keychain`, `DeleteUser` or `db:drop`.
pub fn leading(name: &str) -> Option<&'static str> {
    let leads = |part: &str, verb: &str| {
        part.split_at_checked(verb.len()).is_some_and(|(start, rest)| {
            let starts_a_word = rest.starts_with(char::is_uppercase) && start.ends_with(char::is_lowercase);
            start.eq_ignore_ascii_case(verb)
                && (matches!(rest, "" | "all" | "db") || rest.starts_with(['-', '_']) || starts_a_word)
        })
    };
    name.split(':').take(MAX_SUBCOMMANDS).find_map(|part| STRONG.iter().copied().find(|verb| leads(part, verb)))
}

/// The strong verb that ends a compound, as in `bulk-delete` or `batchDelete`.
pub fn ending(name: &str) -> Option<&'static str> {
    let words = if name.len() < 64 { tasks::split_name(name) } else { Vec::new() };
    let (last, others) = words.split_last()?;
    let is_order = !others.iter().any(|word| NAMING.contains(&&**word) || SOFTENING.contains(&&**word));
    STRONG.iter().copied().find(|verb| verb == last && is_order)
}

/// Whether any word of `name` is a strong verb, as in `volumeDelete`, and none says that it is about a cache.
pub fn is_in(name: &str) -> bool {
    let words = if name.len() < 128 { tasks::split_name(name) } else { Vec::new() };
    words.iter().any(|word| STRONG.contains(&word.as_str())) && !words.iter().any(|word| is_cache(word))
}

fn is_cache(word: &str) -> bool {
    matches!(word, "cache" | "caches")
}

/// Whether `text` starts with a statement of SQL or its kin that drops data.
pub fn drops_data(text: &str) -> bool {
    let mut words = text.split_whitespace();
    let (Some(verb), Some(object)) = (words.next(), words.next()) else { return false };
    let is = |word: &str, wanted: &str| word.eq_ignore_ascii_case(wanted);
    (is(verb, "DELETE") && is(object, "FROM"))
        || verb == "TRUNCATE"
        || ((is(verb, "DROP") || is(verb, "TRUNCATE")) && DROPPED.iter().any(|kind| is(object, kind)))
}

/// Marks the command if it is told to destroy something.
pub fn judge(args: &Args, effects: &mut Effects) {
    let input = if let Stream::Text(text) = &args.command.input { Some(&**text) } else { None };
    let values = args.options.iter().filter_map(|option| option.value.as_ref());
    // A project's own script may just as well check or format a statement.
    let is_script = args.command.words[0].text.rsplit('/').next().is_some_and(|name| name.contains('.'));
    let drops =
        !is_script && args.operands().chain(values).chain(input).take(MAX_OPERANDS).any(|word| drops_data(&word.text));
    let verb = subcommand(args);
    if (!drops && verb.is_none()) || args.is_switched_on(REHEARSING) {
        return;
    }
    let mut names = args.operands().take(MAX_OPERANDS).filter(|word| !word.text.contains(['/', '.', ' ']));
    match verb {
        _ if drops => effects.does(Category::Database, "is handed a statement that drops data"),
        _ if args.has("--cache --caches") || args.program.contains("cache") => {}
        _ if names.any(|name| names_a_cache(&name.text)) => {}
        Some(verb) => effects.does(Category::Destructive, format!("is told to {verb} something")),
        None => {}
    }
}

/// `cache`, `cache:purge` and `purge-cache` do, and `cache-prod` is the name of something else.
fn names_a_cache(name: &str) -> bool {
    let words = tasks::split_name(name);
    words.iter().any(|word| is_cache(word))
        && (tasks::names_only_output(&words) || (words.len() == 3 && leading(name).is_some() && is_cache(&words[2])))
}

fn subcommand(args: &Args) -> Option<&'static str> {
    let mut seen = 0;
    for (index, word) in args.operands().enumerate().take(MAX_OPERANDS) {
        let (text, option) = (word.text.as_str(), args.option_before(index));
        let is_name = || {
            text.contains(['/', '.', '=', ' ']) || option.is_some_and(|option| args.is_one_of(option, NAMING_OPTIONS))
        };
        if let Some(verb) = leading(text).or_else(|| ending(text)).filter(|_| !is_name()) {
            return Some(verb).filter(|_| args.text(index + 1) != "help");
        } else if option.is_none() && text.split(':').any(|part| NAMING.contains(&part)) {
            return None;
        }
        seen += usize::from(option.is_none());
        if seen == MAX_SUBCOMMANDS {
            break;
        }
    }
    None
}
