//! Making a planned restore. What it replaces is saved and journalled first, so a kill at any point loses nothing.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::disk::Disk;
use super::history;
use super::journal::{self, Intent, Item, RestoreRecord};
use super::log::{Outline, Why};
use super::objects::Objects;
use super::plan::Plan;
use super::store::{Locked, RESTORES, Store, private_file, private_folder};
use super::version::Version;
use crate::files::{is_same_path, real_path};
use crate::workspace::{Kind, Node};

/// A file is written under this name beside its place, and then renamed.
pub const DRAFT: &str = ".belay-restoring";

/// An item that is about to be done, with what stands at its path.
struct Job<'a> {
    at: usize,
    item: &'a Item,
    path: PathBuf,
    node: Option<Node>,
}

type Failures = BTreeMap<usize, Why>;

impl Store {
    /// Does what `plan` says, where the files are still as it found them. Gives what was done.
    pub fn restore(&self, plan: &Plan) -> Result<Outline> {
        let mut locked = self.lock()?;
        let killed: Vec<_> = history::restores(self, &mut 0).into_iter().filter(|it| it.done.is_none()).collect();
        for item in killed.iter().flat_map(|restore| &restore.intent.items) {
            let draft = self.root().join(&item.path.0).with_file_name(DRAFT);
            in_real_folder(&draft).and_then(|()| fs::remove_file(&draft)).ok();
        }
        let mut failures = Failures::new();
        let jobs = prepare(&plan.intent.items, &locked, &mut failures);
        let jobs = jobs.context("Nothing was changed, since the files could not be saved first")?;

        // The killed restore's own record stays, since only it knows what the files were before.
        let resumed = killed.iter().find(|it| Some(it.number) == plan.resumes);
        let (number, recorded) = match resumed {
            Some(restore) => (restore.number, &restore.intent.items),
            None => {
                let (number, intent) =
                    (locked.next_number(RESTORES)?, Intent { time: journal::now(), ..plan.intent.clone() });
                locked.append(RESTORES, number, &RestoreRecord::Intent(intent))?;
                (number, &plan.intent.items)
            }
        };
        carry_out(jobs, &locked.objects, &mut failures);
        let done = plan.intent.items.iter().enumerate().filter(|(at, _)| !failures.contains_key(at));
        let done: HashSet<_> = done.map(|(_, item)| &item.path).collect();
        let failed = (0..recorded.len()).filter(|at| !done.contains(&recorded[*at].path)).collect();
        locked.append(RESTORES, number, &RestoreRecord::Done { time: journal::now(), failed })?;
        Ok(plan.outline_without(&failures))
    }
}

/// Looks at each path again, since the user has had time to edit, and saves what is there.
fn prepare<'a>(items: &'a [Item], locked: &Locked, failures: &mut Failures) -> io::Result<Vec<Job<'a>>> {
    let root = locked.store.root();
    let (mut disk, mut jobs) = (Disk::new(root, locked.store.workspace.hash_kind()), Vec::new());
    for (at, item) in items.iter().enumerate().filter(|(_, item)| item.from != item.to) {
        let path = root.join(&item.path.0);
        let node = disk.at(&path).known().filter(|node| node.as_ref().map(Version::of) == item.from);
        let is_saved = |node: &Node| node.id.is_none_or(|id| locked.objects.read(&id).is_some());
        if let Some(node) = node.flatten().filter(|node| !is_saved(node)) {
            locked.objects.save(&path, &node)?;
        }
        match node.filter(|node| node.is_none_or(|it| it.id.is_none_or(|id| locked.objects.has(&id)))) {
            Some(node) => jobs.push(Job { at, item, path, node }),
            None => drop(failures.insert(at, Why::Changed)),
        }
    }
    Ok(jobs)
}

/// `jobs` are in the order of their paths, so a folder comes before what it holds.
fn carry_out(mut jobs: Vec<Job>, objects: &Objects, failures: &mut Failures) {
    let is_folder = |version: Option<Version>| version.is_some_and(Version::is_folder);
    let mut attempt = |job: &Job, work: &dyn Fn() -> io::Result<()>| {
        if !failures.contains_key(&job.at)
            && let Err(error) = in_real_folder(&job.path).and_then(|()| work())
        {
            let is_changed = matches!(error.kind(), io::ErrorKind::AlreadyExists | io::ErrorKind::DirectoryNotEmpty);
            failures.insert(job.at, if is_changed { Why::Changed } else { Why::Failed });
        }
    };
    for job in &jobs {
        if let Some(from) = job.item.from.filter(|it| it.is_folder() && it.mode & 0o700 != 0o700) {
            attempt(job, &|| set_mode(&job.path, from.mode | 0o700));
        }
    }
    for job in jobs.iter_mut().rev().filter(|job| job.item.from.is_some()) {
        if job.item.to.is_none() || is_folder(job.item.from) != is_folder(job.item.to) {
            let remove =
                || if is_folder(job.item.from) { fs::remove_dir(&job.path) } else { fs::remove_file(&job.path) };
            attempt(job, &|| job.check_unchanged().and_then(|()| remove()));
            job.node = None;
        }
    }
    for job in &jobs {
        match job.item.to {
            Some(to) if !to.is_folder() => attempt(job, &|| write(job, to, objects)),
            Some(_) if job.node.is_none() => attempt(job, &|| make_folder(job)),
            _ => {}
        }
    }
    // Last, since a folder's own mode may forbid writing in it.
    for job in jobs.iter().rev() {
        if let Some(to) = job.item.to.filter(|it| it.is_folder()) {
            attempt(job, &|| set_mode(&job.path, to.mode));
        }
    }
}

impl Job<'_> {
    fn check_unchanged(&self) -> io::Result<()> {
        let is_same = match (self.node, Node::at(&self.path)?) {
            // Removing or renaming a hard link moves the change time of the file's other names.
            (Some(was), Some(now)) if was.kind == now.kind => {
                now.kind == Kind::Folder || (was.modified, was.size, was.mode) == (now.modified, now.size, now.mode)
            }
            (was, now) => was.is_none() && now.is_none(),
        };
        if is_same { Ok(()) } else { Err(io::ErrorKind::AlreadyExists.into()) }
    }

    /// When root restores a user's file, it stays the user's.
    #[cfg(unix)]
    fn keep_owner(&self, made: &Path) {
        use std::os::unix::fs::{MetadataExt, lchown};
        let model = if self.node.is_some() { Some(&*self.path) } else { self.path.parent() };
        if let Some(model) = model.and_then(|it| it.symlink_metadata().ok())
            && (self.node.is_some() || model.mode() & 0o1000 == 0)
        {
            lchown(made, Some(model.uid()), Some(model.gid())).ok();
        }
    }

    #[cfg(not(unix))]
    fn keep_owner(&self, _: &Path) {}
}

fn in_real_folder(path: &Path) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    if folder.is_dir() && is_same_path(&real_path(folder), folder) {
        Ok(())
    } else {
        Err(io::ErrorKind::NotADirectory.into())
    }
}

fn make_folder(job: &Job) -> io::Result<()> {
    job.check_unchanged().and_then(|()| private_folder(&job.path))?;
    job.keep_owner(&job.path);
    Ok(())
}

fn write(job: &Job, to: Version, objects: &Objects) -> io::Result<()> {
    let bytes = to.id.and_then(|id| objects.read(&id)).ok_or(io::ErrorKind::NotFound)?;
    let draft = job.path.with_file_name(DRAFT);
    let replace = || {
        if to.kind == Kind::Link {
            make_link(bytes, &draft)?;
            job.keep_owner(&draft);
        } else {
            let mut file: File = private_file().write(true).create_new(true).open(&draft)?;
            file.write_all(&bytes)?;
            job.keep_owner(&draft);
            set_mode(&draft, to.mode)?;
        }
        job.check_unchanged().and_then(|()| fs::rename(&draft, &job.path))
    };
    replace().inspect_err(|_| drop(fs::remove_file(&draft)))
}

#[cfg(unix)]
fn make_link(target: Vec<u8>, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(<std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(target), path)
}

#[cfg(windows)]
fn make_link(target: Vec<u8>, path: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    let target = PathBuf::from(String::from_utf8(target).map_err(io::Error::other)?);
    if path.with_file_name(&target).is_dir() { symlink_dir(target, path) } else { symlink_file(target, path) }
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = path.metadata()?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}
