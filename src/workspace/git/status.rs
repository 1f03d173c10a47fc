//! How the files of a work tree stand to its index.

use std::path::{Path, PathBuf};

use gix_hash::ObjectId;
use gix_index::Entry;

use super::Index;
use super::index::name_in;
use crate::workspace::{Node, blob_id, read_content};

/// With more files than this under a path, they are not compared.
const MAX_COMPARED: usize = 20_000;
/// With more than this, a comparison is not worth it just to save a question.
const MAX_RESTORED: usize = 2_000;
const SECOND: i64 = 1_000_000_000;

impl Index {
    /// The entries at or under `path`, each with its file.
    fn under<'a>(&'a self, tree: &'a Path, path: &'a Path) -> impl Iterator<Item = (PathBuf, &'a Entry)> {
        let entries = self.file().zip(name_in(tree, path)).into_iter().flat_map(move |(file, name)| {
            let entries = file.prefixed_entries(name[..].into()).unwrap_or_default();
            entries.iter().map(move |entry| (tree.join(entry.path(file).to_string()), entry))
        });
        entries.filter(move |(file, _)| file.starts_with(path))
    }

    /// Whether it can be read, and each file that it tracks under `folder` passes `test`.
    pub fn tracks_only(&self, tree: &Path, folder: &Path, test: impl Fn(&Path) -> bool) -> bool {
        self.file().is_some() && self.under(tree, folder).all(|(file, _)| test(&file))
    }

    /// Whether it holds what the file at `path` does now.
    pub fn holds_content_of(&self, tree: &Path, path: &Path) -> bool {
        self.under(tree, path).next().is_some_and(|(file, entry)| file == path && self.is_unchanged(&file, entry))
    }

    /// Whether a merge has left a file at or under `path` in conflict.
    pub fn has_conflict(&self, tree: &Path, path: &Path) -> bool {
        self.under(tree, path).any(|(_, entry)| entry.stage_raw() != 0)
    }

    /// Whether every file at or under `path` that is not in conflict is known to be as it was staged.
    pub fn has_no_edits(&self, tree: &Path, path: &Path) -> bool {
        let mut merged = self.under(tree, path).filter(|(_, entry)| entry.stage_raw() == 0).enumerate();
        self.file().is_some()
            && merged.all(|(count, (file, entry))| count < MAX_COMPARED && self.is_unchanged(&file, entry))
    }

    /// Whether it tracks a few files at or under `path`, each of which is as it was staged, or deleted.
    pub fn can_restore_freely(&self, tree: &Path, path: &Path) -> bool {
        let is_gone =
            |file: &Path| file.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound);
        (1..=MAX_RESTORED).contains(&self.under(tree, path).take(MAX_RESTORED + 1).count())
            && self.under(tree, path).all(|(file, entry)| is_gone(&file) || self.is_unchanged(&file, entry))
    }

    /// The tree that a commit would get, if git has worked that out since anything was last staged.
    pub fn staged_tree(&self) -> Option<ObjectId> {
        self.file()?.tree().filter(|tree| tree.num_entries.is_some()).map(|tree| tree.id)
    }

    fn is_unchanged(&self, file: &Path, entry: &Entry) -> bool {
        let (Ok(Some(node)), Some(index)) = (Node::at(file), self.file()) else { return false };
        let modified = i64::from(entry.stat.mtime.secs) * SECOND + i64::from(entry.stat.mtime.nsecs);
        let has_stamp = (modified, u64::from(entry.stat.size)) == (node.modified, node.size)
            && modified / SECOND < index.timestamp().unix_seconds();
        let id = || blob_id(entry.id.kind(), &read_content(file, &node).ok()?);
        entry.stage_raw() == 0 && (entry.mode.is_submodule() || has_stamp || id() == Some(entry.id))
    }
}
