//! What git knows of a path, read without starting git.

use std::path::{Path, PathBuf};

use super::{Spot, case, read_text};
use crate::budget::Budget;

const MAX_POINTER_BYTES: u64 = 4096;
const MAX_PACKED_BYTES: u64 = 16 << 20;
const MAX_CONFIG_BYTES: u64 = 1024 * 1024;

/// The top of the work tree that holds `path`.
pub fn work_tree(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// The repository folder of a work tree. Linked work trees and submodules name theirs in a `.git` file.
pub fn git_dir(work_tree: &Path) -> PathBuf {
    let dot_git = work_tree.join(".git");
    let pointer = read_text(&dot_git, MAX_POINTER_BYTES).ok().flatten();
    let target = pointer.as_deref().and_then(|text| text.strip_prefix("gitdir:"));
    target.map_or(dot_git, |target| work_tree.join(target.trim()))
}

/// The branch that `work_tree` has checked out, or else its commit.
pub fn current_branch(work_tree: &Path) -> Option<String> {
    let head = read_text(&git_dir(work_tree).join("HEAD"), MAX_POINTER_BYTES).ok()??;
    Some(head.trim().trim_start_matches("ref: refs/heads/").to_owned())
}

/// Whether `name` is a branch, a tag or one of origin's branches in `work_tree`.
pub fn has_ref(work_tree: &Path, name: &str, budget: &Budget) -> bool {
    let own = git_dir(work_tree);
    let common = read_text(&own.join("commondir"), MAX_POINTER_BYTES).ok().flatten();
    let folder = common.map_or(own.clone(), |common| own.join(common.trim()));
    let refs = ["heads", "tags", "remotes/origin"].map(|kind| format!("refs/{kind}/{name}"));
    let packed =
        || budget.allows_slow_work().then(|| read_text(&folder.join("packed-refs"), MAX_PACKED_BYTES).ok()?)?;
    refs.iter().any(|path| folder.join(path).is_file())
        || packed().is_some_and(|packed| refs.iter().any(|path| packed.contains(&format!(" {path}\n"))))
}

/// Whether the repository at `work_tree` tracks a file at or under `spot`. An unreadable index counts as yes.
pub fn tracks(work_tree: &Path, spot: &Spot) -> bool {
    let file = git_dir(work_tree).join("index");
    if !file.is_file() {
        return file.exists();
    }
    // The index does not say which hash it uses, but only the right one passes its checksum.
    let read = |hash| gix_index::File::at(&file, hash, false, gix_index::decode::Options::default()).ok();
    let Some(index) = read(gix_hash::Kind::Sha1).or_else(|| read(gix_hash::Kind::Sha256)) else { return true };
    // The index keeps the case in which a file was added, whatever it has on disk now.
    if case::is_ignored_in(work_tree) {
        let folded = |path: &Path| PathBuf::from(&*case::fold(&path.to_string_lossy()));
        let spot = Spot { base: folded(&spot.base), wild: spot.wild.iter().map(|it| case::fold(it).into()).collect() };
        let mut files = index.entries().iter().map(|entry| work_tree.join(entry.path(&index).to_string()));
        return files.any(|file| spot.contains(&folded(&file)));
    }
    let prefix = spot.base.strip_prefix(work_tree).unwrap_or(Path::new("")).to_string_lossy();
    let entries = index.prefixed_entries(prefix.as_bytes().into()).unwrap_or_default();
    entries.iter().any(|entry| spot.contains(&work_tree.join(entry.path(&index).to_string())))
}

/// A repository's index, read once for many questions.
pub struct Index {
    work_tree: PathBuf,
    /// `Err` if there is one that cannot be read in full.
    file: Result<Option<gix_index::File>, ()>,
}

impl Index {
    /// Reads it without its checksum, which costs more than the rest. The configuration says which hash it uses.
    pub fn of(work_tree: &Path) -> Self {
        let folder = git_dir(work_tree);
        let text = |file: PathBuf| read_text(&file, MAX_CONFIG_BYTES).ok().flatten().unwrap_or_default();
        let config = text(folder.join(text(folder.join("commondir")).trim()).join("config")).to_lowercase();
        let is_sha256 = config.lines().any(|line| line.contains("objectformat") && line.contains("sha256"));
        let hash = if is_sha256 { gix_hash::Kind::Sha256 } else { gix_hash::Kind::Sha1 };
        let path = folder.join("index");
        let file = path.exists().then(|| gix_index::File::at(&path, hash, true, Default::default()).map_err(drop));
        Self { work_tree: work_tree.to_owned(), file: file.transpose() }
    }

    /// Whether it tracks anything in `folder`. An unreadable index counts as yes.
    pub fn holds(&self, folder: &Path) -> bool {
        let name = folder.strip_prefix(&self.work_tree).unwrap_or(folder).to_string_lossy().replace('\\', "/");
        let holds = |index: &gix_index::File| index.prefixed_entries(format!("{name}/").as_bytes().into()).is_some();
        self.file.as_ref().map_or(true, |file| file.as_ref().is_some_and(holds))
    }
}
