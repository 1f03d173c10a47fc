//! A running session's file in the store. It is locked for as long as the session lives, and lists the project as it
//! stood before the latest batch. That is what undo has to go by if Pi is killed in mid-call.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::journal;
use super::objects::Objects;
use super::store::{LEASES, Locked, files_in, private_file};
use super::version::{Name, Version};
use crate::workspace::git::{Packs, Repository};
use crate::workspace::{HashKind, Listing, Node, Snapshot, walk};

/// A folder's entries. One that was passed over has no version.
pub type Entries = Vec<(Name, Option<Version>)>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Line {
    /// It counts on the linked pack of this name.
    Pack(String),
    /// A later line for the same folder replaces this. With no entries, it is no longer listed.
    Folder(Name, Option<Entries>),
}

/// A lease's lines, folded.
#[derive(Default)]
pub struct Baseline {
    pub packs: Vec<String>,
    pub folders: BTreeMap<Name, Entries>,
}

impl Baseline {
    pub fn read(lease: &Path) -> io::Result<Self> {
        let mut baseline = Self::default();
        for line in journal::read(&lease.with_extension("jsonl"))?.0 {
            match line {
                Line::Pack(name) => baseline.packs.push(name),
                Line::Folder(path, Some(entries)) => drop(baseline.folders.insert(path, entries)),
                Line::Folder(path, None) => drop(baseline.folders.remove(&path)),
            }
        }
        Ok(baseline)
    }
}

/// The listing of the last session that had one.
pub const LATEST: &str = "latest.jsonl";

/// The listings of the leases in `store`.
pub fn listings(store: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files_in(&store.join(LEASES)).filter(|file| file.extension().is_some_and(|ending| ending == "jsonl"))
}

/// Whether a session still holds the lease whose lock file is `lock`.
pub fn is_held(lock: &Path) -> bool {
    File::open(lock).is_ok_and(|file| file.try_lock().is_err())
}

/// The prompt that a lease which nobody holds last wrote to.
pub fn last_prompt(lock: &Path) -> Option<u32> {
    fs::read_to_string(lock).ok()?.trim().parse().ok()
}

pub struct Lease {
    pub name: String,
    /// It holds the number of the latest prompt. The lines lie apart, since Windows lets nobody read a locked file.
    lock: (PathBuf, File),
    lines: File,
    /// The walk that the lines describe, and whose content is saved.
    based: Snapshot,
    prompt: Option<u32>,
    /// The length of the lines when they were last written whole.
    whole_length: u64,
}

impl Lease {
    pub fn take(store: &Locked) -> io::Result<Self> {
        let name = format!("{:x}-{:x}", crate::workspace::now(), std::process::id());
        let path = store.store.folder.join(LEASES).join(format!("{name}.lock"));
        let lines = private_file().write(true).create_new(true).open(path.with_extension("jsonl"))?;
        let file = private_file().write(true).create_new(true).open(&path)?;
        file.lock()?;
        Ok(Self { name, lock: (path, file), lines, based: Snapshot::default(), prompt: None, whole_length: 0 })
    }

    /// False once somebody has removed the store.
    pub fn is_in_place(&self) -> bool {
        self.lock.0.exists()
    }

    pub fn note_prompt(&mut self, number: u32) -> io::Result<()> {
        if self.prompt != Some(number) {
            self.lock.1.rewind().and_then(|()| self.lock.1.write_all(format!("{number:<10}").as_bytes()))?;
            self.prompt = Some(number);
        }
        Ok(())
    }

    /// Saves all content of `snapshot` that is new since the last time, and lists it.
    pub fn rebase(&mut self, snapshot: &Snapshot, store: &mut Locked) -> io::Result<()> {
        let root = store.store.root();
        // Most of the lines are outdated by now. No batch is under way, so nothing is lost if this is cut short.
        if self.lines.stream_position()? > 4 * self.whole_length + (1 << 20) {
            self.lines.set_len(0).and_then(|()| self.lines.rewind())?;
            self.based = Snapshot::default();
        }
        let (listings, gone) = snapshot.listings_since(&self.based);
        let (packs, saved) = save_all(&listings, store.store.workspace.hash_kind(), &mut store.objects);
        let entry = |(name, node): (&OsStr, Option<&Node>)| (Name(name.into()), node.map(Version::of));
        let listed =
            listings.iter().map(|it| Line::Folder(Name::of(it.path, root), Some(it.entries().map(entry).collect())));
        let unlisted = gone.iter().map(|path| Line::Folder(Name::of(path, root), None));
        self.write(packs.into_iter().map(Line::Pack).chain(listed).chain(unlisted))?;
        if !self.based.has_tree() {
            self.whole_length = self.lines.stream_position()?;
        }
        // After a full disk, the next batch tries again. The store's own limit would only be met again.
        if !saved.as_ref().is_err_and(|error| error.kind() != io::ErrorKind::Other) {
            self.based = snapshot.clone();
        }
        saved
    }

    fn write(&self, lines: impl IntoIterator<Item = Line>) -> io::Result<()> {
        let mut out = io::BufWriter::with_capacity(1 << 16, &self.lines);
        for line in lines {
            out.write_all(b"\n")?;
            serde_json::to_writer(&mut out, &line)?;
        }
        out.flush()
    }
}

/// Links the packs that hold the listed files, and copies the rest, the smallest first. Gives the packs' names.
fn save_all(listings: &[Listing], hash: HashKind, objects: &mut Objects) -> (Vec<String>, io::Result<()>) {
    let mut repositories: HashMap<&Path, (Packs, Vec<Option<bool>>)> = HashMap::new();
    let (mut names, mut copies) = (Vec::new(), Vec::new());
    for listing in listings {
        let mut packs = listing.work_tree().map(|top| {
            repositories.entry(top).or_insert_with(|| {
                let packs = Packs::in_folder(&Repository::at(top).common.join("objects/pack"), hash);
                let linked = vec![None; packs.files().len()];
                (packs, linked)
            })
        });
        for (name, node) in listing.entries() {
            let Some((node, id)) = node.and_then(|node| Some((node, node.id?))) else { continue };
            let is_borrowed = packs.as_mut().and_then(|(packs, linked)| {
                let at = packs.holder(&id)?;
                Some(*linked[at].get_or_insert_with(|| {
                    let file = &packs.files()[at];
                    names.extend(file.file_stem().map(|stem| stem.to_string_lossy().into_owned()));
                    objects.borrow(file).is_ok()
                }))
            });
            if is_borrowed != Some(true) {
                copies.push((listing.path.join(name), node));
            }
        }
    }
    (names, copy_all(copies, objects))
}

/// Saves each of `files`, the smallest first. Gives the first fault.
pub fn copy_all(mut files: Vec<(PathBuf, &Node)>, objects: &Objects) -> io::Result<()> {
    files.sort_by_key(|(_, node)| node.size);
    let fault = Mutex::new(None);
    walk::in_parallel(&mut files, |(path, node)| {
        if let Err(error) = objects.save(path, node)
            && let Ok(mut fault) = fault.lock()
        {
            fault.get_or_insert(error);
        }
    });
    fault.into_inner().ok().flatten().map_or(Ok(()), Err)
}

/// Removes a lease that nobody holds. Its listing is kept as the latest, so that the next session need not copy again.
pub fn retire(lock: &Path, store: &Path) -> io::Result<()> {
    let lines = lock.with_extension("jsonl");
    let has_listing = fs::metadata(&lines).is_ok_and(|file| file.len() > 0);
    if has_listing { fs::rename(lines, store.join(LATEST)) } else { fs::remove_file(lines) }.ok();
    fs::remove_file(lock)
}
