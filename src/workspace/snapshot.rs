//! The files at one moment, and how two such moments differ.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ignores::{Class, Ignores};
use super::stat::{Kind, Node};

/// What is known of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    /// Nothing is there.
    Absent,
    /// It was not looked at, or could not be.
    Unknown,
    /// This is there.
    Present(Node),
}

impl Seen {
    /// What is there, if that is known.
    pub fn known(self) -> Option<Option<Node>> {
        match self {
            Self::Absent => Some(None),
            Self::Unknown => None,
            Self::Present(node) => Some(Some(node)),
        }
    }
}

/// One path's step between two snapshots.
#[derive(Clone, Debug)]
pub struct Change {
    /// The path.
    pub path: PathBuf,
    /// What was there, if anything.
    pub before: Option<Node>,
    /// What is there now.
    pub after: Option<Node>,
    /// Whether git tracks it or would, so that it is not ignored, and a walk covers it.
    pub is_source: bool,
    /// Whether a walk has found it to be ignored.
    pub is_ignored: bool,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub name: Box<OsStr>,
    /// What the ignore rules make of it. Git may track it all the same.
    pub class: Class,
    pub is_source: bool,
    /// `None` if it is passed over, or cannot be looked at.
    pub node: Option<Node>,
    /// Whether its content has yet to be identified.
    pub is_pending: bool,
}

/// One folder's listing. It is shared between snapshots for as long as nothing in it changes.
#[derive(Clone)]
pub(super) struct Folder {
    /// The folder itself, just before it was listed.
    pub node: Node,
    /// What its rules were made from, and the rules for its entries.
    pub inherited: (Ignores, Class),
    pub rule_files: Vec<(PathBuf, Option<Node>)>,
    pub ignores: Ignores,
    /// The top of the repository that holds it, if any.
    pub work_tree: Option<Arc<Path>>,
    /// By name.
    pub entries: Vec<Entry>,
}

impl Folder {
    pub fn entry(&self, name: &OsStr) -> Option<&Entry> {
        self.entries.binary_search_by(|entry| (*entry.name).cmp(name)).ok().map(|at| &self.entries[at])
    }
}

/// The folders that could be listed. The keys are bytes, which hash much faster than a path's components.
pub(super) type Tree = HashMap<Arc<OsStr>, Arc<Folder>>;

/// A project's files at one moment. It is cheap to clone, and never changes.
#[derive(Clone, Default)]
pub struct Snapshot {
    /// From the last walk, if there has been one.
    pub(super) tree: Option<Arc<Tree>>,
    /// The paths that calls have named. These are never older than the walk.
    pub(super) named: Arc<BTreeMap<PathBuf, Seen>>,
}

impl Snapshot {
    /// Whether it holds a walk.
    pub fn has_tree(&self) -> bool {
        self.tree.is_some()
    }

    /// What it knows of `path`.
    pub fn get(&self, path: &Path) -> Seen {
        self.named.get(path).copied().unwrap_or_else(|| self.in_tree(path))
    }

    /// Whether a call has named `path`.
    pub fn is_named(&self, path: &Path) -> bool {
        self.named.contains_key(path)
    }

    pub(super) fn in_tree(&self, path: &Path) -> Seen {
        for part in path.ancestors() {
            let Some((folder, name)) = part.parent().and_then(|it| self.folder(it)).zip(part.file_name()) else {
                continue;
            };
            return match folder.entry(name).map(|entry| entry.node) {
                None => Seen::Absent,
                Some(Some(node)) if part == path => Seen::Present(node),
                Some(Some(node)) if node.has_content() => Seen::Absent,
                // It lies in a folder that was not listed.
                Some(_) => Seen::Unknown,
            };
        }
        Seen::Unknown
    }

    fn folder(&self, path: &Path) -> Option<&Arc<Folder>> {
        self.tree.as_ref()?.get(path.as_os_str())
    }

    fn entry(&self, path: &Path) -> Option<&Entry> {
        self.folder(path.parent()?)?.entry(path.file_name()?)
    }

    /// Whether `is_fine` holds of `top` and of all that `matters` in it. It does not if a folder could not be listed.
    pub fn all_under(
        &self,
        top: &Path,
        matters: impl Fn(&Path) -> bool,
        is_fine: impl Fn(&Path, Seen) -> bool,
    ) -> bool {
        let mut pending = vec![top.to_owned()];
        while let Some(path) = pending.pop() {
            let seen = self.get(&path);
            let is_folder = matches!(seen, Seen::Present(node) if node.kind == Kind::Folder);
            // The project's top is listed, though no folder has it as an entry.
            match self.folder(&path).filter(|_| is_folder || seen == Seen::Unknown) {
                Some(it) => pending.extend(it.entries.iter().map(|it| path.join(&*it.name)).filter(|it| matters(it))),
                None if is_folder || !is_fine(&path, seen) => return false,
                None => {}
            }
        }
        true
    }

    /// What differs from `earlier`, in the order of the paths. What either does not know is no change.
    pub fn since(&self, earlier: &Self) -> Vec<Change> {
        let mut paths: BTreeSet<PathBuf> = BTreeSet::new();
        if !Arc::ptr_eq(&self.named, &earlier.named) {
            let moved = self.named.iter().filter(|(path, seen)| earlier.named.get(*path) != Some(seen));
            paths.extend(moved.map(|(path, _)| path.clone()));
        }
        if self.has_tree() && earlier.has_tree() {
            for (one, other) in [(self, earlier), (earlier, self)] {
                for (folder, old) in one.folders_unlike(other) {
                    let is_moved = |entry: &&Entry| {
                        old.and_then(|old| old.entry(&entry.name)).is_none_or(|was| was.node != entry.node)
                    };
                    let moved = folder.1.entries.iter().filter(is_moved);
                    paths.extend(moved.map(|entry| folder.0.join(&*entry.name)));
                }
            }
        }
        let change = |path: PathBuf| {
            let (before, after) = (earlier.get(&path).known()?, self.get(&path).known()?);
            let entries = [self.entry(&path), earlier.entry(&path)];
            let is_source = entries.iter().flatten().any(|entry| entry.is_source);
            let is_ignored = !is_source && entries.iter().any(Option::is_some);
            (!are_alike(before, after)).then_some(Change { path, before, after, is_source, is_ignored })
        };
        paths.into_iter().filter_map(change).collect()
    }

    /// The folders that the walk listed and that are not the same in `other`, each with its listing there.
    fn folders_unlike<'a>(&'a self, other: &'a Self) -> Vec<((&'a Path, &'a Folder), Option<&'a Folder>)> {
        let Some(tree) = &self.tree else { return Vec::new() };
        if other.tree.as_ref().is_some_and(|other| Arc::ptr_eq(tree, other)) {
            return Vec::new();
        }
        let pairs = tree.iter().map(|(path, folder)| (Path::new(&**path), folder, other.folder(Path::new(&**path))));
        let unlike = pairs.filter(|(_, folder, old)| old.is_none_or(|old| !Arc::ptr_eq(old, folder)));
        unlike.map(|(path, folder, old)| ((path, &**folder), old.map(|old| &**old))).collect()
    }

    /// The walked folders that are not the same in `earlier`, and those that only `earlier` has.
    pub fn listings_since<'a>(&'a self, earlier: &'a Self) -> (Vec<Listing<'a>>, Vec<&'a Path>) {
        let listings = self.folders_unlike(earlier).into_iter().map(|((path, folder), _)| Listing { path, folder });
        let gone = earlier.folders_unlike(self).into_iter().filter(|(_, now)| now.is_none()).map(|((path, _), _)| path);
        (listings.collect(), gone.collect())
    }
}

/// A folder as a walk saw it.
pub struct Listing<'a> {
    /// Its path.
    pub path: &'a Path,
    folder: &'a Folder,
}

impl<'a> Listing<'a> {
    /// The top of the repository that holds it.
    pub fn work_tree(&self) -> Option<&'a Path> {
        self.folder.work_tree.as_deref()
    }

    /// Its entries by name, each with its node unless it was passed over.
    pub fn entries(&self) -> impl Iterator<Item = (&'a OsStr, Option<&'a Node>)> + use<'a> {
        self.folder.entries.iter().map(|entry| (&*entry.name, entry.node.as_ref()))
    }
}

fn are_alike(one: Option<Node>, other: Option<Node>) -> bool {
    let (Some(one), Some(other)) = (one, other) else { return one.is_none() && other.is_none() };
    one.kind == other.kind
        && one.mode == other.mode
        && match (one.kind, one.id.zip(other.id)) {
            (_, Some((one, other))) => one == other,
            (Kind::Folder | Kind::Repository | Kind::Special, _) => true,
            (Kind::File | Kind::Link | Kind::Bulk, None) => one.has_stamp_of(&other),
        }
}
