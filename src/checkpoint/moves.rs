//! Files that a batch moved in from a place that is not kept. To remove one would delete its only copy.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use super::journal::Time;
use crate::workspace::{Change, Kind, Node};

/// File times come from a coarser clock than ours.
const CLOCK_SLACK: Time = 20;

/// Those of `changes` that hold a file from before `began`, which none of the others would put back.
pub fn moved_in<'a>(changes: &[&'a Change], began: Time) -> HashSet<&'a Path> {
    let known: Vec<&Node> = changes.iter().filter_map(|it| it.before.as_ref()).filter(|it| it.id.is_some()).collect();
    let inodes: HashSet<_> = known.iter().filter_map(|node| node.inode()).collect();
    let ids: HashSet<_> = known.iter().map(|node| node.id).collect();
    let arrivals = changes.iter().filter_map(|change| Some((&*change.path, change.before, change.after?)));
    let strangers = arrivals.filter(|(path, before, after)| {
        let is_known = after.inode().is_some_and(|inode| inodes.contains(&inode)) || ids.contains(&after.id);
        let is_in_place = before.is_some_and(|before| before.inode() == after.inode());
        after.kind != Kind::Folder && !is_known && !is_in_place && is_only_name_from_before(path, began)
    });
    let strangers: Vec<_> = strangers.collect();
    // A repository that was moved stays whole, since its `.git` cannot go back.
    let repositories = strangers.iter().filter(|(_, _, node)| node.kind == Kind::Repository);
    let tops: Vec<_> = repositories.filter_map(|(path, ..)| path.parent()).collect();
    let in_repositories =
        changes.iter().filter(|it| it.before.is_none() && tops.iter().any(|top| it.path.starts_with(top)));
    strangers.iter().map(|(path, ..)| *path).chain(in_repositories.map(|it| &*it.path)).collect()
}

fn is_only_name_from_before(path: &Path, began: Time) -> bool {
    let Ok(file) = path.symlink_metadata() else { return false };
    #[cfg(unix)]
    if !file.is_dir() && std::os::unix::fs::MetadataExt::nlink(&file) > 1 {
        return false;
    }
    let start = UNIX_EPOCH + Duration::from_millis((began - CLOCK_SLACK) as u64);
    file.created().or_else(|_| file.modified()).is_ok_and(|born| born < start)
}
