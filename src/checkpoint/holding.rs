//! Whether the store holds all that a destructive call would lose.

use std::path::Path;

use super::store::Locked;
use super::version::Version;
use crate::policy::Loss;
use crate::workspace::git::{self, Index, Repository};
use crate::workspace::{Kind, Seen, Snapshot};

impl Locked<'_> {
    /// `files` is the project as it is now, with its content saved.
    pub fn holds(&self, loss: &Loss, files: &Snapshot) -> bool {
        let work_tree = git::work_tree(&loss.spot.base).filter(|_| loss.is_by_git);
        let is_held = |path: &Path, seen| match seen {
            // Git spares its own folder.
            _ if work_tree.is_some_and(|top| path == top.join(".git")) => true,
            Seen::Absent => true,
            Seen::Unknown => self.store.workspace.is_regenerable(path),
            // The wildcard may match something inside.
            Seen::Present(node) if matches!(node.kind, Kind::Bulk | Kind::Repository) => false,
            Seen::Present(node) => !loss.spot.contains(path) || self.keeps(Version::of(&node)),
        };
        files.all_under(&loss.spot.base, |folder| loss.spot.overlaps(folder), is_held)
            && work_tree.is_none_or(|top| !may_have_only_staged(top, loss, files))
    }
}

/// Content that is staged and then changed again is in no commit and in no file.
fn may_have_only_staged(work_tree: &Path, loss: &Loss, files: &Snapshot) -> bool {
    let index = Index::of(work_tree);
    let is_as_committed = index.staged_tree().is_some_and(|tree| Repository::at(work_tree).head_tree() == Some(tree));
    let is_in_its_file = |path: &Path, id| matches!(files.get(path), Seen::Present(node) if node.id == Some(id));
    !is_as_committed && index.files().any(|(path, id)| loss.spot.contains(&path) && !is_in_its_file(&path, id))
}
