//! A project's store: a private folder outside the project, which sessions take turns in.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::journal::{self, Time};
use super::objects::Objects;
use super::version::Name;
use crate::files::read_text;
use crate::workspace::{HashKind, Workspace, blob_id};

const VERSION: u32 = 1;
const PATIENCE: Duration = Duration::from_secs(20);
pub const PROMPTS: &str = "prompts";
pub const RESTORES: &str = "restores";
pub const LEASES: &str = "leases";

/// How much a store may hold, and for how long.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Of content and records.
    pub bytes: u64,
    /// The age at which a prompt is dropped.
    pub days: u64,
}

impl Limits {
    /// Those that the policy sets.
    pub fn of(policy: &crate::policy::Snapshot) -> Self {
        let number = |key| policy.rulebook.settings.get(key).as_u64().unwrap_or(1);
        Self { bytes: number("checkpoints.maxMegabytes") << 20, days: number("checkpoints.maxDays") }
    }
}

/// `store.json`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    version: u32,
    project: Name,
    /// The last number given to a prompt or to a restore. None is given twice.
    last_prompt: u32,
    last_restore: u32,
    pub bytes: u64,
    pub swept: Time,
    pub bytes_after_sweep: u64,
    /// When another project's session may remove the whole store.
    pub expires: Time,
}

impl Header {
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let Some(text) = read_text(&folder.join("store.json"), 1 << 16)? else { return Ok(None) };
        // A full disk can leave it empty, and all that it says can be worked out again.
        let Ok(value) = serde_json::from_str::<serde_json::Value>(&text) else { return Ok(None) };
        ensure!(value["version"] == VERSION, "it has the format {}, which needs a later Belay", value["version"]);
        Ok(Some(serde_json::from_value(value)?))
    }
}

/// Where one project's checkpoints lie. Nothing is made until something is saved.
#[derive(Clone)]
pub struct Store {
    pub(super) folder: PathBuf,
    pub(super) workspace: Arc<Workspace>,
    was_busy: Arc<AtomicBool>,
}

/// The store while no other session can use it.
pub struct Locked<'a> {
    pub store: &'a Store,
    pub objects: Objects,
    pub header: Header,
    stored: Option<Header>,
    _lock: File,
}

impl Store {
    /// That of the workspace's project, among the stores in `parent`.
    pub fn new(parent: &Path, workspace: Arc<Workspace>) -> Self {
        let id = blob_id(HashKind::Sha256, workspace.root().as_os_str().as_encoded_bytes());
        Self {
            folder: parent.join(id.map(|id| id.to_hex_with_len(24).to_string()).unwrap_or_default()),
            workspace,
            was_busy: Arc::default(),
        }
    }

    pub(super) fn root(&self) -> &Path {
        self.workspace.root()
    }

    pub(super) fn exists(&self) -> bool {
        self.folder.exists()
    }

    /// Waits for its turn, makes the store if need be, and settles what dead sessions left.
    pub(super) fn lock(&self) -> Result<Locked<'_>> {
        let open = || -> Result<Locked> {
            for part in [PROMPTS, RESTORES, LEASES] {
                private_folder(&self.folder.join(part))?;
            }
            let lock = lock_file(&self.folder)?;
            self.wait_for(&lock)?;
            let stored = Header::read(&self.folder)?;
            let last = |part| self.numbers(part).last().copied().unwrap_or(0);
            let header = stored.clone().unwrap_or_else(|| Header {
                version: VERSION,
                project: Name(self.root().to_owned()),
                last_prompt: last(PROMPTS),
                last_restore: last(RESTORES),
                bytes: 0,
                swept: 0,
                bytes_after_sweep: 0,
                expires: Time::MAX,
            });
            let mut locked = Locked { store: self, objects: Objects::new(&self.folder), header, stored, _lock: lock };
            locked.recover()?;
            Ok(locked)
        };
        open().with_context(|| format!("The store at {} cannot be used", self.folder.display()))
    }

    /// A suspended Pi may hold the lock for ever. After one vain wait, the next ones are short.
    fn wait_for(&self, lock: &File) -> Result<()> {
        let patience = if self.was_busy.load(Ordering::Relaxed) { PATIENCE / 100 } else { PATIENCE };
        let start = Instant::now();
        loop {
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) if start.elapsed() < patience => std::thread::sleep(start.elapsed() / 8),
                tried => {
                    self.was_busy.store(tried.is_err(), Ordering::Relaxed);
                    return tried.context("another process does not let go of it");
                }
            }
        }
    }

    pub(super) fn file(&self, part: &str, number: u32) -> PathBuf {
        self.folder.join(part).join(format!("{number}.jsonl"))
    }

    /// The numbers of the prompts or the restores that it holds, in order.
    pub(super) fn numbers(&self, part: &str) -> Vec<u32> {
        let number = |file: PathBuf| file.file_stem()?.to_str()?.parse().ok();
        let mut numbers: Vec<u32> = files_in(&self.folder.join(part)).filter_map(number).collect();
        numbers.sort_unstable();
        numbers
    }
}

impl Locked<'_> {
    /// The number for a new prompt or restore.
    pub fn next_number(&mut self, part: &str) -> io::Result<u32> {
        let last = if part == PROMPTS { &mut self.header.last_prompt } else { &mut self.header.last_restore };
        *last += 1;
        let number = *last;
        self.save_header().map(|()| number)
    }

    pub fn append(&mut self, part: &str, number: u32, record: &impl Serialize) -> io::Result<()> {
        self.header.bytes += journal::append(&self.store.file(part, number), record)? as u64;
        Ok(())
    }

    /// How much it holds by now.
    pub fn bytes(&self) -> u64 {
        self.header.bytes + self.objects.added()
    }

    fn save_header(&mut self) -> io::Result<()> {
        let header = Header { bytes: self.bytes(), ..self.header.clone() };
        if self.stored.as_ref() == Some(&header) {
            return Ok(());
        }
        // One small write in place is atomic against a kill. To replace the file would make ext4 wait for the disk.
        let text = format!("{:<1$}", serde_json::to_string(&header)?, self.store.root().as_os_str().len() * 6 + 256);
        private_file()
            .write(true)
            .create(true)
            .open(self.store.folder.join("store.json"))?
            .write_all(text.as_bytes())?;
        self.stored = Some(header);
        Ok(())
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        // Only the count of bytes can be unsaved by now, and each sweep counts again.
        self.save_header().ok();
    }
}

pub fn lock_file(store: &Path) -> io::Result<File> {
    private_file().write(true).create(true).open(store.join("lock"))
}

pub fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn private_file() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

pub fn private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
