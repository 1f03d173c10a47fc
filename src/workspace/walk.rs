//! The one walk through a tree of folders. It follows no link, and does not recurse.

use std::ffi::OsString;
use std::fs::FileType;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

const MAX_THREADS: usize = 8;
/// Fewer items than this do not repay the start of a thread.
const ITEMS_FOR_A_THREAD: usize = 16;

/// Has `read` work on each level's folders in parallel, and then `take` on each in turn, which adds those of the next
/// level. Gives `None` as soon as `take` does.
pub fn walk<F: Send>(
    top: F,
    read: impl Fn(&mut F) + Sync,
    mut take: impl FnMut(F, &mut Vec<F>) -> Option<()>,
) -> Option<()> {
    let mut level = vec![top];
    while !level.is_empty() {
        in_parallel(&mut level, &read);
        for folder in std::mem::take(&mut level) {
            take(folder, &mut level)?;
        }
    }
    Some(())
}

/// The entries of `folder` by name, or the first `most` and one more. Any fault fails it, since a part of a listing
/// would pass for deletions.
pub fn list(folder: &Path, most: usize) -> io::Result<Vec<(OsString, FileType)>> {
    let entries =
        folder.read_dir()?.take(most + 1).map(|entry| entry.and_then(|it| Ok((it.file_name(), it.file_type()?))));
    let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
    entries.sort_unstable_by(|one, other| one.0.cmp(&other.0));
    Ok(entries)
}

/// Shows `visit` each entry below `top`, and enters the folders for which it gives true. Gives the folders that could
/// not be listed, or `None` if there are more than `most` entries.
pub fn each_entry(top: &Path, most: usize, mut visit: impl FnMut(&Path, FileType) -> bool) -> Option<Vec<PathBuf>> {
    let (mut unlisted, mut count) = (Vec::new(), 0);
    walk(
        (top.to_owned(), None),
        |(folder, entries)| *entries = list(folder, most).ok(),
        |(mut path, entries), next| {
            unlisted.extend(entries.is_none().then(|| path.clone()));
            for (name, kind) in entries.into_iter().flatten() {
                count += 1;
                path.push(name);
                if visit(&path, kind) && kind.is_dir() {
                    next.push((path.clone(), None));
                }
                path.pop();
            }
            (count <= most).then_some(())
        },
    )?;
    Some(unlisted)
}

/// Does `work` on each of `items`, on as many threads as help.
pub fn in_parallel<T: Send>(items: &mut [T], work: impl Fn(&mut T) + Sync) {
    static THREADS: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS));
    let helpers = (items.len() / ITEMS_FOR_A_THREAD).min(*THREADS - 1);
    let queue = Mutex::new(items.iter_mut());
    let drain = || std::iter::from_fn(|| queue.lock().ok()?.next()).for_each(&work);
    std::thread::scope(|scope| {
        for _ in 0..helpers {
            // Without a helper, this thread does it all.
            std::thread::Builder::new().spawn_scoped(scope, drain).ok();
        }
        drain();
    });
}
