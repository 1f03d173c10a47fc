//! Searching a project for its secrets and its output folders.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::FileType;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::outputs::Outputs;
use crate::policy::Secrets;
use crate::workspace::walk::each_entry;

const MAX_ENTRIES: usize = 1_000_000;
/// Other people's code, and git's own files: neither searched nor writable.
const DEPENDENCIES: &[&str] =
    &[".git", "node_modules", "vendor", ".venv", "venv", ".tox", ".nox", ".eggs", ".terraform", "__pycache__"];

pub fn is_dependency(name: &OsStr) -> bool {
    DEPENDENCIES.iter().any(|dependency| name == *dependency)
}

/// Shows `visit` each entry below `top`. Gives the folders that could not be listed.
pub fn search(top: &Path, visit: impl FnMut(&Path, FileType) -> bool) -> Result<Vec<PathBuf>> {
    each_entry(top, MAX_ENTRIES, visit)
        .with_context(|| format!("{} has over {MAX_ENTRIES} files, too many to search for secrets", top.display()))
}

/// What in a project stays closed.
pub struct Found {
    /// Its secrets, and the folders that cannot be searched for any.
    pub hidden: Vec<PathBuf>,
    /// Every `.git` and `.pi`, at any depth. They hold code that later runs unconfined.
    pub configuration: Vec<PathBuf>,
}

/// Searches the project at `top`, and shows `outputs` what it passes.
pub fn project(top: &Path, secrets: &Secrets, outputs: &mut Outputs) -> Result<Found> {
    let (mut hidden, mut configuration) = (Vec::new(), Vec::new());
    let unlisted = search(top, |path, kind| {
        if [b"/.git".as_slice(), b"/.pi"].iter().any(|name| path.as_os_str().as_encoded_bytes().ends_with(name)) {
            configuration.push(path.to_owned());
        }
        if kind.is_dir() {
            return !path.file_name().is_some_and(is_dependency) && !outputs.claims(path);
        }
        // Python's environments are often called `.env`, and may be links.
        if secrets.names(path) && !path.is_dir() {
            hidden.push(path.to_owned());
        }
        outputs.notice(path);
        false
    })?;
    hidden.extend(unlisted);
    Ok(Found { hidden, configuration })
}

/// The hard links in the project to any of `secrets`. A grant is on the file, whichever name it was made by.
pub fn other_names(top: &Path, secrets: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let files = secrets.iter().filter_map(|path| path.metadata().ok());
    let linked: HashSet<u64> = files.filter(|file| file.is_file() && file.nlink() > 1).map(|file| file.ino()).collect();
    let mut found = Vec::new();
    if !linked.is_empty() {
        search(top, |path, kind| {
            let is_linked = || path.symlink_metadata().is_ok_and(|file| linked.contains(&file.ino()));
            found.extend((kind.is_file() && is_linked()).then(|| path.to_owned()));
            true
        })?;
    }
    Ok(found)
}
