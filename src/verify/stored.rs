//! The events as the session stores them. Of a change to very many files, one file stands for all that are like it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::ledger::{Change, Event, Ledger};
use super::project::nearest_project;

/// This many files of one change are stored by name, and at most as many more stand for the rest.
const MAX_NAMED: usize = 200;

#[derive(Default)]
pub struct Stored {
    unsaved: Vec<Event>,
    /// The open files that are stored by name.
    named: HashSet<PathBuf>,
    /// The open files that are not, each with the one that stands for it.
    left_out: HashMap<PathBuf, PathBuf>,
}

impl Stored {
    /// For a ledger that has just been read back.
    pub fn of(ledger: &Ledger) -> Self {
        Self { named: ledger.open.keys().cloned().collect(), ..Self::default() }
    }

    pub fn take(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.unsaved)
    }

    /// Stores `event`, which `ledger` has just taken in.
    pub fn add(&mut self, event: Event, ledger: &Ledger, root: &Path) {
        let mut closed: Vec<PathBuf> = match &event {
            Event::Changed { files } => files.iter().map(|change| change.path.clone()).collect(),
            Event::Settled { files } => files.clone(),
            _ => Vec::new(),
        };
        closed.retain(|file| !ledger.open.contains_key(file));
        let is_stored = |file: &PathBuf| !self.left_out.contains_key(file);
        let event = match event {
            Event::Changed { files } => Event::Changed { files: self.shorten(files, ledger, root) },
            Event::ReadBack { files } => Event::ReadBack { files: files.into_iter().filter(is_stored).collect() },
            Event::Settled { files } => Event::Settled { files: files.into_iter().filter(is_stored).collect() },
            other => other,
        };
        for file in &closed {
            self.named.remove(file);
            self.left_out.remove(file);
        }
        if closed.is_empty() {
            return self.unsaved.push(event);
        }
        // Files that are still open must not go with the one that stood for them.
        let orphans = self.left_out.iter().filter(|(_, other)| !self.named.contains(*other));
        let again = |(path, _): (&PathBuf, _)| Change::new(path.clone(), None, ledger.histories[path].present.clone());
        let orphans: Vec<Change> = orphans.map(again).collect();
        if !orphans.is_empty() {
            let files = self.shorten(orphans, ledger, root);
            self.unsaved.push(Event::Changed { files });
        }
        self.unsaved.push(event);
    }

    fn shorten(&mut self, files: Vec<Change>, ledger: &Ledger, root: &Path) -> Vec<Change> {
        let (mut kept, mut rest): (Vec<_>, Vec<_>) = files.into_iter().partition(|it| self.named.contains(&it.path));
        // The stored ledger has not seen the earlier steps of a file that was left out.
        rest.retain_mut(|change| match (self.left_out.remove(&change.path), ledger.open.get(&change.path)) {
            (Some(_), Some(open)) => {
                change.before.clone_from(&open.original);
                true
            }
            (was_left_out, _) => was_left_out.is_none(),
        });
        let many = rest.split_off(rest.len().min(MAX_NAMED));
        kept.append(&mut rest);
        let (mut projects, mut kinds) = (HashMap::new(), HashMap::new());
        for change in many {
            let folder = change.path.parent().unwrap_or(root).to_owned();
            let project = projects.entry(folder).or_insert_with_key(|folder| nearest_project(folder, root)).clone();
            let kind = (project, change.path.extension().map(ToOwned::to_owned), change.after.is_some());
            match kinds.get(&kind).copied().or_else(|| (kinds.len() >= MAX_NAMED).then(|| kept.len() - 1)) {
                Some(at) => {
                    let other: &mut Change = &mut kept[at];
                    *other.stands_for.get_or_insert(0) += 1;
                    self.left_out.insert(change.path, other.path.clone());
                }
                None => {
                    kinds.insert(kind, kept.len());
                    kept.push(change);
                }
            }
        }
        self.named.extend(kept.iter().map(|change| change.path.clone()));
        kept
    }
}
