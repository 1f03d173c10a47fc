//! A path of which only a part may be known.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use super::windows::{self, Anchor};
use super::{System, case, path_under, real_path, wildcard};
use crate::budget::Budget;

/// No system opens a longer path, so nothing is gained by following one.
const MAX_PATH_BYTES: usize = 4096;
const ANY_DEPTH: &str = "**";

/// An absolute folder or file, followed by any components that hold wildcards or come after one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spot {
    /// The part that is known exactly.
    pub base: PathBuf,
    /// One pattern for each further component. `**` stands for any number of components.
    pub wild: Vec<String>,
}

impl Spot {
    /// A path that is known in full.
    pub fn exact(path: impl Into<PathBuf>) -> Self {
        Self { base: path.into(), wild: Vec::new() }
    }

    /// A path of which nothing is known.
    pub fn anywhere() -> Self {
        Self { base: "/".into(), wild: vec![ANY_DEPTH.into()] }
    }

    /// The path, if it is known in full.
    pub fn path(&self) -> Option<&Path> {
        self.wild.is_empty().then_some(&self.base)
    }

    /// What the wildcard `pattern` names when it is resolved from here.
    pub fn join(&self, pattern: &str) -> Self {
        match System::THIS {
            System::Windows => self.join_on_windows(pattern),
            _ if pattern.starts_with('/') => Self::exact("/").descend(pattern),
            _ => self.clone().descend(pattern),
        }
    }

    /// Git Bash takes Windows's own spellings, and has its own for the drives and the temp folder.
    fn join_on_windows(&self, pattern: &str) -> Self {
        let slashed = pattern.replace(r"\\", "/").replacen(r"//\?/", "//?/", 1);
        let slashed = windows::from_shell(&slashed).filter(|_| pattern.starts_with('/')).unwrap_or(slashed);
        let own = self.base.to_string_lossy().replace('\\', "/");
        let (anchor, rest) = windows::split(&slashed);
        // Git Bash keeps `/etc` and its like in its own folder, and `/**` is anywhere.
        let has_no_drive = || {
            let top = rest.split('/').find(|name| !name.is_empty()).unwrap_or_default();
            let is_unix = wildcard::is_pattern(top) || System::Linux.role(Path::new(&format!("/{top}"))).is_some();
            is_unix && pattern.starts_with('/')
        };
        let start = match (anchor, windows::split(&own).0) {
            (Anchor::Here, _) => self.clone(),
            (Anchor::OnDrive(letter), Anchor::Drive(own)) if letter == own => self.clone(),
            (Anchor::Root, _) if pattern == "/tmp" || pattern.starts_with("/tmp/") => {
                return Self::exact(std::env::temp_dir()).descend(&rest["/tmp".len()..]);
            }
            (Anchor::Root, own @ (Anchor::Drive(_) | Anchor::Share(..))) if !has_no_drive() => {
                Self::exact(own.folder())
            }
            (Anchor::Share(server, _), Anchor::Share(own, _)) if server.eq_ignore_ascii_case(own) => {
                Self::exact(anchor.folder())
            }
            (Anchor::Share(..), _) => Self { base: "/".into(), wild: vec![anchor.folder()] },
            _ => Self::exact(anchor.folder()),
        };
        start.descend(rest)
    }

    /// Whether it lies on a server that the shell is not on already. Even a look would log in there, and could hang,
    /// so the share is kept as the first of `wild`.
    pub fn is_on_other_server(&self) -> bool {
        System::THIS == System::Windows && self.wild.first().is_some_and(|first| first.starts_with(r"\\"))
    }

    fn descend(self, pattern: &str) -> Self {
        let mut spot = self;
        if spot.base.as_os_str().len() + spot.wild.len() + pattern.len() > MAX_PATH_BYTES {
            return Self::anywhere();
        }
        for part in pattern.split('/') {
            match part {
                "" | "." => {}
                ".." if spot.wild.is_empty() => {
                    if spot.base.is_symlink() {
                        spot.base = real_path(&spot.base);
                    }
                    spot.base.pop();
                }
                ".." if spot.wild.last().is_some_and(|last| last == ANY_DEPTH) => spot = Self::anywhere(),
                ".." if spot.wild.len() == 1 && spot.is_on_other_server() => {}
                ".." => drop(spot.wild.pop()),
                _ if wildcard::is_pattern(part) => spot.wild.push(part.to_owned()),
                _ if spot.wild.is_empty() => spot.base.push(&*wildcard::unescape(plain(part))),
                _ => spot.wild.push(plain(part).to_owned()),
            }
        }
        spot
    }

    /// The same spot, with the links in its known part followed.
    pub fn real(&self) -> Self {
        Self { base: real_path(&self.base), wild: self.wild.clone() }
    }

    /// The path with its wildcards spelled out.
    pub fn spelled(&self) -> PathBuf {
        self.wild.iter().fold(self.base.clone(), |path, part| path.join(part))
    }

    /// Whether `path` may be this spot or lie under it.
    pub fn contains(&self, path: &Path) -> bool {
        let Some(rest) = path_under(path, &self.base) else { return false };
        let pattern: Vec<&str> = self.wild.iter().map(String::as_str).chain([ANY_DEPTH]).collect();
        wildcard::matches_sequence(&pattern, &names(rest), |part| *part == ANY_DEPTH, |part, name| fits(part, name))
    }

    /// Whether this spot may be `folder`, lie under it or hold it.
    pub fn overlaps(&self, folder: &Path) -> bool {
        let Some(rest) = path_under(folder, &self.base) else { return path_under(&self.base, folder).is_some() };
        let mut pairs = self.wild.iter().take_while(|part| *part != ANY_DEPTH).zip(names(rest));
        pairs.all(|(part, name)| fits(part, &name))
    }

    /// Like [`Spot::overlaps`], but a search for names at any depth counts only if it would find one in `folder`.
    pub fn reaches(&self, folder: &Path, budget: &Budget) -> bool {
        let searches = self.wild.len() > 1 && self.wild[0] == ANY_DEPTH && path_under(folder, &self.base).is_some();
        if !searches || self.contains(folder) {
            return self.overlaps(folder);
        }
        let mut pending = vec![folder.to_owned()];
        while let Some(folder) = pending.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                if !budget.allows_slow_work() || self.contains(&entry.path()) {
                    return true;
                }
                pending.extend(entry.file_type().is_ok_and(|kind| kind.is_dir()).then(|| entry.path()));
            }
        }
        false
    }

    /// The existing paths that the shell would put in the place of this spot. `**` is not searched.
    pub fn matches_on_disk(&self, budget: &Budget) -> Vec<PathBuf> {
        if self.wild.iter().any(|part| part == ANY_DEPTH) {
            return Vec::new();
        }
        self.wild.iter().fold(vec![self.base.clone()], |folders, part| {
            let entries = folders.iter().take_while(|_| budget.remains()).flat_map(|folder| folder.read_dir());
            let entries = entries.flatten().flatten().take_while(|_| budget.remains());
            let matching = entries.filter(|entry| {
                let name = entry.file_name();
                let name = name.to_string_lossy();
                (part.starts_with('.') || !name.starts_with('.')) && fits(part, &name)
            });
            matching.map(|entry| entry.path()).collect()
        })
    }
}

fn plain(name: &str) -> &str {
    if System::THIS == System::Windows { windows::plain_name(name) } else { name }
}

/// Bash heeds case in a wildcard everywhere, but PowerShell does not, nor does the system in the names after one.
fn fits(pattern: &str, name: &str) -> bool {
    match System::THIS.ignores_case() {
        true => wildcard::matches(&case::fold(pattern), &case::fold(name)),
        false => wildcard::matches(pattern, name),
    }
}

fn names(path: &Path) -> Vec<Cow<'_, str>> {
    let normal = path.components().filter(|component| matches!(component, Component::Normal(_)));
    normal.map(|component| component.as_os_str().to_string_lossy()).collect()
}
