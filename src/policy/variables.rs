//! `$HOME` and its kin in a policy's paths, as bash, PowerShell and cmd spell them.

use std::env;
use std::path::{Path, PathBuf};

use crate::files::real_path;

/// The variables that name a folder, each with its usual place in the home. No other is read, since a path is shown
/// to the model and a variable may hold a key.
const FOLDERS: &[(&str, Option<&str>)] = &[
    ("XDG_CONFIG_HOME", Some(".config")),
    ("XDG_CACHE_HOME", Some(".cache")),
    ("XDG_DATA_HOME", Some(".local/share")),
    ("XDG_STATE_HOME", Some(".local/state")),
    ("XDG_RUNTIME_DIR", None),
    ("APPDATA", Some("AppData/Roaming")),
    ("LOCALAPPDATA", Some("AppData/Local")),
    ("TMPDIR", None),
    ("TEMP", None),
    ("TMP", None),
];

/// Whether wildcards count in a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Glob,
    Plain,
}

/// `typed` with its leading variable replaced, and the first of its parts that looks like a variable and is left.
pub fn expand(typed: &str, kind: Kind, home: &Path) -> (String, Option<String>) {
    let typed = typed.trim();
    let excepted = typed.strip_prefix('!').filter(|_| kind == Kind::Glob);
    let (negation, path) = excepted.map_or(("", typed), |path| ("!", path.trim_start()));
    let (first, rest) = path.split_at(path.find(['/', '\\']).unwrap_or(path.len()));
    // After a backslash that can only be a separator, the others are too.
    let slashed = if rest.starts_with('\\') { rest.replace('\\', "/") } else { rest.to_owned() };
    let (start, rest) = match folder_named(first, home) {
        Some(folder) if kind == Kind::Plain => (folder.to_string_lossy().into_owned(), &*slashed),
        Some(folder) if folder == home => ("~".to_owned(), &*slashed),
        Some(folder) => (globset::escape(&folder.to_string_lossy()), &*slashed),
        None => (String::new(), path),
    };
    // `$id` is a name that web frameworks give to files, and no variable.
    let is_variable = |part: &&str| name_in(part).is_some_and(|name| !name.contains(char::is_lowercase));
    let is_anothers_home = first.strip_prefix('~').is_some_and(is_name) && first != path;
    let left = rest.split(['/', '\\']).find(is_variable).or(is_anothers_home.then_some(first));
    (format!("{negation}{start}{rest}"), left.map(str::to_owned))
}

fn folder_named(part: &str, home: &Path) -> Option<PathBuf> {
    let name = if part == "~" { "HOME".to_owned() } else { name_in(part)?.to_uppercase() };
    if matches!(&*name, "HOME" | "USERPROFILE") {
        return Some(home.to_owned());
    }
    let (_, usual) = FOLDERS.iter().find(|(known, _)| *known == name)?;
    let set = env::var_os(name).map(PathBuf::from).filter(|folder| folder.is_absolute());
    set.or_else(|| usual.map(|usual| home.join(usual))).map(|folder| real_path(&folder))
}

fn name_in(part: &str) -> Option<&str> {
    let between = |open: &str, close: char| part.strip_prefix(open)?.strip_suffix(close);
    let name = between("%", '%').or_else(|| between("${", '}')).or_else(|| part.strip_prefix('$'))?;
    let name = name.split_once(':').filter(|(drive, _)| drive.eq_ignore_ascii_case("env")).map_or(name, |it| it.1);
    Some(name).filter(|name| is_name(name))
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}
