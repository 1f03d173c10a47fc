//! Which files a restricted session may not read, under any of their names.

use std::path::{Path, PathBuf};

use super::{Rulebook, Snapshot};
use crate::files::real_path;
use crate::workspace::walk::each_entry;

/// A folder with more entries below it is taken to hold a secret.
const MAX_WALKED: usize = 200_000;

/// The policy's secrets, with those that an untrusted project adds.
pub struct Secrets<'a> {
    pub(crate) books: Vec<&'a Rulebook>,
    /// The secrets at the top of the project, which may be links to files with innocent names.
    known: Vec<FileId>,
}

impl<'a> Secrets<'a> {
    /// Those of `snapshot`.
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let books = [&snapshot.rulebook].into_iter().chain(&snapshot.untrusted_rulebook);
        let mut secrets = Self { books: books.collect(), known: Vec::new() };
        let places = &snapshot.rulebook.site.places;
        let mut tops = vec![&places.cwd, &places.project];
        tops.dedup();
        let entries = tops.into_iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
        let named = entries.map(|entry| entry.path()).filter(|path| secrets.names(path));
        secrets.known = named.filter_map(|path| file_id(&path)).collect();
        secrets
    }

    /// Whether `path` has a secret's name. A process's environment holds the providers' keys.
    pub fn names(&self, path: &Path) -> bool {
        self.books.iter().any(|book| book.site.secrets.contains(path))
            || (path.starts_with("/proc") && path.ends_with("environ"))
    }

    /// Whether opening `path` would open a secret. A folder is none, though Python's environments are called `.env`.
    pub fn holds(&self, path: &Path) -> bool {
        !path.is_dir()
            && (self.names(path)
                || self.names(&real_path(path))
                || file_id(path).is_some_and(|id| self.known.contains(&id)))
    }

    /// The secrets in `folder` at any depth, or `None` if it is too large to tell.
    pub fn under(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let mut found = Vec::new();
        each_entry(&real_path(folder), MAX_WALKED, |path, kind| {
            let is_secret = !kind.is_dir() && (self.names(path) || (kind.is_symlink() && self.holds(path)));
            found.extend(is_secret.then(|| path.to_owned()));
            true
        })?;
        Some(found)
    }
}

#[cfg(unix)]
type FileId = (u64, u64);
#[cfg(not(unix))]
type FileId = PathBuf;

#[cfg(unix)]
fn file_id(path: &Path) -> Option<FileId> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()))
}

#[cfg(not(unix))]
fn file_id(path: &Path) -> Option<FileId> {
    path.is_file().then(|| real_path(path))
}
