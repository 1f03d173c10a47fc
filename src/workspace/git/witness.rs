//! When git's index may speak for a file's raw bytes, so that the file need not be read.
//!
//! The index names the content after conversion. Line endings, `ident` and encodings change its length, so the packed
//! blob must be as long as the file. A filter need not change it, so filtered files are always read.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix_hash::ObjectId;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::index::name_in;
use super::{Index, MAX_CONFIG_BYTES, Packs, Repository, text_of};
use crate::workspace::{HashKind, Node};

const SECOND: i64 = 1_000_000_000;

/// A repository's index and packs.
pub struct Witness {
    work_tree: PathBuf,
    index: Arc<Index>,
    packs: Packs,
    /// The patterns that any attributes file gives a filter or an encoding, by the folder that they start from.
    filtered: Vec<Gitignore>,
}

/// Its word on one folder.
pub struct Statement<'a> {
    witness: &'a Witness,
    file: &'a gix_index::File,
    folder: &'a Path,
    /// The index's entries under the folder, and the length of their common start.
    entries: (&'a [gix_index::Entry], usize),
    inflate: Option<gix_zlib::Inflate>,
}

impl Witness {
    /// Fewer files are read more quickly than the packs are opened.
    pub const WORTH_ASKING: usize = 16;

    /// That of `work_tree`, if its ids are of the kind `hash`.
    pub fn of(work_tree: &Path, hash: HashKind) -> Option<Self> {
        let (repository, index) = (Repository::at(work_tree), Index::of(work_tree));
        let file = index.file().filter(|file| file.object_hash() == hash)?;
        let tracked = file.entries().iter().map(|entry| entry.path(file)).filter(|it| it.ends_with(b"/.gitattributes"));
        let inner = tracked.map(|name| work_tree.join(name.to_string()));
        let inner = inner.filter_map(|file| Some((file.parent()?.to_owned(), file)));
        let of_the_user = std::env::home_dir().map(|home| home.join(".config/git/attributes"));
        let outer = [work_tree.join(".gitattributes"), repository.common.join("info/attributes")];
        let files = inner.chain(outer.into_iter().chain(of_the_user).map(|file| (work_tree.to_owned(), file)));
        let filtered = files.map(|(folder, file)| filtered_by(&folder, &file)).filter(|it| !it.is_empty()).collect();
        let packs = Packs::in_folder(&repository.common.join("objects/pack"), hash);
        Some(Self { work_tree: work_tree.to_owned(), index, packs, filtered })
    }

    pub fn about<'a>(&'a self, folder: &'a Path) -> Option<Statement<'a>> {
        let (file, mut prefix) = (self.index.file()?, name_in(&self.work_tree, folder)?);
        prefix.extend((!prefix.is_empty()).then_some(b'/'));
        let entries = (file.prefixed_entries(prefix[..].into())?, prefix.len());
        Some(Statement { witness: self, file, folder, entries, inflate: None })
    }
}

impl Statement<'_> {
    /// The id of the file `name`, if the index is sure of it and a pack holds those very bytes.
    pub fn id_of(&mut self, name: &OsStr, node: &Node) -> Option<ObjectId> {
        let (entries, skipped) = self.entries;
        let found =
            entries.binary_search_by(|entry| entry.path(self.file)[skipped..].cmp(name.as_encoded_bytes().into()));
        let entry = &entries[found.ok()?];
        let time = |time: gix_index::entry::stat::Time| i64::from(time.secs) * SECOND + i64::from(time.nsecs);
        let written = self.file.timestamp().unix_seconds() * SECOND + i64::from(self.file.timestamp().nanoseconds());
        let is_clean = (time(entry.stat.mtime), u64::from(entry.stat.size)) == (node.modified, node.size)
            && (cfg!(windows) || time(entry.stat.ctime) == node.changed)
            && node.changed.max(node.modified) < written;
        let is_filtered = |rules: &Gitignore| {
            self.folder.starts_with(rules.path()) && rules.matched(self.folder.join(name), false).is_ignore()
        };
        let is_raw = is_clean
            && !self.witness.filtered.iter().any(is_filtered)
            && self.witness.packs.size_of(&entry.id, &mut self.inflate) == Some(node.size);
        is_raw.then_some(entry.id)
    }
}

fn filtered_by(folder: &Path, attributes: &Path) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    for line in
        text_of(attributes, MAX_CONFIG_BYTES).lines().filter(|it| it.contains("filter=") || it.contains("encoding="))
    {
        let pattern = line.split_whitespace().next().unwrap_or_default();
        // A macro or a quoted name is not followed, so it may mean any file.
        builder.add_line(None, if pattern.starts_with(['[', '"']) { "*" } else { pattern }).ok();
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
