//! Landlock only grants, so a folder is covered with grants that leave holes in it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::bounds::is_under;
use crate::process::protocol::{Ability, Level};

/// What lets a command read all but `hidden`, and `allowed` besides. A secret that is met on the way joins `hidden`.
pub fn readable(
    ability: Ability,
    hidden: &mut Vec<PathBuf>,
    allowed: &[PathBuf],
    is_secret: &dyn Fn(&Path) -> bool,
) -> Vec<PathBuf> {
    // Terminals and disks. The keeper grants the harmless devices one by one.
    let holes = [&hidden[..], &["/dev".into()]].concat();
    let grants = around(Path::new("/"), &holes, &mut |path| {
        let is_secret = is_secret(path) && path.is_file() && !is_under(path, allowed);
        hidden.extend(is_secret.then(|| path.to_owned()));
        is_secret
    });
    grants.into_iter().filter(|_| ability.level != Level::Seatbelt).chain(allowed.iter().cloned()).collect()
}

/// The fewest paths that cover all of `top` but `holes`, and but the entries beside their trail that `is_hole` picks.
/// Links are left out: what they lead to is covered in its own place, or not at all.
pub fn around(top: &Path, holes: &[PathBuf], is_hole: &mut dyn FnMut(&Path) -> bool) -> Vec<PathBuf> {
    if is_under(top, holes) {
        return Vec::new();
    }
    let split: HashSet<&Path> = holes.iter().flat_map(|hole| hole.ancestors().skip(1)).collect();
    let holes: HashSet<&Path> = holes.iter().map(PathBuf::as_path).collect();
    let (mut pending, mut grants) = (vec![top.to_owned()], Vec::new());
    while let Some(path) = pending.pop() {
        if !split.contains(&*path) {
            grants.push(path);
            continue;
        }
        let Ok(entries) = path.read_dir() else {
            // It may still be passed through, as a /home that hides its users can.
            pending
                .extend(split.iter().filter(|it| it.parent() == Some(&path) && !holes.contains(*it)).map(Into::into));
            continue;
        };
        let entries = entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
        pending.extend(entries.map(|entry| entry.path()).filter(|path| !holes.contains(&**path) && !is_hole(path)));
    }
    grants
}
