//! Finding the files whose content changed since the last look.
//!
//! A look costs one `lstat` for each file. A folder is listed again, and a file is read, only when its stamp moved.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::SystemTime;

use super::ignores::{self, Ignores};
use super::ledger::Change;
use crate::files::{Stamp, git};

/// In a larger tree, only the files that calls name are watched.
pub const MAX_FILES: usize = 300_000;
/// A larger file, or one past a look's allowance, is known by its stamp alone.
const MAX_READ_BYTES: u64 = 4 << 20;
const ALLOWANCE_BYTES: i64 = 64 << 20;
const COST_OF_OPENING: i64 = 4096;
const MAX_THREADS: usize = 8;

/// One version of a file.
#[derive(Clone)]
struct Seen {
    /// `None` if it was so fresh that another write could leave the same stamp.
    stamp: Option<Stamp>,
    digest: u64,
}

#[derive(Default)]
struct Folder {
    stamp: Option<Stamp>,
    ignore_stamp: Option<Stamp>,
    ignores: Ignores,
    files: HashMap<OsString, Option<Seen>>,
    /// Each with whether it is ignored, and entered only for the files that git tracks in it.
    folders: Vec<(OsString, bool)>,
}

struct Visit {
    path: PathBuf,
    folder: Folder,
    inherited: Ignores,
    is_ignored: bool,
    has_new_rules: bool,
    changes: Vec<Change>,
}

/// A project's files as they were last seen.
pub struct Tree {
    root: PathBuf,
    ignores: Ignores,
    left_out: Vec<PathBuf>,
    index: Option<gix_index::File>,
    folders: HashMap<PathBuf, Folder>,
    named: HashMap<PathBuf, Option<Seen>>,
    last_look: Option<SystemTime>,
    allowance: AtomicI64,
    /// Whether it has more than [`MAX_FILES`].
    pub is_too_large: bool,
}

impl Tree {
    /// Watches `root`, but for the paths in `left_out` and the `regenerable` names.
    pub fn new(root: &Path, left_out: Vec<PathBuf>, regenerable: &[&str]) -> Self {
        let index = git::git_dir(root).join("index");
        let read = |hash| gix_index::File::at(&index, hash, false, Default::default()).ok();
        let index = index.is_file().then(|| read(gix_hash::Kind::Sha1).or_else(|| read(gix_hash::Kind::Sha256)));
        Self {
            root: root.to_owned(),
            ignores: Ignores::outermost(root, regenerable),
            left_out,
            index: index.flatten(),
            folders: HashMap::new(),
            named: HashMap::new(),
            last_look: None,
            allowance: AtomicI64::new(ALLOWANCE_BYTES),
            is_too_large: false,
        }
    }

    /// Watches `file` from now on, even if it is ignored or lies outside.
    pub fn watch(&mut self, file: &Path) {
        let is_walked = (file.parent().and_then(|folder| self.folders.get(folder)).zip(file.file_name()))
            .is_some_and(|(folder, name)| folder.files.contains_key(name));
        if !is_walked && !self.named.contains_key(file) {
            self.named.insert(file.to_owned(), self.see(file, None));
        }
    }

    /// What changed since the last look. The first look finds nothing.
    pub fn look(&mut self) -> Vec<Change> {
        let start = SystemTime::now();
        self.allowance.store(ALLOWANCE_BYTES, Ordering::Relaxed);
        let mut changes = if self.is_too_large { Vec::new() } else { self.walk() };
        changes.retain(|change| !self.named.contains_key(&change.path));
        for (path, before) in std::mem::take(&mut self.named) {
            let after = self.see(&path, before.as_ref());
            changes.extend(difference(&path, before.as_ref(), after.as_ref()));
            self.named.insert(path, after);
        }
        self.last_look = Some(start);
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        changes
    }

    fn walk(&mut self) -> Vec<Change> {
        let mut known = std::mem::take(&mut self.folders);
        let mut visit = |path: PathBuf, inherited, is_ignored, has_new_rules| {
            let folder = known.remove(&path).unwrap_or_default();
            Visit { path, folder, inherited, is_ignored, has_new_rules, changes: Vec::new() }
        };
        let mut level = vec![visit(self.root.clone(), self.ignores.clone(), false, false)];
        let (mut changes, mut count) = (Vec::new(), 0);
        while !level.is_empty() {
            in_parallel(&mut level, |visit| self.refresh(visit));
            for mut done in std::mem::take(&mut level) {
                let Visit { path, folder, has_new_rules, .. } = &done;
                let inner = folder.folders.iter();
                level.extend(
                    inner.map(|(name, ignored)| {
                        visit(path.join(name), folder.ignores.clone(), *ignored, *has_new_rules)
                    }),
                );
                count += folder.files.len() + 1;
                changes.append(&mut done.changes);
                self.folders.insert(done.path, done.folder);
            }
            if count > MAX_FILES {
                self.is_too_large = true;
                self.folders = HashMap::new();
                return Vec::new();
            }
        }
        for (path, folder) in known {
            changes.extend(deletions(&path, folder.files));
        }
        changes
    }

    fn refresh(&self, visit: &mut Visit) {
        let (stamp, ignore_file) = (Stamp::of(&visit.path), visit.path.join(".gitignore"));
        let is_unlisted = stamp.is_none() || stamp != visit.folder.stamp;
        let ignore_stamp =
            (is_unlisted || visit.folder.ignore_stamp.is_some()).then(|| Stamp::of(&ignore_file)).flatten();
        visit.has_new_rules |= ignore_stamp != visit.folder.ignore_stamp;
        if is_unlisted || visit.has_new_rules {
            visit.folder.stamp = stamp.filter(|stamp| !stamp.is_fresh());
            visit.folder.ignores = visit.inherited.clone();
            if ignore_stamp.is_some() {
                visit.folder.ignores = visit.inherited.clone().with_file(&visit.path, &ignore_file);
            }
            visit.folder.ignore_stamp = ignore_stamp;
            self.list(visit);
        }
        let mut path = visit.path.clone();
        for (name, seen) in &mut visit.folder.files {
            path.push(name);
            let now = self.see(&path, seen.as_ref());
            // A file that an edit to `.gitignore` uncovers is not new.
            let is_uncovered = || visit.has_new_rules && seen.is_none() && self.is_older_than_last_look(&path);
            if self.last_look.is_some() {
                visit.changes.extend(difference(&path, seen.as_ref(), now.as_ref()).filter(|_| !is_uncovered()));
            }
            *seen = now;
            path.pop();
        }
    }

    fn is_older_than_last_look(&self, path: &Path) -> bool {
        let stamp = path.symlink_metadata().and_then(|metadata| metadata.modified());
        let age = stamp.ok().zip(self.last_look).and_then(|(modified, look)| look.duration_since(modified).ok());
        age.is_some_and(|age| age.as_millis() > 20)
    }

    fn list(&self, visit: &mut Visit) {
        let mut before = std::mem::take(&mut visit.folder.files);
        visit.folder.folders.clear();
        for entry in fs::read_dir(&visit.path).into_iter().flatten().flatten().take(MAX_FILES + 1) {
            let (name, path) = (entry.file_name(), entry.path());
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let is_ignored = visit.is_ignored || visit.folder.ignores.hide(&path, is_folder);
            if ignores::is_state(&path)
                || self.left_out.contains(&path)
                || (is_ignored && !self.tracks(&path, is_folder))
            {
                continue;
            }
            if is_folder {
                visit.folder.folders.push((name, is_ignored));
            } else {
                let seen = before.remove(&name).flatten();
                visit.folder.files.insert(name, seen);
            }
        }
        visit.changes.extend(deletions(&visit.path, before));
    }

    fn name_in_git(&self, path: &Path) -> Option<String> {
        Some(path.strip_prefix(&self.root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    fn tracks(&self, path: &Path, is_folder: bool) -> bool {
        self.index.as_ref().zip(self.name_in_git(path)).is_some_and(|(index, name)| match is_folder {
            true => index.prefixed_entries(format!("{name}/").as_bytes().into()).is_some_and(|all| !all.is_empty()),
            false => index.entry_by_path(name.as_bytes().into()).is_some(),
        })
    }

    fn see(&self, path: &Path, before: Option<&Seen>) -> Option<Seen> {
        let metadata = path.symlink_metadata().ok().filter(|metadata| metadata.is_file() || metadata.is_symlink())?;
        let stamp = Stamp::from(&metadata);
        if let Some(before) = before.filter(|before| before.stamp.as_ref() == Some(&stamp)) {
            return Some(before.clone());
        }
        let id = self.id_in_index(path, &metadata).or_else(|| self.read_id(path, &metadata));
        let digest = id.map_or_else(|| digest(&stamp), |id| digest(&(id.as_bytes(), is_executable(&metadata))));
        Some(Seen { digest, stamp: Some(stamp).filter(|stamp| !stamp.is_fresh()) })
    }

    /// Git has already hashed every clean file, so the first look need not read them.
    fn id_in_index(&self, path: &Path, metadata: &Metadata) -> Option<gix_hash::ObjectId> {
        let index = self.index.as_ref().filter(|_| self.last_look.is_none())?;
        let entry = index.entry_by_path(self.name_in_git(path)?.as_bytes().into())?;
        let modified = metadata.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        let (modified, stat) = ((modified.as_secs() as i64, modified.subsec_nanos()), entry.stat);
        let is_clean = modified == (stat.mtime.secs.into(), stat.mtime.nsecs) && metadata.len() == u64::from(stat.size);
        (is_clean && modified < (index.timestamp().unix_seconds(), index.timestamp().nanoseconds())).then_some(entry.id)
    }

    fn read_id(&self, path: &Path, metadata: &Metadata) -> Option<gix_hash::ObjectId> {
        let cost = metadata.len() as i64 + COST_OF_OPENING;
        if metadata.len() > MAX_READ_BYTES || self.allowance.fetch_sub(cost, Ordering::Relaxed) < 0 {
            return None;
        }
        let bytes = match metadata.is_symlink() {
            true => fs::read_link(path).ok()?.into_os_string().into_encoded_bytes(),
            false => fs::read(path).ok()?,
        };
        let mut hasher =
            gix_hash::hasher(self.index.as_ref().map_or(gix_hash::Kind::Sha1, |index| index.object_hash()));
        hasher.update(format!("blob {}\0", bytes.len()).as_bytes());
        hasher.update(&bytes);
        hasher.try_finalize().ok()
    }
}

/// A short fingerprint of `value`.
pub fn digest(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}

fn difference(path: &Path, before: Option<&Seen>, after: Option<&Seen>) -> Option<Change> {
    let (before, after) = (before.map(|seen| seen.digest), after.map(|seen| seen.digest));
    let spell = |digest: Option<u64>| digest.map(|digest| format!("{digest:x}"));
    (before != after).then(|| Change { path: path.to_owned(), before: spell(before), after: spell(after) })
}

/// Those of `files` that are gone, and not merely ignored now.
fn deletions(folder: &Path, files: HashMap<OsString, Option<Seen>>) -> impl Iterator<Item = Change> {
    let files = files.into_iter().map(|(name, seen)| (folder.join(name), seen));
    files.filter(|(path, _)| !path.is_file()).filter_map(|(path, seen)| difference(&path, seen.as_ref(), None))
}

fn in_parallel<T: Send>(items: &mut [T], work: impl Fn(&mut T) + Sync) {
    let helpers = match items.len() / 4 {
        0 => 0,
        wanted => std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS).min(wanted + 1) - 1,
    };
    let queue = Mutex::new(items.iter_mut());
    let drain = || std::iter::from_fn(|| queue.lock().ok()?.next()).for_each(&work);
    std::thread::scope(|scope| {
        for _ in 0..helpers {
            scope.spawn(drain);
        }
        drain();
    });
}
