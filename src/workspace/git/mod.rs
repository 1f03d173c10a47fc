//! What git knows of a project, read from its files without starting git.

mod config;
mod history;
mod index;
mod packs;
mod refs;
mod reftable;
mod status;
mod witness;

use std::path::{Path, PathBuf};

pub use config::Config;
pub use history::History;
pub use index::Index;
pub use packs::Packs;
pub use refs::{current_branch, has_ref};
pub(super) use witness::Witness;

use super::{HashKind, ObjectId};
use crate::files::read_text;

const MAX_POINTER_BYTES: u64 = 4096;
const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// The top of the work tree that holds `path`.
pub fn work_tree(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// Where a work tree's repository lies.
pub struct Repository {
    /// The folder of its index and its `HEAD`. Linked work trees and submodules name theirs in a `.git` file.
    pub own: PathBuf,
    /// The folder of its objects, branches and configuration, which linked work trees share.
    pub common: PathBuf,
}

impl Repository {
    /// That of `work_tree`. It need not exist.
    pub fn at(work_tree: &Path) -> Self {
        let dot_git = work_tree.join(".git");
        let pointer = text_of(&dot_git, MAX_POINTER_BYTES);
        let own = pointer.strip_prefix("gitdir:").map_or(dot_git, |target| work_tree.join(target.trim()));
        let common = match text_of(&own.join("commondir"), MAX_POINTER_BYTES).trim() {
            "" => own.clone(),
            shared => own.join(shared),
        };
        Self { own, common }
    }

    /// The id of the tree of the commit that is checked out.
    pub fn head_tree(&self) -> Option<ObjectId> {
        let head = self.target("HEAD")?;
        let commit = head.strip_prefix("ref: ").map_or(Some(head.clone()), |branch| self.target(branch))?;
        History::of(self).tree_of(commit.parse().ok()?)
    }

    /// The hash of its objects.
    pub fn hash_kind(&self) -> HashKind {
        let config = text_of(&self.common.join("config"), MAX_CONFIG_BYTES).to_lowercase();
        let is_sha256 = config.lines().any(|line| line.contains("objectformat") && line.contains("sha256"));
        if is_sha256 { HashKind::Sha256 } else { HashKind::Sha1 }
    }
}

/// Empty if it cannot be read.
fn text_of(file: &Path, max_bytes: u64) -> String {
    read_text(file, max_bytes).ok().flatten().unwrap_or_default()
}
