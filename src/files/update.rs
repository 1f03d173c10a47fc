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
        let lock = match cfg!(unix) {
            true => File::open(folder),
            false => File::options().write(true).create(true).truncate(false).open(path.with_added_extension("lock")),
        }?;
        lock.lock()?;
        let text = change(read_text(&path, max_bytes)?)?;
        anyhow::ensure!(text.len() as u64 <= max_bytes, "it would grow past {max_bytes} bytes");
        // A repository may have left a link at any name that can be foreseen.
        let mut draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        if let Ok(metadata) = path.metadata() {
            draft.as_file().set_permissions(metadata.permissions())?;
        }
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist(&path).map_err(|failure| failure.error)?;
        Ok(())
    };
    update().with_context(|| format!("Cannot update {}", path.display()))
}
