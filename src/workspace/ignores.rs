//! Which files are a project's source, which are only ignored, and which its tools make again.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::git::Repository;
use crate::files::{case, read_text, wildcard};

const MAX_BYTES: u64 = 1 << 20;
const VERSION_CONTROL: &[&str] = &[".git", ".hg", ".jj", ".svn"];
/// What Belay's companions keep for themselves.
const COMPANIONS: &[&str] = &[".trail", ".sage"];
const LITTER: &[&str] = &["*.log", "*.swp", "nohup.out"];
/// Names that mean dependencies or output once git ignores them.
const DERIVED_IF_IGNORED: &[&str] = &[
    "vendor",
    "venv",
    ".venv",
    "Pods",
    "bower_components",
    ".pnpm-store",
    "dist",
    "build",
    "_build",
    "coverage",
    "out",
    "target",
    "obj",
];
/// Files by which a folder says that it is a cache or an environment.
const DERIVED_MARKS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg"];

/// A file or folder that tools make again when it is missing.
#[derive(Clone, Debug)]
pub struct Regenerable {
    /// Wildcard patterns for its last components.
    pub names: Vec<String>,
    /// Whether the name means a cache wherever it stands. Otherwise it counts only inside a project.
    pub is_cache: bool,
    /// If any are given, one of these files must stand beside it.
    pub beside: Vec<String>,
}

impl Regenerable {
    /// Build output of this name, anywhere in a project.
    pub fn output(name: &str) -> Self {
        let names = name.split('/').filter(|part| !matches!(*part, "" | "." | "**")).map(str::to_owned).collect();
        Self { names, is_cache: false, beside: Vec::new() }
    }

    /// Whether `path` has this name, with one of its marks beside it.
    pub fn fits(&self, path: &Path) -> bool {
        let mut names = self.names.iter().rev().zip(path.iter().rev());
        names.all(|(pattern, name)| wildcard::matches(pattern, &name.to_string_lossy()))
            && path.ancestors().nth(self.names.len()).is_some_and(|parent| {
                self.beside.is_empty() || self.beside.iter().any(|marker| parent.join(marker).exists())
            })
    }
}

/// What the rules make of an entry, from the most wanted to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Source,
    /// No part of the source, and not to be had again: a `.env`, or a local database.
    Ignored,
    /// Dependencies, caches and build output.
    Derived,
}

/// The names of what tools make again. One set of globs turns most entries away, before any is looked at closely.
pub struct Derived<'a> {
    regenerable: &'a [Regenerable],
    candidates: globset::GlobSet,
}

impl<'a> Derived<'a> {
    pub fn new(regenerable: &'a [Regenerable]) -> Self {
        let names = regenerable.iter().filter_map(|entry| entry.names.last().map(String::as_str));
        let globs = names.chain(LITTER.iter().copied()).filter_map(|name| globset::Glob::new(name).ok());
        Self { regenerable, candidates: globset::GlobSet::new(globs).unwrap_or_default() }
    }
}

/// The ignore files that hold in one folder, the outermost first.
#[derive(Clone, Default)]
pub struct Ignores(Arc<Vec<Arc<Gitignore>>>);

impl Ignores {
    /// Whether both are one and the same set.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.0.is_empty() && other.0.is_empty())
    }

    /// The files whose rules start in `folder`. At the top of a repository they replace all from above.
    pub fn files_in(folder: &Path, is_top: bool) -> Vec<PathBuf> {
        let of_the_user = is_top.then(ignore::gitignore::gitconfig_excludes_path).flatten();
        let of_the_repository = is_top.then(|| Repository::at(folder).common.join("info/exclude"));
        of_the_user.into_iter().chain(of_the_repository).chain([folder.join(".gitignore")]).collect()
    }

    /// These, and then what `file` says of `folder`.
    pub fn with_file(self, folder: &Path, file: &Path) -> Self {
        let Ok(Some(text)) = read_text(file, MAX_BYTES) else { return self };
        let mut builder = GitignoreBuilder::new(folder);
        // As git does, which sets `core.ignoreCase` by the same test.
        builder.case_insensitive(case::is_ignored_in(folder)).ok();
        for line in text.lines() {
            // Git too passes over a line that is no pattern.
            builder.add_line(None, line).ok();
        }
        Self(Arc::new(self.0.iter().cloned().chain(builder.build().ok().map(Arc::new)).collect()))
    }

    /// The class of `path`, which lies directly in a folder of the class `around`.
    pub fn class_of(&self, path: &Path, is_folder: bool, around: Class, derived: &Derived) -> Class {
        let name = path.file_name().unwrap_or_default();
        if around == Class::Derived || is_among(COMPANIONS, name) {
            return Class::Derived;
        }
        let verdict = self.0.iter().rev().map(|rules| rules.matched(path, is_folder)).find(|it| !it.is_none());
        if around == Class::Source && verdict.as_ref().is_some_and(|verdict| verdict.is_whitelist()) {
            return Class::Source;
        }
        let is_ignored = around == Class::Ignored || verdict.is_some_and(|verdict| verdict.is_ignore());
        let is_candidate = derived.candidates.is_match(name);
        let is_litter = is_candidate && LITTER.iter().any(|it| wildcard::matches(it, &name.to_string_lossy()));
        // A script called `build` is no build's output.
        let fits = |it: &Regenerable| (is_folder || it.is_cache || it.beside.is_empty()) && it.fits(path);
        let is_marked = || is_among(DERIVED_IF_IGNORED, name) || DERIVED_MARKS.iter().any(|it| path.join(it).exists());
        if (is_candidate && derived.regenerable.iter().any(fits))
            || (is_ignored && (is_litter || is_folder && is_marked()))
        {
            Class::Derived
        } else if is_ignored || is_litter || name == ".pi" || is_version_control(name) {
            Class::Ignored
        } else {
            Class::Source
        }
    }
}

pub fn is_version_control(name: &OsStr) -> bool {
    is_among(VERSION_CONTROL, name)
}

fn is_among(names: &[&str], name: &OsStr) -> bool {
    names.iter().any(|it| name == *it)
}
