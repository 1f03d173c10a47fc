//! Bounded reads of small text files.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Result, ensure};

/// Reads a regular file of at most `max_bytes`, or gives `None` if there is no such file.
///
/// A byte-order mark is honoured and dropped. Errors do not name the file: the caller does.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<Option<String>> {
    let file = match open_without_waiting(path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        opened => opened?,
    };
    let metadata = file.metadata()?;
    ensure!(metadata.is_file(), "it is not a regular file");
    let mut bytes = Vec::new();
    if metadata.len() <= max_bytes {
        bytes.reserve(metadata.len() as usize);
        file.take(max_bytes + 1).read_to_end(&mut bytes)?;
    }
    ensure!(metadata.len().max(bytes.len() as u64) <= max_bytes, "it is larger than {}", size_in_words(max_bytes));
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed && !text.contains('\0'), "it is not UTF-8 text; save it as UTF-8");
    Ok(Some(text.into_owned()))
}

fn size_in_words(bytes: u64) -> String {
    if bytes >= 1 << 20 { format!("{} MiB", bytes >> 20) } else { format!("{} KiB", bytes >> 10) }
}

/// A plain open of a FIFO waits for a writer for ever.
#[cfg(unix)]
pub(super) const WITHOUT_WAITING: i32 = nix::libc::O_NONBLOCK | nix::libc::O_NOCTTY;

/// Opens `path` to read, even if it is a pipe with no writer.
pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, WITHOUT_WAITING);
    options.read(true).open(path)
}

/// What one `stat` says of a file's version.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// The inode and its change time, which also move when a tool restores the modification time.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            size: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode: (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

impl Stamp {
    /// The stamp of the file at `path`, or `None` if there is none.
    pub fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::from)
    }

    /// Whether the file changed so lately that, on a coarse clock, another change could leave the same stamp.
    pub fn is_fresh(&self) -> bool {
        self.modified.and_then(|time| time.elapsed().ok()).is_some_and(|age| age.as_millis() < 20)
    }
}
