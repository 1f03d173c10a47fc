//! Resolving `..` and symbolic links in paths that may not exist yet.

use std::path::{Component, Path, PathBuf};

/// The most links that Linux follows in one lookup.
const MAX_LINKS: usize = 40;

/// Removes `.` and `..` by the text alone, as Node's `path.resolve` does.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// Where a write to the absolute `path` would land. Links are followed even when their target is missing.
pub fn real_path(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Some(existing) = existing_part(&path) else { break };
        let missing = path.components().skip(existing.components().count());
        if let Ok(mut real) = dunce::canonicalize(existing) {
            real.extend(missing);
            return normalize(&real);
        }
        let (Some(parent), Ok(target)) = (existing.parent(), existing.read_link()) else { break };
        let mut followed = parent.join(target);
        followed.extend(missing);
        path = followed;
    }
    normalize(&path)
}

/// Like [`real_path`] for a normal `path`, but with no look at the folders of `known`, which holds no links.
pub fn real_path_near(path: &Path, known: &Path) -> PathBuf {
    let Ok(rest) = path.strip_prefix(known) else { return real_path(path) };
    let mut walked = known.to_owned();
    for name in rest {
        walked.push(name);
        match walked.symlink_metadata() {
            Ok(found) if found.is_symlink() => return real_path(path),
            Ok(_) => {}
            Err(_) => break,
        }
    }
    path.to_owned()
}

/// The longest start of `path` that exists, unless that is just the root.
fn existing_part(path: &Path) -> Option<&Path> {
    let exists = |path: &&Path| path.symlink_metadata().is_ok();
    let above = || path.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev().skip(1).take_while(exists).last();
    Some(path).filter(exists).or_else(above)
}
