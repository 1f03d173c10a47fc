//! Resolving `..` and symbolic links in paths that may not exist yet.

use std::path::{Component, Path, PathBuf};

use super::{System, case, windows};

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

/// What follows `folder` in `path`, in any case where the system ignores it. A root with no drive holds every drive.
pub fn path_under<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    if !System::THIS.ignores_case() {
        return path.strip_prefix(folder).ok();
    }
    let mut rest = path.components();
    if folder == Path::new("/") && matches!(path.components().next(), Some(Component::Prefix(_))) {
        rest.next();
    }
    let mut is_next = |name: Component| rest.next().is_some_and(|it| case::are_alike(it.as_os_str(), name.as_os_str()));
    folder.components().all(&mut is_next).then_some(rest.as_path())
}

/// Whether two absolute paths differ in nothing that the system heeds. Links are not followed.
pub fn is_same_path(one: &Path, other: &Path) -> bool {
    path_under(one, other).is_some_and(|rest| rest.as_os_str().is_empty())
}

/// Where a write to the absolute `path` would land. Links are followed even when their target is missing, and what
/// exists is spelled as it is stored.
pub fn real_path(path: &Path) -> PathBuf {
    // On Windows a path from the root with no drive is Git Bash's own, or stands for every drive.
    if System::THIS == System::Windows && !path.is_absolute() && path.has_root() {
        return normalize(path);
    }
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Some(existing) = existing_part(&path) else { break };
        let missing = path.components().skip(existing.components().count());
        if let Some(mut real) = canonical(existing) {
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
    let rest = path.strip_prefix(known).ok().filter(|_| System::THIS == System::Linux);
    let Some(mut names) = rest.map(|rest| rest.iter().peekable()) else { return real_path(path) };
    let mut walked = known.to_owned();
    while let Some(name) = names.peek() {
        walked.push(name);
        match walked.symlink_metadata() {
            Ok(found) if found.is_symlink() => return real_path(path),
            Ok(_) => names.next(),
            Err(_) => {
                walked.pop();
                break;
            }
        };
    }
    let mut real = case::as_stored(walked, known);
    real.extend(names);
    real
}

/// The one name of a path that exists. macOS and Windows give its stored case themselves, and Windows its long names.
fn canonical(path: &Path) -> Option<PathBuf> {
    let real = path.canonicalize().ok()?;
    Some(match System::THIS {
        System::Linux => case::as_stored(real, Path::new("/")),
        // The users' folders are on this volume, and joined to the root by something other than a link.
        System::MacOs => match real.strip_prefix("/System/Volumes/Data").map(|rest| Path::new("/").join(rest)) {
            Ok(usual) if usual.parent().is_some() && usual.exists() => usual,
            _ => real,
        },
        System::Windows => windows::resolve(&real.to_string_lossy(), "").into(),
    })
}

/// The longest start of `path` that exists, unless that is just the root.
fn existing_part(path: &Path) -> Option<&Path> {
    let exists = |path: &&Path| path.symlink_metadata().is_ok();
    let above = || path.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev().skip(1).take_while(exists).last();
    Some(path).filter(exists).or_else(above)
}
