//! Identifying a file's raw bytes, by git's word where that can be trusted, and otherwise by reading them.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use gix_hash::ObjectId;

use super::git::Witness;
use super::snapshot::{Folder, Seen, Tree};
use super::stat::{Kind, Node};
use super::{HashKind, walk};
use crate::files::open_without_waiting;

/// A larger file is known by its stamp alone.
pub const MAX_FILE_BYTES: u64 = 32 << 20;
const SMALL_BYTES: u64 = 256 << 10;
const ALLOWANCE_BYTES: i64 = 256 << 20;

/// What one look may read. Small files have a share of their own, so that a folder of photos cannot crowd out source.
#[derive(Default)]
pub struct Allowance([AtomicI64; 2]);

impl Allowance {
    fn admits(&self, size: u64) -> bool {
        size <= MAX_FILE_BYTES
            && self.0[usize::from(size > SMALL_BYTES)].fetch_add(size as i64, Ordering::Relaxed) < ALLOWANCE_BYTES
    }
}

/// The id that git would give `bytes`.
pub fn blob_id(hash: HashKind, bytes: &[u8]) -> Option<ObjectId> {
    let mut hasher = gix_hash::hasher(hash);
    hasher.update(format!("blob {}\0", bytes.len()).as_bytes());
    hasher.update(bytes);
    hasher.try_finalize().ok()
}

/// A file's bytes, or a link's target.
pub fn read_content(path: &Path, node: &Node) -> io::Result<Vec<u8>> {
    if node.kind == Kind::Link {
        return Ok(std::fs::read_link(path)?.into_os_string().into_encoded_bytes());
    }
    let mut bytes = Vec::with_capacity(node.size.min(MAX_FILE_BYTES) as usize + 1);
    open_without_waiting(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}

fn read_id(path: &Path, node: &Node, hash: HashKind, allowance: &Allowance) -> Option<ObjectId> {
    blob_id(hash, &allowance.admits(node.size).then(|| read_content(path, node).ok())??)
}

/// What is at `path` now, read afresh.
pub fn see_now(path: &Path, hash: HashKind) -> Seen {
    see(path, Seen::Unknown, hash, &Allowance::default())
}

/// What is at `path` now. `last` saves reading it again.
pub fn see(path: &Path, last: Seen, hash: HashKind, allowance: &Allowance) -> Seen {
    match (Node::at(path), last) {
        (Err(_), _) => Seen::Unknown,
        (Ok(None), _) => Seen::Absent,
        (Ok(Some(node)), Seen::Present(was)) if was.id.is_some() && was.is_still(&node) => last,
        (Ok(Some(node)), _) if node.has_content() => {
            Seen::Present(Node { id: read_id(path, &node, hash, allowance), ..node })
        }
        (Ok(Some(node)), _) => Seen::Present(node),
    }
}

/// Gives an id to each file of `tree` that is new or has moved.
pub fn identify(tree: &mut Tree, hash: HashKind) {
    let pending_in = |folder: &Folder| folder.entries.iter().filter(|entry| entry.is_pending).count();
    let mut folders: Vec<_> = tree.iter_mut().filter(|(_, folder)| pending_in(folder) > 0).collect();
    // In the order of the index and of the packs, so that neighbours share their pages.
    folders.sort_unstable_by_key(|(path, _)| *path);
    let mut counts: HashMap<Arc<Path>, usize> = HashMap::new();
    for (_, folder) in &folders {
        if let Some(top) = &folder.work_tree {
            *counts.entry(top.clone()).or_default() += pending_in(folder);
        }
    }
    let repositories = counts.into_iter().filter(|(_, count)| *count >= Witness::WORTH_ASKING);
    let witnesses: HashMap<_, _> =
        repositories.filter_map(|(top, _)| Some((top.clone(), Witness::of(&top, hash)?))).collect();
    let allowance = Allowance::default();
    walk::in_parallel(&mut folders, |(path, folder)| {
        let (path, folder) = (Path::new(&***path), Arc::make_mut(folder));
        let mut statement = folder.work_tree.as_ref().and_then(|top| witnesses.get(top)?.about(path));
        for entry in folder.entries.iter_mut().filter(|entry| entry.is_pending) {
            entry.is_pending = false;
            let Some(node) = &mut entry.node else { continue };
            let vouched = statement.as_mut().and_then(|statement| statement.id_of(&entry.name, node));
            node.id = vouched.or_else(|| read_id(&path.join(&*entry.name), node, hash, &allowance));
        }
    });
}
