//! What one `lstat` says of a path.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use gix_hash::ObjectId;

const SECOND: i64 = 1_000_000_000;
/// Two ticks of the coarsest clock that stamps files with fractions of a second.
const TICKS: i64 = SECOND / 50;

/// What stands at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A regular file.
    File,
    /// A symbolic link.
    Link,
    /// A folder.
    Folder,
    /// An ignored folder with too many files to follow.
    Bulk,
    /// A version control system's own folder, which is not entered.
    Repository,
    /// A socket, a pipe or a device.
    Special,
}

/// One version of a file, a link or a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    /// What it is.
    pub kind: Kind,
    /// Its permissions.
    pub mode: u32,
    /// Its length in bytes.
    pub size: u64,
    /// The git blob id of its raw bytes, or of a link's target. `None` if it is too large or cannot be read.
    pub id: Option<ObjectId>,
    /// In nanoseconds since 1970.
    pub modified: i64,
    /// When the inode changed, which also moves when a tool restores the modification time.
    pub changed: i64,
    pub(super) inode: u64,
    /// Whether it was so fresh that another write could leave the same stamp.
    pub(super) is_racy: bool,
}

/// The time as a node has it.
pub fn now() -> i64 {
    nanoseconds(SystemTime::now())
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

impl Node {
    /// What is at `path` now, without its id, or `None` if nothing is.
    pub fn at(path: &Path) -> io::Result<Option<Self>> {
        let start = now();
        present(system::lstat(path)).map(|node| node.map(|node| node.seen_at(start)))
    }

    /// Whether `lstat` says the same of both.
    pub fn has_stamp_of(&self, other: &Self) -> bool {
        let stamp = |it: &Self| (it.modified, it.changed, it.size, it.inode, it.mode);
        stamp(self) == stamp(other)
    }

    /// Whether `now` is certainly this same version.
    pub fn is_still(&self, now: &Self) -> bool {
        !self.is_racy && self.has_stamp_of(now)
    }

    /// What stays the same when it is moved, where the system says.
    pub fn inode(&self) -> Option<u64> {
        Some(self.inode).filter(|inode| *inode != 0)
    }

    /// Whether it has bytes of its own.
    pub fn has_content(&self) -> bool {
        matches!(self.kind, Kind::File | Kind::Link)
    }

    fn seen_at(self, time: i64) -> Self {
        // Some file systems count whole seconds, or pairs of them.
        let margin = if self.modified % SECOND == 0 && self.changed % SECOND == 0 { 2 * SECOND } else { TICKS };
        let is_racy = [self.modified, self.changed].iter().any(|stamp| stamp.abs_diff(time) < margin as u64);
        Self { is_racy, ..self }
    }
}

/// Only "no such file" is absence. Any other fault leaves the question open.
fn present(found: io::Result<Node>) -> io::Result<Option<Node>> {
    match found {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        found => found.map(Some),
    }
}

/// A folder whose entries are about to be looked at. The system then need not resolve its path for each.
pub struct OpenFolder {
    handle: system::Handle,
    start: i64,
}

impl OpenFolder {
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(Self { start: now(), handle: system::open(path)? })
    }

    pub fn node(&self, name: &OsStr) -> io::Result<Option<Node>> {
        present(system::lstat_in(&self.handle, name)).map(|node| node.map(|node| node.seen_at(self.start)))
    }
}

#[cfg(unix)]
mod system {
    use nix::fcntl::{AtFlags, OFlag};
    use nix::libc;
    use nix::sys::stat::{self, FileStat, Mode};

    use super::{Kind, Node, OsStr, Path, SECOND, io};

    pub type Handle = std::os::fd::OwnedFd;

    pub fn open(path: &Path) -> io::Result<Handle> {
        Ok(nix::fcntl::open(path, OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC, Mode::empty())?)
    }

    pub fn lstat(path: &Path) -> io::Result<Node> {
        Ok(node(&stat::lstat(path)?))
    }

    pub fn lstat_in(folder: &Handle, name: &OsStr) -> io::Result<Node> {
        Ok(node(&stat::fstatat(folder, name, AtFlags::AT_SYMLINK_NOFOLLOW)?))
    }

    #[allow(clippy::useless_conversion, reason = "macOS has a narrower mode")]
    fn node(stat: &FileStat) -> Node {
        let kind = match stat.st_mode & libc::S_IFMT {
            libc::S_IFREG => Kind::File,
            libc::S_IFLNK => Kind::Link,
            libc::S_IFDIR => Kind::Folder,
            _ => Kind::Special,
        };
        let time = |seconds: i64, nanoseconds: i64| seconds.saturating_mul(SECOND).saturating_add(nanoseconds);
        Node {
            kind,
            mode: u32::from(stat.st_mode) & 0o7777,
            size: stat.st_size as u64,
            id: None,
            modified: time(stat.st_mtime, stat.st_mtime_nsec),
            changed: time(stat.st_ctime, stat.st_ctime_nsec),
            inode: stat.st_ino,
            is_racy: false,
        }
    }
}

#[cfg(not(unix))]
mod system {
    use super::{Kind, Node, OsStr, Path, io, nanoseconds};

    pub type Handle = std::path::PathBuf;

    pub fn open(path: &Path) -> io::Result<Handle> {
        Ok(path.to_owned())
    }

    pub fn lstat_in(folder: &Handle, name: &OsStr) -> io::Result<Node> {
        lstat(&folder.join(name))
    }

    pub fn lstat(path: &Path) -> io::Result<Node> {
        let found = path.symlink_metadata()?;
        let kinds = [(found.is_symlink(), Kind::Link), (found.is_dir(), Kind::Folder), (found.is_file(), Kind::File)];
        let kind = kinds.into_iter().find(|(is_so, _)| *is_so).map_or(Kind::Special, |(_, kind)| kind);
        let mode = if found.permissions().readonly() { 0o444 } else { 0o644 };
        let modified = nanoseconds(found.modified()?);
        Ok(Node { kind, mode, size: found.len(), id: None, modified, changed: modified, inode: 0, is_racy: false })
    }
}
