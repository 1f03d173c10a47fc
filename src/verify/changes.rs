//! The workspace's changes as the ledger wants them: source and named files, by content.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use siphasher::sip::SipHasher13;

use super::ledger::Change;
use crate::workspace::{Kind, Node, Reach, Snapshot, Workspace, see_now};

/// The changes that have been seen and not yet put down to anything.
pub struct Changes {
    workspace: Arc<Workspace>,
    seen: Snapshot,
    /// The files that count even though they are ignored or lie outside.
    named: HashSet<PathBuf>,
    unclaimed: BTreeMap<PathBuf, Change>,
}

impl Changes {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self { seen: workspace.latest(), workspace, named: HashSet::new(), unclaimed: BTreeMap::new() }
    }

    pub fn root(&self) -> &Path {
        self.workspace.root()
    }

    /// The files at the last look.
    pub fn latest(&self) -> Snapshot {
        self.workspace.latest()
    }

    /// Whether a walk finds a change to `file`, unless it is ignored.
    pub fn is_walked(&self, file: &Path) -> bool {
        self.seen.has_tree() && file.starts_with(self.workspace.root()) && !is_ignore_file(file)
    }

    pub fn count(&mut self, file: &Path) {
        self.named.insert(file.to_owned());
    }

    /// Has the workspace look now: at the named files, and with `is_anywhere` at all.
    pub fn look(&mut self, is_anywhere: bool) {
        let latest = self.workspace.latest();
        let named = self.named.iter().filter(|file| latest.is_named(file)).cloned().collect();
        self.workspace.look(&Reach { is_anywhere, named, typed: Vec::new() });
        self.follow();
    }

    /// Takes in what the workspace has seen since this was last called.
    pub fn follow(&mut self) {
        let latest = self.workspace.latest();
        let changes = latest.since(&std::mem::replace(&mut self.seen, latest.clone()));
        let is_counted = |it: &crate::workspace::Change| {
            (it.is_source && !is_ignore_file(&it.path)) || self.named.contains(&it.path)
        };
        for change in changes.into_iter().filter(is_counted) {
            let earlier = self.unclaimed.remove(&change.path);
            let (before, was) =
                earlier.map_or_else(|| (digest(change.before), change.before), |it| (it.before, it.was));
            let (path, after) = (change.path, digest(change.after));
            if before != after {
                self.unclaimed.insert(path.clone(), Change { was, ..Change::new(path, before, after) });
            }
        }
    }

    /// The digest of `file` as it is now.
    pub fn digest_now(&self, file: &Path) -> Option<String> {
        digest(see_now(file, self.workspace.hash_kind()).known()?)
    }

    /// Removes and gives those at the paths that are `wanted`.
    pub fn claim(&mut self, wanted: impl Fn(&Path) -> bool) -> Vec<Change> {
        self.unclaimed.extract_if(.., |path, _| wanted(path)).map(|(_, change)| change).collect()
    }
}

/// Tools add to these by themselves, as Trail's indexing does in the background. They count only if a call names them.
fn is_ignore_file(file: &Path) -> bool {
    file.ends_with(".ignore") || file.ends_with(".gitignore")
}

/// Digests are stored, so the hash and the bytes that it is given must never change.
fn digest(node: Option<Node>) -> Option<String> {
    let node = node.filter(Node::has_content)?;
    let Some(id) = node.id else { return Some(format!("{:x}-{:x}", node.size, node.changed)) };
    let (id, is_executable) = (id.as_bytes(), node.kind == Kind::Link || node.mode & 0o100 != 0);
    let bytes = [&(id.len() as u64).to_le_bytes(), id, &[u8::from(is_executable)]].concat();
    Some(format!("{:x}", SipHasher13::new().hash(&bytes)))
}
