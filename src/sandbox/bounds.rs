//! What a confinement says of one path, whose links have been followed.

use std::path::{Path, PathBuf};

use crate::process::protocol::Confinement;

/// Whether `path` is one of `tops`, or lies in one.
pub fn is_under(path: &Path, tops: &[PathBuf]) -> bool {
    tops.iter().any(|top| path.starts_with(top))
}

/// Whether one of `paths` is `top`, or lies in it.
pub fn holds_any(top: &Path, paths: &[PathBuf]) -> bool {
    paths.iter().any(|path| path.starts_with(top))
}

/// Whether `path` lies in one of `open`. A home is not opened by a temp folder that it lies in.
pub fn is_editable(path: &Path, open: &[PathBuf], home: &Path) -> bool {
    open.iter().any(|top| path.starts_with(top) && !(home.starts_with(top) && path.starts_with(home)))
}

/// How deep the innermost of `tops` is that holds `path`.
fn depth<'a>(path: &Path, tops: impl IntoIterator<Item = &'a PathBuf>) -> Option<usize> {
    tops.into_iter().filter(|top| path.starts_with(top)).map(|top| top.as_os_str().len()).max()
}

impl Confinement {
    fn opening(&self, path: &Path) -> Option<usize> {
        depth(path, self.writable.iter().chain(&self.shared).chain(&self.outputs))
    }

    pub(super) fn may_write(&self, path: &Path) -> bool {
        self.opening(path) > depth(path, self.protected.iter().chain(&self.hidden))
    }

    /// Whether it lies in something writable, protected or not.
    pub(super) fn is_within_reach(&self, path: &Path) -> bool {
        self.opening(path).is_some()
    }

    pub(super) fn hides(&self, path: &Path) -> bool {
        depth(path, &self.hidden) > depth(path, &self.readable).max(self.opening(path))
    }
}
