//! Walking a project for a snapshot.
//!
//! It costs one `lstat` for each file. A folder is listed again only when its stamp or its rules moved.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::git::Index;
use super::ignores::{Class, Derived, Ignores, is_version_control};
use super::snapshot::{Entry, Folder, Tree};
use super::stat::{Kind, Node, OpenFolder};
use super::{Setup, walk};

/// In a larger tree, only the files that calls name are watched.
pub const MAX_FILES: usize = 300_000;
/// An ignored folder with more entries than this is not followed, unless it had fewer when it was first seen.
const MAX_IGNORED: usize = 2000;
const MAX_IGNORED_ONCE_FOLLOWED: usize = 20_000;

struct Visit {
    path: PathBuf,
    node: Node,
    inherited: (Ignores, Class),
    work_tree: Option<Arc<Path>>,
    index: Option<Arc<Index>>,
    /// The outermost ignored folder that holds it.
    ignored_top: Option<Arc<Path>>,
    /// Its last listing at first, and then the new one. `None` if it cannot be listed.
    folder: Option<Arc<Folder>>,
}

struct Scan<'a> {
    setup: &'a Setup,
    derived: Derived<'a>,
    bulky: &'a HashSet<PathBuf>,
}

/// The tree as it is now, sharing what it can with `last`, or `None` if it has more than [`MAX_FILES`]. Adds the
/// ignored folders that are too large to `bulky`.
pub fn scan(setup: &Setup, last: Option<&Tree>, bulky: &mut HashSet<PathBuf>) -> Option<Tree> {
    bulky.retain(|folder| folder.exists());
    let (tree, found) = Scan { setup, derived: Derived::new(&setup.regenerable), bulky }.run(last, last)?;
    if found.is_empty() {
        return Some(tree);
    }
    bulky.extend(found);
    Some(Scan { setup, derived: Derived::new(&setup.regenerable), bulky }.run(Some(&tree), last)?.0)
}

impl Scan<'_> {
    /// Gives the tree, and the folders that proved too large. Listings are reused from `known`.
    fn run(&self, known: Option<&Tree>, last: Option<&Tree>) -> Option<(Tree, Vec<PathBuf>)> {
        let known = |path: &Path| known?.get_key_value(path.as_os_str());
        let path = self.setup.root.clone();
        let Ok(Some(node)) = Node::at(&path) else { return Some(Default::default()) };
        let (inherited, folder) = ((Ignores::default(), Class::Source), known(&path).map(|(_, it)| it.clone()));
        let top = Visit { path, node, inherited, work_tree: None, index: None, ignored_top: None, folder };
        let most_in = |top: &Path| match last.is_some_and(|last| last.contains_key(top.as_os_str())) {
            true => MAX_IGNORED_ONCE_FOLLOWED,
            false => MAX_IGNORED,
        };
        let mut tree = Tree::with_capacity(last.map_or(0, Tree::len));
        let (mut count, mut ignored) = (0, HashMap::<Arc<Path>, usize>::new());
        walk::walk(
            top,
            |visit| visit.folder = self.refresh(visit),
            |visit, next| {
                let Some(folder) = visit.folder else { return Some(()) };
                if let Some(top) = visit.ignored_top.as_ref().filter(|_| visit.inherited.1 == Class::Ignored) {
                    let held = ignored.entry(top.clone()).or_default();
                    *held += folder.entries.len();
                    if *held > most_in(top) {
                        return Some(());
                    }
                }
                for entry in &folder.entries {
                    let Some(node) = entry.node.filter(|it| matches!(it.kind, Kind::Folder | Kind::Bulk)) else {
                        continue;
                    };
                    if node.kind == Kind::Bulk && !entry.is_source {
                        continue;
                    }
                    let path = visit.path.join(&*entry.name);
                    let class = if node.kind == Kind::Bulk { Class::Derived } else { entry.class };
                    let own_top = || (class == Class::Ignored).then(|| Arc::from(&*path));
                    next.push(Visit {
                        node,
                        inherited: (folder.ignores.clone(), class),
                        work_tree: folder.work_tree.clone(),
                        index: visit.index.clone(),
                        ignored_top: visit.ignored_top.clone().or_else(own_top),
                        folder: known(&path).map(|(_, it)| it.clone()),
                        path,
                    });
                }
                count += folder.entries.len();
                tree.insert(
                    known(&visit.path).map_or_else(|| visit.path.as_os_str().into(), |it| it.0.clone()),
                    folder,
                );
                (count <= MAX_FILES).then_some(())
            },
        )?;
        let too_large = ignored.into_iter().filter(|(top, held)| *held > most_in(top));
        Some((tree, too_large.map(|(top, _)| top.to_path_buf()).collect()))
    }

    /// The folder as it is now. It stays the same `Arc` unless something in it moved.
    fn refresh(&self, visit: &mut Visit) -> Option<Arc<Folder>> {
        let open = OpenFolder::at(&visit.path).ok()?;
        let last = visit.folder.take();
        let mut folder =
            match last.clone().filter(|last| last.node.is_still(&visit.node) && has_same_rules(last, visit)) {
                Some(folder) if folder.work_tree == visit.work_tree || is_top(&folder, &visit.path) => folder,
                _ => Arc::new(self.list(visit, last.as_deref())?),
            };
        if is_top(&folder, &visit.path) {
            visit.index = Some(Index::of(&visit.path));
        }
        for at in 0..folder.entries.len() {
            let entry = &folder.entries[at];
            let is_tracked = || visit.index.as_ref().is_some_and(|index| index.holds(&visit.path.join(&*entry.name)));
            let is_source = entry.class == Class::Source || is_tracked();
            let now = match (entry.class != Class::Derived || is_source).then(|| open.node(&entry.name)) {
                Some(Ok(Some(node))) => Some(self.marked(node, &visit.path, entry)),
                _ => None,
            };
            let is_same = match (&entry.node, &now) {
                (Some(was), Some(now)) => was.kind == now.kind && was.is_still(now),
                (was, now) => was.is_none() && now.is_none(),
            };
            if !is_same || entry.is_source != is_source {
                let entry = &mut Arc::make_mut(&mut folder).entries[at];
                entry.is_source = is_source;
                if !is_same {
                    (entry.node, entry.is_pending) = (now, now.is_some_and(|node| node.has_content()));
                }
            }
        }
        Some(folder)
    }

    fn marked(&self, node: Node, folder: &Path, entry: &Entry) -> Node {
        if node.kind != Kind::Folder || entry.class != Class::Ignored {
            node
        } else if is_version_control(&entry.name) {
            Node { kind: Kind::Repository, ..node }
        } else if self.bulky.contains(&folder.join(&*entry.name)) {
            Node { kind: Kind::Bulk, ..node }
        } else {
            node
        }
    }

    fn list(&self, visit: &Visit, last: Option<&Folder>) -> Option<Folder> {
        let listed = walk::list(&visit.path, MAX_FILES).ok()?;
        let has = |name: &str| listed.binary_search_by(|(it, _)| (**it).cmp(OsStr::new(name))).is_ok();
        let (is_repository, (above, around)) = (has(".git"), &visit.inherited);
        let is_top = is_repository || visit.path == self.setup.root;
        let files = if is_top || has(".gitignore") { Ignores::files_in(&visit.path, is_top) } else { Vec::new() };
        let has_same_files = |last: &&Folder| last.rule_files.iter().map(|(file, _)| file).eq(&files);
        let (rule_files, ignores) = match last.filter(has_same_files).filter(|last| has_same_rules(last, visit)) {
            Some(last) => (last.rule_files.clone(), last.ignores.clone()),
            None => {
                let stamps = files.iter().map(|file| (file.clone(), Node::at(file).ok().flatten())).collect();
                let start = if is_top { Ignores::default() } else { above.clone() };
                (stamps, files.iter().fold(start, |ignores, file| ignores.with_file(&visit.path, file)))
            }
        };
        let mut path = visit.path.clone();
        let entries = listed.into_iter().map(|(name, kind)| {
            path.push(&name);
            let class = match self.setup.left_out.iter().any(|it| it.as_os_str() == path.as_os_str()) {
                true => Class::Derived,
                false => ignores.class_of(&path, kind.is_dir(), *around, &self.derived),
            };
            // What was followed stays so, or a script could hide a deletion by ignoring the folder first.
            let was_followed = last.and_then(|it| it.entry(&name)).is_some_and(|it| it.class != Class::Derived);
            let class = if was_followed && *around != Class::Derived { class.min(Class::Ignored) } else { class };
            path.pop();
            let (node, is_pending) =
                last.and_then(|it| it.entry(&name)).map_or((None, false), |it| (it.node, it.is_pending));
            Entry { name: name.into(), class, is_source: class == Class::Source, node, is_pending }
        });
        let entries = entries.collect();
        let work_tree = if is_repository { Some(Arc::from(&*visit.path)) } else { visit.work_tree.clone() };
        Some(Folder { node: visit.node, inherited: visit.inherited.clone(), rule_files, ignores, work_tree, entries })
    }
}

fn is_top(folder: &Folder, path: &Path) -> bool {
    folder.work_tree.as_ref().is_some_and(|top| top.as_os_str() == path.as_os_str())
}

fn has_same_rules(last: &Folder, visit: &Visit) -> bool {
    let is_same = |(file, was): &(PathBuf, Option<Node>)| match (was, Node::at(file).ok().flatten()) {
        (Some(was), Some(now)) => was.is_still(&now),
        (was, now) => was.is_none() && now.is_none(),
    };
    last.inherited.0.is(&visit.inherited.0)
        && last.inherited.1 == visit.inherited.1
        && last.rule_files.iter().all(is_same)
}
