//! Which of a project's folders are build output, and so may be written.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::search::is_dependency;
use crate::files::wildcard;
use crate::policy::{Profile, Rulebook};
use crate::workspace::{Regenerable, git};

/// What Node's test tools make for themselves. They cannot, in a folder that is read-only.
const NODE_CACHES: &[&str] =
    &["node_modules/.cache", "node_modules/.vite", "node_modules/.vite-temp", "node_modules/.tmp", ".nyc_output"];
/// Missing folders are made for this many packages, those nearest the top first. Each costs a mount.
const MAX_PACKAGES: usize = 64;

pub struct Outputs<'a> {
    book: &'a Rulebook,
    markers: Vec<(&'static str, &'static Profile)>,
    existing: Vec<PathBuf>,
    packages: Vec<(PathBuf, &'static Profile)>,
}

impl<'a> Outputs<'a> {
    pub fn new(book: &'a Rulebook) -> Self {
        let markers = Profile::all().iter().flat_map(|it| it.detect_when.iter().map(move |name| (name.as_str(), it)));
        Self { book, markers: markers.collect(), existing: Vec::new(), packages: Vec::new() }
    }

    /// Takes note of `file` if it marks a package.
    pub fn notice(&mut self, file: &Path) {
        let bytes = file.as_os_str().as_bytes();
        for (marker, profile) in self.markers.iter().filter(|(marker, _)| bytes.ends_with(marker.as_bytes())) {
            let folder = file.ancestors().nth(marker.split('/').count()).filter(|_| file.ends_with(marker));
            self.packages.extend(folder.map(|folder| (folder.to_owned(), *profile)));
        }
    }

    /// Whether `folder` is output. If so it is remembered.
    pub fn claims(&mut self, folder: &Path) -> bool {
        let Some(name) = folder.file_name().and_then(|name| name.to_str()) else { return false };
        let mut entries = self.book.site.regenerable.iter();
        let is_named = entries.any(|entry| {
            entry.names.last().is_some_and(|last| wildcard::matches(last, name)) && self.fits(entry, folder)
        });
        let is_output = is_named && self.is_no_source(folder);
        self.existing.extend(is_output.then(|| folder.to_owned()));
        is_output
    }

    /// The output folders that were found, and those that a build would make.
    pub fn with_missing(mut self) -> Vec<PathBuf> {
        let places = &self.book.site.places;
        let mut packages = std::mem::take(&mut self.packages);
        packages.sort_by_cached_key(|(it, _)| (*it != places.cwd, it.components().count(), it.clone()));
        packages.truncate(MAX_PACKAGES);
        let everywhere = Profile::all().iter().filter(|profile| profile.detect_when.is_empty());
        packages.extend(everywhere.map(|profile| (places.cwd.clone(), profile)));
        let mut wanted: Vec<_> = (self.book.settings.texts("filePolicy.regenerable").into_iter())
            .filter(|name| !wildcard::is_pattern(name) && !name.contains("..") && !name.starts_with(['/', '~']))
            .map(|name| places.project.join(name))
            .collect();
        for (folder, profile) in packages {
            let caches = if profile.profile == "node" { NODE_CACHES } else { &[] };
            let names = profile.outputs.iter().map(String::as_str).chain(caches.iter().copied());
            let names = names.filter(|name| !wildcard::is_pattern(name) && !is_dependency(name.as_ref()));
            wanted.extend(names.map(|name| folder.join(name)));
        }
        wanted.retain(|folder| folder.parent().is_some_and(Path::is_dir) && self.is_no_source(folder));
        wanted.append(&mut self.existing);
        wanted.sort();
        wanted.dedup();
        wanted
    }

    /// Whether `folder` has the entry's name, and stands at the top of the project or of a package.
    fn fits(&self, entry: &Regenerable, folder: &Path) -> bool {
        let mut names = entry.names.iter().rev().zip(folder.iter().rev());
        let Some(parent) = folder.ancestors().nth(entry.names.len()) else { return false };
        let places = &self.book.site.places;
        let has = |marker: &str| parent.join(marker).exists();
        names.all(|(pattern, name)| wildcard::matches(pattern, &name.to_string_lossy()))
            && match &entry.beside[..] {
                [] => parent == places.project || parent == places.cwd || self.markers.iter().any(|(it, _)| has(it)),
                beside => beside.iter().any(|marker| has(marker)),
            }
    }

    /// Whatever its name, a folder is source if git tracks anything in it. In the home, caches are shared.
    fn is_no_source(&self, folder: &Path) -> bool {
        let places = &self.book.site.places;
        let is_tracked = |tree: &Path| tree == folder || git::Index::of(tree).holds(folder);
        !places.home.starts_with(&places.project) && !git::work_tree(folder).is_some_and(is_tracked)
    }
}
