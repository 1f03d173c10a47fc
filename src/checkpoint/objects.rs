//! The content that the store holds: a file for each blob, and hard links to git's packs.
//!
//! A linked pack costs no disk while git has it too, and outlasts `git gc` and the deletion of `.git`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::store::{private_file, private_folder};
use crate::workspace::git::Packs;
use crate::workspace::{HashKind, Node, ObjectId, blob_id, read_content};

pub struct Objects {
    pub loose: PathBuf,
    pub linked: PathBuf,
    packs: OnceLock<Packs>,
    added: AtomicU64,
    /// How many more bytes may be added.
    pub room: u64,
}

impl Objects {
    pub fn new(store: &Path) -> Self {
        let (loose, linked) = (store.join("objects"), store.join("packs"));
        Self { loose, linked, packs: OnceLock::new(), added: AtomicU64::new(0), room: u64::MAX }
    }

    /// The bytes of disk that have been taken through this value.
    pub fn added(&self) -> u64 {
        self.added.load(Ordering::Relaxed)
    }

    pub fn has(&self, id: &ObjectId) -> bool {
        self.is_loose(id) || self.packs(id.kind()).holder(id).is_some()
    }

    pub fn is_loose(&self, id: &ObjectId) -> bool {
        self.file(id).exists()
    }

    /// The bytes of `id`, unless they are missing or damaged.
    pub fn read(&self, id: &ObjectId) -> Option<Vec<u8>> {
        let is_sound = |bytes: &Vec<u8>| blob_id(id.kind(), bytes) == Some(*id);
        let loose = fs::read(self.file(id)).ok();
        if loose.as_ref().is_some_and(is_sound) {
            return loose;
        }
        // Otherwise the damaged copy would keep a good one from ever being saved.
        if loose.is_some() {
            fs::remove_file(self.file(id)).ok();
        }
        self.packs(id.kind()).read(id).filter(is_sound)
    }

    /// Copies the file at `path`, unless it is no longer `node`.
    pub fn save(&self, path: &Path, node: &Node) -> io::Result<()> {
        let Some(id) = node.id.filter(|id| !self.is_loose(id)) else { return Ok(()) };
        let Ok(bytes) = read_content(path, node) else { return Ok(()) };
        let is_same = Node::at(path).ok().flatten().is_some_and(|now| node.is_still(&now));
        if is_same || blob_id(id.kind(), &bytes) == Some(id) { self.put(&id, &bytes) } else { Ok(()) }
    }

    pub fn put(&self, id: &ObjectId, bytes: &[u8]) -> io::Result<()> {
        static DRAFTS: AtomicU64 = AtomicU64::new(0);
        let size = disk_size(bytes.len() as u64);
        if self.added() + size > self.room {
            return Err(io::Error::other("the project's files need more room than checkpoints.maxMegabytes gives"));
        }
        let file = self.file(id);
        private_folder(file.parent().unwrap_or(&self.loose))?;
        let draft = file.with_extension(DRAFTS.fetch_add(1, Ordering::Relaxed).to_string());
        let written =
            private_file().write(true).create(true).truncate(true).open(&draft).and_then(|mut it| it.write_all(bytes));
        written.and_then(|()| fs::rename(&draft, file)).inspect_err(|_| drop(fs::remove_file(&draft)))?;
        self.added.fetch_add(size, Ordering::Relaxed);
        Ok(())
    }

    /// Links one of git's packs. That fails across file systems, and the files are then copied.
    pub fn borrow(&mut self, pack: &Path) -> io::Result<()> {
        private_folder(&self.linked)?;
        self.packs.take();
        // The index goes last, since it is what makes a pack count.
        for file in [pack, &pack.with_extension("idx")] {
            match fs::hard_link(file, self.linked.join(file.file_name().unwrap_or_default())) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                linked => linked?,
            }
        }
        Ok(())
    }

    fn packs(&self, hash: HashKind) -> &Packs {
        self.packs.get_or_init(|| Packs::in_folder(&self.linked, hash))
    }

    pub fn file(&self, id: &ObjectId) -> PathBuf {
        let hex = id.to_string();
        self.loose.join(&hex[..2]).join(hex)
    }
}

/// What a file of `length` takes on a usual disk.
pub fn disk_size(length: u64) -> u64 {
    length.max(1).next_multiple_of(4096)
}
