//! A path of which only a part may be known.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use super::{real_path, wildcard};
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
        let mut spot = if pattern.starts_with('/') { Self::exact("/") } else { self.clone() };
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
                ".." => drop(spot.wild.pop()),
                _ if spot.wild.is_empty() && !wildcard::is_pattern(part) => spot.base.push(&*wildcard::unescape(part)),
                _ => spot.wild.push(part.to_owned()),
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
        let Ok(rest) = path.strip_prefix(&self.base) else { return false };
        let pattern: Vec<&str> = self.wild.iter().map(String::as_str).chain([ANY_DEPTH]).collect();
        wildcard::matches_sequence(
            &pattern,
            &names(rest),
            |part| *part == ANY_DEPTH,
            |part, name| wildcard::matches(part, name),
        )
    }

    /// Whether this spot may be `folder`, lie under it or hold it.
    pub fn overlaps(&self, folder: &Path) -> bool {
        let Ok(rest) = folder.strip_prefix(&self.base) else { return self.base.starts_with(folder) };
        let mut pairs = self.wild.iter().take_while(|part| *part != ANY_DEPTH).zip(names(rest));
        pairs.all(|(part, name)| wildcard::matches(part, &name))
    }

    /// Like [`Spot::overlaps`], but a search for names at any depth counts only if it would find one in `folder`.
    pub fn reaches(&self, folder: &Path, budget: &Budget) -> bool {
        let searches = self.wild.len() > 1 && self.wild[0] == ANY_DEPTH && folder.starts_with(&self.base);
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
                (part.starts_with('.') || !name.starts_with('.')) && wildcard::matches(part, &name)
            });
            matching.map(|entry| entry.path()).collect()
        })
    }
}

fn names(path: &Path) -> Vec<Cow<'_, str>> {
    let normal = path.components().filter(|component| matches!(component, Component::Normal(_)));
    normal.map(|component| component.as_os_str().to_string_lossy()).collect()
}
