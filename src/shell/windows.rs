//! How Windows shells spell paths and switches, and the folders that their variables name.

use std::path::Path;

use super::{Origin, Start, Word};
use crate::files::{wildcard, windows};

/// The subcommands of `sc.exe`, whose name Windows PowerShell also gives to `Set-Content`.
pub const SERVICE_VERBS: &[&str] = &[
    "query",
    "queryex",
    "qc",
    "start",
    "stop",
    "pause",
    "continue",
    "create",
    "config",
    "delete",
    "description",
    "failure",
];

/// Whether `text` is a switch such as `/s`, `/s/q` or `/XD:name`, and not a path. Git Bash doubles the slash.
pub fn is_switch(text: &str) -> bool {
    let Some(rest) = text.strip_prefix("//").or(text.strip_prefix('/')) else { return false };
    let name = rest.split(':').next().unwrap_or(rest);
    let is_one = !name.contains(['/', '.', '*']) && (name.len() < 3 || !Path::new(text).is_dir());
    let is_drive = name.len() == 1 && name.starts_with(char::is_uppercase) && rest[1..].starts_with(":/");
    !name.is_empty() && !is_drive && (is_one || name.split('/').all(|letter| letter.len() == 1))
}

/// `word` as a path with forward slashes. A cmdlet expands `~` and wildcards itself, so quotes do not stop those.
pub fn path(word: &Word, has_wildcards: bool, start: Start) -> Word {
    let text = word.text.replace('\\', "/");
    if word.is_literal() {
        let text = rooted(&text, start, str::to_owned);
        return if has_wildcards { Word::glob(&text) } else { Word::literal(text) };
    }
    let convert = |pattern: &String| {
        let pattern = pattern.replace(r"\\", "/");
        rooted(&if has_wildcards { pattern.replace('\\', "") } else { pattern }, start, wildcard::escape)
    };
    // A command's output may be any number of paths.
    let origin = if word.origin == Origin::Output { Origin::Supplied } else { word.origin };
    Word::like(text, origin, word.patterns().iter().map(convert).collect())
}

/// A program's argument, as a path if it looks like one. A pattern or a line of code keeps its backslashes.
pub fn argument(word: &Word, is_bare: bool, start: Start) -> Word {
    let text = word.text.as_str();
    let is_anchored = drive(text).is_some()
        || [r".\", r"..\", r"~\", "~/", r"\\", "/", "$", "%"].iter().any(|it| text.starts_with(it));
    let is_plain = |c: char| c.is_alphanumeric() || r"._-\/:*?~$@%=()".contains(c) || (is_anchored && c == ' ');
    let is_path = text.chars().all(is_plain) && (is_anchored || !text.starts_with('\\')) && !is_switch(text);
    if is_path && !text.contains("://") { path(word, is_bare && !text.starts_with('-'), start) } else { word.clone() }
}

/// The letter of the drive that `path` starts from, and the rest.
fn drive(path: &str) -> Option<(char, &str)> {
    let letter = path.chars().next().filter(char::is_ascii_alphabetic)?;
    let rest = path[1..].strip_prefix(':').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))?;
    Some((letter.to_ascii_uppercase(), rest))
}

/// Expands `~`. Off Windows a drive becomes a folder of the root, and a Windows home or temp folder stands for ours.
fn rooted(path: &str, start: Start, spell: fn(&str) -> String) -> String {
    let under = |path: &'_ str, folder: &str| {
        let rest = path.get(folder.len()..).filter(|_| path[..folder.len()].eq_ignore_ascii_case(folder))?;
        (rest.is_empty() || rest.starts_with('/')).then(|| rest.to_owned())
    };
    let path = path.split_once("FileSystem::").map_or(path, |(_, path)| path);
    let path = path.strip_prefix("//?/").filter(|rest| drive(rest).is_some()).unwrap_or(path);
    if let Some(rest) = under(path, "~") {
        return spell(&slashed(start.home)) + &rest;
    }
    let Some((letter, rest)) = drive(path).filter(|_| !cfg!(windows)) else { return path.to_owned() };
    let in_home = under(rest, "/Users").filter(|rest| rest.len() > 1).map(|rest| {
        let user = rest[1..].find('/').map_or(rest.len(), |slash| slash + 1);
        rest[user..].to_owned()
    });
    let in_temp =
        in_home.as_deref().map_or_else(|| under(rest, "/Windows/Temp"), |it| under(it, "/AppData/Local/Temp"));
    match (in_temp, in_home) {
        (Some(rest), _) => spell(&temp(start)) + &rest,
        (None, Some(rest)) => spell(&slashed(start.home)) + &rest,
        (None, None) => format!("/{letter}:{}", if rest.is_empty() { "/" } else { rest }),
    }
}

/// `path` with forward slashes.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// The folder that `$env:TEMP` names.
pub fn temp(start: Start) -> String {
    start.tmpdir.map_or_else(|| if cfg!(windows) { slashed(&std::env::temp_dir()) } else { "/tmp".to_owned() }, slashed)
}

/// The path in a variable that Windows or PowerShell sets.
pub fn known_folder(variable: &str, start: Start) -> Option<String> {
    let home = slashed(start.home);
    Some(match variable {
        "TEMP" | "TMP" | "TMPDIR" => temp(start),
        "$home" | "HOME" => home,
        "$profile" => home + "/Documents/PowerShell/Microsoft.PowerShell_profile.ps1",
        "SYSTEMROOT" | "WINDIR" => "C:/Windows".to_owned(),
        "COMSPEC" => "C:/Windows/System32/cmd.exe".to_owned(),
        "PROGRAMFILES" => "C:/Program Files".to_owned(),
        "PROGRAMDATA" => "C:/ProgramData".to_owned(),
        "SYSTEMDRIVE" => "C:".to_owned(),
        _ => slashed(&windows::folder_in_variable(variable, start.home)?),
    })
}
