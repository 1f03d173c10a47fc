//! Rewriting a file that other processes may be rewriting too.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use super::{read_text, real_path};

/// Replaces the text of `path` with what `change` makes of it, under a lock and atomically.
///
/// `change` gets `None` when the file does not exist. If it fails, the file stays as it was.
pub fn update_text(path: &Path, max_bytes: u64, change: impl FnOnce(Option<String>) -> Result<String>) -> Result<()> {
    let update = || -> Result<()> {
        let path = real_path(path);
        let folder = path.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        // The file itself is replaced, so it cannot hold the lock. Its folder can, except on Windows.
        let lock = if cfg!(unix) { File::open(folder) } else { File::create(path.with_added_extension("lock")) }?;
        lock.lock()?;
        let text = change(read_text(&path, max_bytes)?)?;
        anyhow::ensure!(text.len() as u64 <= max_bytes, "it would grow past {max_bytes} bytes");
        let draft = path.with_added_extension("new");
        let mut file = File::create(&draft)?;
        if let Ok(metadata) = path.metadata() {
            file.set_permissions(metadata.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        Ok(fs::rename(draft, path)?)
    };
    update().with_context(|| format!("Cannot update {}", path.display()))
}
