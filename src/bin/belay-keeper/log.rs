//! The file that keeps the end of what a tree prints once its owner has stopped reading.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;

const MAX_BYTES: u64 = 1024 * 1024;
/// How much of its end a full log keeps.
const KEPT_BYTES: u64 = MAX_BYTES / 4;
const CUT: &[u8] = b"[Earlier output was dropped]\n";

/// It is cut in place, and never opened again: the command may write to its folder, and could leave a link there.
pub struct Log {
    path: PathBuf,
    file: File,
}

impl Log {
    /// Fails if anything is at `path`.
    pub fn create(path: PathBuf) -> io::Result<Self> {
        let file = File::options().read(true).write(true).create_new(true).mode(0o600).open(&path)?;
        Ok(Self { path, file })
    }

    pub fn append(&self, bytes: &[u8]) -> io::Result<()> {
        // A reader may have emptied it, to see only what comes next.
        let length = self.file.metadata()?.len();
        let end = if length + bytes.len() as u64 > MAX_BYTES { self.cut(length)? } else { length };
        self.file.write_all_at(bytes, end)
    }

    pub fn remove(self) {
        let _ = fs::remove_file(self.path);
    }

    /// Keeps its last whole lines, and gives its new length.
    fn cut(&self, length: u64) -> io::Result<u64> {
        let start = length.saturating_sub(KEPT_BYTES);
        let mut end = vec![0; (length - start) as usize];
        self.file.read_exact_at(&mut end, start)?;
        let first_line = end.iter().position(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        let kept = [CUT, &end[first_line..]].concat();
        self.file.write_all_at(&kept, 0)?;
        self.file.set_len(kept.len() as u64)?;
        Ok(kept.len() as u64)
    }
}
