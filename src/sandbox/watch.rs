//! Comparing protected files before and after a command. No level can protect one that does not exist yet.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::files::{Stamp, read_text};
use crate::workspace::walk::each_entry;

/// How many entries of one folder are looked at.
const MAX_ENTRIES: usize = 2000;
/// A smaller file is compared by its content, since installers write the same hooks again.
const MAX_READ_BYTES: u64 = 16 << 10;

pub struct Watch {
    tops: Vec<PathBuf>,
    before: BTreeMap<PathBuf, u64>,
}

impl Watch {
    pub fn begin(mut tops: Vec<PathBuf>) -> Self {
        tops.sort();
        tops.dedup();
        Self { before: survey(&tops), tops }
    }

    /// The files that were made, changed or removed.
    pub fn changes(&self) -> Vec<PathBuf> {
        let mut after = survey(&self.tops);
        let changed = self.before.iter().filter(|(path, digest)| after.remove(*path) != Some(**digest));
        let changed: Vec<_> = changed.map(|(path, _)| path.clone()).collect();
        changed.into_iter().chain(after.into_keys()).collect()
    }
}

fn survey(tops: &[PathBuf]) -> BTreeMap<PathBuf, u64> {
    let mut found = BTreeMap::new();
    let mut note = |path: &Path| found.extend(digest(path).map(|digest| (path.to_owned(), digest)));
    for top in tops {
        note(top);
        if top.is_dir() {
            each_entry(top, MAX_ENTRIES, |path, _| {
                // Git runs none of its samples.
                if path.extension().is_none_or(|ending| ending != "sample") {
                    note(path);
                }
                !path.ends_with("node_modules")
            });
        }
    }
    found
}

fn digest(path: &Path) -> Option<u64> {
    let found = path.symlink_metadata().ok().filter(|found| !found.is_dir())?;
    let mut digest = DefaultHasher::new();
    (found.mode(), found.is_symlink().then(|| fs::read_link(path).ok())).hash(&mut digest);
    match read_text(path, MAX_READ_BYTES) {
        Ok(text) => text.hash(&mut digest),
        Err(_) => Stamp::of(path).filter(|_| !path.is_dir()).hash(&mut digest),
    }
    Some(digest.finish())
}
