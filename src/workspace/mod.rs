//! One view of a project's files: the walk, the ignore rules, git's own files, and snapshots to compare.
//!
//! The [`Workspace`] is told when each call enters and leaves. It looks at the files that a call names, and walks the
//! whole tree once before and once after a batch that may change anything. Each reader keeps the last [`Snapshot`] that
//! it saw, and compares it with the latest.

mod content;
pub mod git;
mod ignores;
mod scan;
mod snapshot;
mod stat;
pub mod walk;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use content::{MAX_FILE_BYTES, blob_id, read_content, see_now};
pub use gix_hash::{Kind as HashKind, ObjectId};
pub use ignores::Regenerable;
pub use scan::MAX_FILES;
pub use snapshot::{Change, Listing, Seen, Snapshot};
pub use stat::{Kind, Node, now};

/// Of a folder that a call names and no walk covers, this many entries are watched.
const MAX_IN_NAMED_FOLDER: usize = 2000;

/// What a call may change.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// Whether only a walk can tell.
    pub is_anywhere: bool,
    /// The paths that it names for a change, in folders whose links are followed.
    pub typed: Vec<PathBuf>,
    /// The paths that are looked at one by one for it. [`Workspace::enter`] works them out.
    pub named: Vec<PathBuf>,
}

impl Reach {
    /// Widens it by `other`.
    pub fn add(&mut self, other: &Self) {
        self.is_anywhere |= other.is_anywhere;
        self.typed.extend_from_slice(&other.typed);
        self.named.extend_from_slice(&other.named);
    }
}

/// What to watch.
#[derive(Clone)]
pub struct Setup {
    /// The top of the project.
    pub root: PathBuf,
    /// Whether it may be walked. A home holds secrets, and other programs change it all the time.
    pub may_walk: bool,
    /// Paths that are no part of it.
    pub left_out: Vec<PathBuf>,
    /// What tools make again.
    pub regenerable: Vec<Regenerable>,
}

/// A project's files as they were last seen.
pub struct Workspace {
    setup: Setup,
    hash: HashKind,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    latest: Snapshot,
    /// The calls under way that may change anything.
    walkers: usize,
    walks: u32,
    is_too_large: bool,
    /// The ignored or named folders that hold too much to follow.
    bulky: HashSet<PathBuf>,
}

impl Workspace {
    /// Looks at nothing yet.
    pub fn new(setup: Setup) -> Self {
        Self { hash: git::Repository::at(&setup.root).hash_kind(), setup, state: Mutex::default() }
    }

    /// Another view of the same files, whose looks none of this one's readers see.
    pub fn apart(&self) -> Self {
        Self { setup: self.setup.clone(), hash: self.hash, state: Mutex::default() }
    }

    /// The top of the project.
    pub fn root(&self) -> &Path {
        &self.setup.root
    }

    /// The hash that identifies content here, which is the repository's.
    pub fn hash_kind(&self) -> HashKind {
        self.hash
    }

    /// Whether tools make `path` again.
    pub fn is_regenerable(&self, path: &Path) -> bool {
        path.starts_with(self.root()) && self.setup.regenerable.iter().any(|it| it.fits(path))
    }

    /// The files at the last look.
    pub fn latest(&self) -> Snapshot {
        self.state().latest.clone()
    }

    /// How many walks there have been.
    pub fn walks(&self) -> u32 {
        self.state().walks
    }

    /// Whether the tree has more than [`MAX_FILES`], so that only named files are watched.
    pub fn is_too_large(&self) -> bool {
        self.state().is_too_large
    }

    /// Looks before a call. Gives its reach with the paths that are watched for it, to be handed to [`Self::leave`].
    pub fn enter(&self, reach: Reach) -> Reach {
        let mut state = self.state();
        if reach.is_anywhere {
            state.walkers += 1;
            if state.walkers == 1 {
                self.walk(&mut state);
            }
        }
        let is_walked = reach.is_anywhere && state.latest.has_tree();
        let mut named = Vec::new();
        for path in reach.typed.iter().cloned() {
            if is_walked && path.starts_with(self.root()) {
                // Only a file in a folder that the walk passes over needs more.
                let is_unseen = matches!(state.latest.in_tree(&path), Seen::Unknown);
                named.extend((is_unseen && path.is_file()).then_some(path));
            } else {
                named.extend(with_surroundings(path, &mut state.bulky));
            }
        }
        self.look_at(&mut state, &named);
        Reach { named, ..reach }
    }

    /// Looks after a call. The walk waits for the last call of the batch that needs one.
    pub fn leave(&self, reach: &Reach) {
        let mut state = self.state();
        state.walkers = state.walkers.saturating_sub(reach.is_anywhere.into());
        if reach.is_anywhere && state.walkers == 0 {
            self.walk(&mut state);
        } else {
            self.look_at(&mut state, &reach.named);
        }
    }

    /// Looks now, at all that `reach` covers.
    pub fn look(&self, reach: &Reach) -> Snapshot {
        let mut state = self.state();
        if reach.is_anywhere {
            self.walk(&mut state);
        }
        self.look_at(&mut state, &reach.named);
        state.latest.clone()
    }

    fn walk(&self, state: &mut State) {
        if self.setup.may_walk && !state.is_too_large {
            state.walks += 1;
            let mut tree = scan::scan(&self.setup, state.latest.tree.as_deref(), &mut state.bulky);
            state.is_too_large = tree.is_none();
            tree.iter_mut().for_each(|tree| content::identify(tree, self.hash));
            state.latest.tree = tree.map(Arc::new);
        }
        let named: Vec<_> = state.latest.named.keys().cloned().collect();
        self.look_at(state, &named);
    }

    fn look_at(&self, state: &mut State, paths: &[PathBuf]) {
        let allowance = content::Allowance::default();
        let see = |path: &PathBuf| match content::see(path, state.latest.get(path), self.hash, &allowance) {
            Seen::Present(node) if node.kind == Kind::Folder && state.bulky.contains(path) => {
                (path.clone(), Seen::Present(Node { kind: Kind::Bulk, ..node }))
            }
            seen => (path.clone(), seen),
        };
        let seen: BTreeMap<_, _> = paths.iter().map(see).collect();
        if !seen.is_empty() {
            Arc::make_mut(&mut state.latest.named).extend(seen);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// `path`, the missing folders that writing it would make, and what it holds if it is a folder that is not bulky.
fn with_surroundings(path: PathBuf, bulky: &mut HashSet<PathBuf>) -> Vec<PathBuf> {
    let missing = path.ancestors().skip(1).take_while(|folder| folder.symlink_metadata().is_err());
    let mut paths: Vec<_> = missing.map(Path::to_owned).collect();
    if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        let mut inner = Vec::new();
        let walked = walk::each_entry(&path, MAX_IN_NAMED_FOLDER, |entry, _| {
            inner.push(entry.to_owned());
            !ignores::is_version_control(entry.file_name().unwrap_or_default())
        });
        match walked {
            Some(_) => paths.append(&mut inner),
            None => drop(bulky.insert(path.clone())),
        }
    }
    paths.push(path);
    paths
}
