//! Covering a folder with grants that leave holes in it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// The fewest paths that cover all of `top` but `holes`, and but the entries beside their trail that `is_hole` picks.
/// Links are left out: what they lead to is covered in its own place, or not at all.
pub fn around(top: &Path, holes: &[PathBuf], is_hole: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
    if holes.iter().any(|hole| top.starts_with(hole)) {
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
