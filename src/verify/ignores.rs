//! Which files are no part of a project's source.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::files::{case, git, read_text, wildcard};
use crate::policy::Profile;

const MAX_BYTES: u64 = 1 << 20;
/// The state of version control, of Pi and of Belay's companions.
const STATE_FOLDERS: &[&str] = &[".git", ".hg", ".jj", ".svn", ".pi", ".trail", ".sage"];
const LITTER: &[&str] = &["*.log", "*.swp", "nohup.out"];

/// The ignore files that hold in one folder, the outermost first.
#[derive(Clone, Default)]
pub struct Ignores(Vec<Arc<Gitignore>>);

impl Ignores {
    /// What holds in all of `root`: the user's own ignore file, the repository's, and the `regenerable` names.
    pub fn outermost(root: &Path, regenerable: &[&str]) -> Self {
        let caches = Profile::all().iter().flat_map(|profile| &profile.caches).map(String::as_str);
        let names = caches.chain(LITTER.iter().chain(regenerable).copied());
        let mut ignores = Self::default().with_lines(root, names);
        ignores.0.push(Arc::new(GitignoreBuilder::new(root).build_global().0));
        ignores.with_file(root, &git::git_dir(root).join("info/exclude"))
    }

    /// These, and then what `file` says of `folder`.
    pub fn with_file(self, folder: &Path, file: &Path) -> Self {
        match read_text(file, MAX_BYTES) {
            Ok(Some(text)) => self.with_lines(folder, text.lines()),
            _ => self,
        }
    }

    fn with_lines<'a>(mut self, folder: &Path, lines: impl Iterator<Item = &'a str>) -> Self {
        let mut builder = GitignoreBuilder::new(folder);
        // As git does, which sets `core.ignoreCase` by the same test.
        builder.case_insensitive(case::is_ignored_in(folder)).ok();
        for line in lines {
            // Git too passes over a line that is no pattern.
            builder.add_line(None, line).ok();
        }
        self.0.extend(builder.build().ok().map(Arc::new));
        self
    }

    /// Whether `path`, which lies directly in the folder, is ignored or is build output.
    pub fn hide(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.0.iter().rev().map(|rules| rules.matched(path, is_folder));
        match verdicts.find(|verdict| !verdict.is_none()) {
            Some(verdict) => verdict.is_ignore(),
            None => is_folder && is_output(path),
        }
    }
}

/// Whether `path` is a folder in which tools keep their own state.
pub fn is_state(path: &Path) -> bool {
    STATE_FOLDERS.iter().any(|name| path.ends_with(name))
}

/// `build` is output beside a manifest, and may well be source anywhere else.
pub fn is_output(folder: &Path) -> bool {
    let (Some(parent), Some(name)) = (folder.parent(), folder.file_name()) else { return false };
    let name = name.to_string_lossy();
    Profile::all().iter().any(|profile| {
        profile.outputs.iter().any(|output| wildcard::matches(output, &name)) && profile.is_marked(parent)
    })
}
