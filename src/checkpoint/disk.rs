//! What stands at a path now, without going through a link.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::files::case;
use crate::workspace::{HashKind, Kind, Node, Seen, see_now, walk};

const MAX_LISTED: usize = 1_000_000;

/// A view that remembers the folders which it has asked about.
pub struct Disk {
    hash: HashKind,
    ignores_case: bool,
    is_folder: HashMap<PathBuf, bool>,
    names: HashMap<PathBuf, HashSet<OsString>>,
}

impl Disk {
    pub fn new(root: &Path, hash: HashKind) -> Self {
        Self { hash, ignores_case: case::is_ignored_in(root), is_folder: HashMap::new(), names: HashMap::new() }
    }

    pub fn at(&mut self, path: &Path) -> Seen {
        let is_reachable = path.parent().is_some_and(|folder| self.is_real_folder(folder)) && self.has_own_case(path);
        if is_reachable { see_now(path, self.hash) } else { Seen::Absent }
    }

    /// Whether `folder` and all above it are folders, and none a link.
    pub fn is_real_folder(&mut self, folder: &Path) -> bool {
        let unasked: Vec<_> = folder.ancestors().take_while(|it| !self.is_folder.contains_key(*it)).collect();
        for part in unasked.into_iter().rev() {
            // One that cannot be looked at is left for the look at the file to fail on.
            let is_folder = part.parent().is_none_or(|above| self.is_folder[above])
                && Node::at(part).map_or(true, |node| node.is_some_and(|it| it.kind == Kind::Folder))
                && self.has_own_case(part);
            self.is_folder.insert(part.to_owned(), is_folder);
        }
        self.is_folder[folder]
    }

    pub fn names_in(&mut self, folder: &Path) -> &HashSet<OsString> {
        let list = || walk::list(folder, MAX_LISTED).into_iter().flatten().map(|(name, _)| name).collect();
        self.names.entry(folder.to_owned()).or_insert_with(list)
    }

    /// Where case is ignored, `a` would otherwise seem to be there still after a rename to `A`.
    fn has_own_case(&mut self, path: &Path) -> bool {
        let Some((folder, name)) = path.parent().zip(path.file_name()).filter(|_| self.ignores_case) else {
            return true;
        };
        let names = self.names_in(folder);
        names.contains(name) || !names.iter().any(|other| case::are_alike(other, name))
    }
}
