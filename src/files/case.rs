//! File systems on which `.ENV` opens `.env`.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::System;

/// What every spelling of `text` has in common. macOS also takes `ſ` for `s`, and both forms of `é` for one.
pub fn fold(text: &str) -> Cow<'_, str> {
    if !text.is_ascii() {
        text.nfd().flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
    } else if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        text.to_ascii_lowercase().into()
    } else {
        text.into()
    }
}

/// Whether two names are the same but for their case.
pub fn are_alike(one: &OsStr, other: &OsStr) -> bool {
    one == other || fold(&one.to_string_lossy()) == fold(&other.to_string_lossy())
}

/// Whether names in `folder` are matched in any case. Linux is asked, for a Windows drive under WSL or a Mac's folder
/// in a container.
pub fn is_ignored_in(folder: &Path) -> bool {
    let answer = |folder: &Path| {
        let other = names_in(folder).find_map(|name| swapped(&name))?;
        Some(folder.join(&other).symlink_metadata().is_ok() && !names_in(folder).any(|name| name == other))
    };
    System::THIS.ignores_case() || folder.ancestors().find_map(answer).unwrap_or(false)
}

/// The existing `path` with each name after `known` in the case in which it is stored.
pub(super) fn as_stored(path: PathBuf, known: &Path) -> PathBuf {
    let Ok(rest) = path.strip_prefix(known) else { return path };
    let below = path.ancestors().take(rest.components().count());
    let mut others = below.filter_map(|part| Some(part.with_file_name(swapped(part.file_name()?)?)));
    if others.next().is_none_or(|other| other.symlink_metadata().is_err()) {
        return path;
    }
    rest.iter().fold(known.to_owned(), |folder, name| {
        let stored = names_in(&folder).filter(|stored| are_alike(stored, name)).max_by_key(|stored| stored == name);
        folder.join(stored.as_deref().unwrap_or(name))
    })
}

fn names_in(folder: &Path) -> impl Iterator<Item = OsString> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name())
}

/// `name` in another case, if it has one.
fn swapped(name: &OsStr) -> Option<OsString> {
    Some(name.to_ascii_uppercase())
        .filter(|other| other != name)
        .or_else(|| Some(name.to_ascii_lowercase()).filter(|other| other != name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_covers_case_and_composition() {
        for (one, other) in [(".ENV", ".env"), (".ſsh", ".ssh"), ("\u{212a}ube", "kube"), ("E\u{301}mile", "émile")] {
            assert_eq!(fold(one), other);
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn two_files_that_differ_in_case_are_told_apart() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a", "A"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        assert!(!is_ignored_in(folder.path()));
        for path in ["a", "A"].map(|name| folder.path().join(name)) {
            assert_eq!(as_stored(path.clone(), folder.path()), path);
        }
    }
}
