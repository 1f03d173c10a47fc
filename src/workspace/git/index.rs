//! A repository's index, read once for as long as its file stays the same.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use super::Repository;
use crate::files::{Spot, Stamp, case};

const MAX_CACHED: usize = 256;

/// By work tree. It mirrors files, and so is no session's state.
static CACHE: LazyLock<Mutex<HashMap<PathBuf, Arc<Index>>>> = LazyLock::new(Mutex::default);

/// What a work tree tracks.
pub struct Index {
    work_tree: PathBuf,
    stamp: Option<Stamp>,
    /// `Err` if there is one that cannot be read in full.
    file: Result<Option<gix_index::File>, ()>,
    /// Where case is ignored: the names, folded and sorted. The index keeps the case in which a file was added.
    folded: OnceLock<Option<Vec<String>>>,
}

impl Index {
    /// That of `work_tree`, as it is now.
    pub fn of(work_tree: &Path) -> Arc<Self> {
        let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        let repository = Repository::at(work_tree);
        let path = repository.own.join("index");
        // Git replaces the file whole, so its stamp always moves.
        let stamp = Stamp::of(&path);
        if let Some(known) = cache().get(work_tree).filter(|known| known.stamp == stamp) {
            return known.clone();
        }
        // Its checksum would cost more than all the rest.
        let read = || gix_index::File::at(&path, repository.hash_kind(), true, Default::default()).map_err(drop);
        let file = stamp.is_some().then(|| if path.is_file() { read() } else { Err(()) }).transpose();
        let index = Arc::new(Self { work_tree: work_tree.to_owned(), stamp, file, folded: OnceLock::new() });
        let mut cache = cache();
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(work_tree.to_owned(), index.clone());
        index
    }

    /// Whether it tracks `path`, or anything under it. An unreadable index counts as yes.
    pub fn holds(&self, path: &Path) -> bool {
        self.tracks(&Spot::exact(path))
    }

    /// Whether it tracks a file at or under `spot`. An unreadable index counts as yes.
    pub fn tracks(&self, spot: &Spot) -> bool {
        let Ok(Some(file)) = &self.file else { return self.file.is_err() };
        let names = || file.entries().iter().map(|entry| case::fold(&entry.path(file).to_string()).into_owned());
        let folded = self.folded.get_or_init(|| {
            let mut folded: Vec<_> = case::is_ignored_in(&self.work_tree).then(|| names().collect())?;
            folded.sort_unstable();
            Some(folded)
        });
        let Some(folded) = folded else {
            return is_among(file.entries(), |entry| entry.path(file).as_ref(), &self.work_tree, spot);
        };
        let fold = |path: &Path| PathBuf::from(&*case::fold(&path.to_string_lossy()));
        let spot = Spot { base: fold(&spot.base), wild: spot.wild.iter().map(|it| case::fold(it).into()).collect() };
        is_among(folded, |name| name.as_bytes(), &fold(&self.work_tree), &spot)
    }

    /// The names of the files whose staged content or mode is not as in `earlier`.
    pub fn staged_since(&self, earlier: &Self) -> Vec<String> {
        fn staged(index: &Index) -> impl Iterator<Item = (&[u8], gix_hash::ObjectId, u32)> {
            let entries = index.file().into_iter().flat_map(|file| file.entries().iter().map(move |it| (file, it)));
            entries.map(|(file, entry)| (entry.path(file).as_ref(), entry.id, entry.mode.bits()))
        }
        if self.stamp == earlier.stamp || staged(self).eq(staged(earlier)) {
            return Vec::new();
        }
        let [now, then] = [self, earlier].map(|index| staged(index).collect::<std::collections::BTreeSet<_>>());
        let mut names: Vec<_> =
            now.symmetric_difference(&then).map(|it| String::from_utf8_lossy(it.0).into()).collect();
        names.dedup();
        names
    }

    /// Each tracked file with the id of its staged content.
    pub fn files(&self) -> impl Iterator<Item = (PathBuf, gix_hash::ObjectId)> {
        let entries = self.file().into_iter().flat_map(|file| file.entries().iter().map(move |it| (file, it)));
        entries.map(|(file, entry)| (self.work_tree.join(entry.path(file).to_string()), entry.id))
    }

    pub(super) fn file(&self) -> Option<&gix_index::File> {
        self.file.as_ref().ok()?.as_ref()
    }
}

/// `path` as the index of `work_tree` spells it.
pub(super) fn name_in(work_tree: &Path, path: &Path) -> Option<Vec<u8>> {
    let parts = path.strip_prefix(work_tree).ok()?.iter().map(|part| part.as_encoded_bytes());
    Some(parts.collect::<Vec<_>>().join(&b'/'))
}

/// Whether one of the `sorted` files of `work_tree` lies at or under `spot`.
fn is_among<'a, T>(sorted: &'a [T], name_of: impl Fn(&'a T) -> &'a [u8], work_tree: &Path, spot: &Spot) -> bool {
    let from = |start: &[u8]| {
        let (mut low, mut high) = (0, sorted.len());
        while low < high {
            let middle = low.midpoint(high);
            if name_of(&sorted[middle]) < start { low = middle + 1 } else { high = middle }
        }
        sorted[low..].iter().map(&name_of)
    };
    let mut prefix = name_in(work_tree, &spot.base).unwrap_or_default();
    if spot.wild.is_empty() && from(&prefix).next() == Some(&prefix) {
        return true;
    }
    prefix.extend((!prefix.is_empty()).then_some(b'/'));
    // Most names are turned away by a plain piece of the pattern, which is much quicker than matching it.
    let plain =
        spot.wild.iter().filter(|part| !part.contains(['[', '{', '\\', '('])).flat_map(|it| it.split(['*', '?']));
    let needle = plain.filter(|_| spot.base.starts_with(work_tree)).max_by_key(|piece| piece.len()).unwrap_or_default();
    let mut names = from(&prefix).take_while(|name| name.starts_with(&prefix)).map(String::from_utf8_lossy);
    names.any(|name| name.contains(needle) && spot.contains(&work_tree.join(&*name)))
}
