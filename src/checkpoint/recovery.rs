//! Closing the batch that a killed session left open.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::journal::{self, Batch, Record, Step};
use super::lease::{self, Baseline, copy_all};
use super::store::{LEASES, Locked, PROMPTS, files_in};
use super::version::{Name, Version};
use crate::workspace::{Kind, Reach, Snapshot};

type Before = BTreeMap<PathBuf, Option<Version>>;

impl Locked<'_> {
    /// Retires each lease that nobody holds. It comes before all else, so that no later change passes for that batch's.
    pub fn recover(&mut self) -> io::Result<()> {
        let locks =
            files_in(&self.store.folder.join(LEASES)).filter(|it| it.extension().is_some_and(|it| it == "lock"));
        for lock in locks.filter(|lock| !lease::is_held(lock)).collect::<Vec<_>>() {
            if let Some(prompt) = lease::last_prompt(&lock)
                && let Some((batch, named)) = self.open_batch(prompt, &lock)
            {
                let baseline = if batch.is_anywhere { Baseline::read(&lock)? } else { Baseline::default() };
                let step = self.close(batch, named, &baseline);
                self.append(PROMPTS, prompt, &Record::Ended(step))?;
            }
            lease::retire(&lock, &self.store.folder)?;
        }
        Ok(())
    }

    /// The lease's batch that began and did not end, with what stood at the paths that its calls named.
    fn open_batch(&self, prompt: u32, lock: &Path) -> Option<(Batch, Before)> {
        let is_its = |batch: &Batch| lock.file_stem().is_some_and(|name| name == batch.lease());
        let mut open: Option<(Batch, Before)> = None;
        for record in journal::read(&self.store.file(PROMPTS, prompt)).ok()?.0 {
            match record {
                Record::Began { mut batch, named } if is_its(&batch) => {
                    let (mut calls, mut before) = (Vec::new(), Before::new());
                    if let Some((earlier, known)) = open.take().filter(|(earlier, _)| earlier.key == batch.key) {
                        calls = earlier.calls;
                        // A later start means that the batch was based afresh.
                        before = if earlier.began == batch.began { known } else { before };
                    }
                    for (path, version) in named {
                        before.entry(self.store.root().join(path.0)).or_insert(version);
                    }
                    batch.calls.splice(0..0, calls);
                    batch.calls.dedup();
                    open = Some((batch, before));
                }
                Record::Ended(step) if is_its(&step.batch) => open = None,
                _ => {}
            }
        }
        open
    }

    /// All that differs now from before the batch.
    fn close(&self, batch: Batch, mut before: Before, baseline: &Baseline) -> Step {
        let (root, named) = (self.store.root(), before.keys().cloned().collect());
        let now =
            self.store.workspace.apart().look(&Reach { is_anywhere: batch.is_anywhere, named, typed: Vec::new() });
        for (folder, entries) in &baseline.folders {
            for (name, version) in entries.iter().filter(|(_, version)| version.is_some()) {
                before.entry(root.join(&folder.0).join(&name.0)).or_insert(*version);
            }
        }
        for listing in now.listings_since(&Snapshot::default()).0 {
            for path in listing.entries().map(|(name, _)| listing.path.join(name)) {
                if !before.contains_key(&path) && was_absent(&Name::of(&path, root).0, baseline) {
                    before.insert(path, None);
                }
            }
        }
        let known = before.into_iter().filter_map(|(path, before)| Some((before, now.get(&path).known()?, path)));
        // Whether an ignored folder is too large to follow depends on how a session first found it.
        let is_plain = |it: &Version| !matches!(it.kind, Kind::Special | Kind::Bulk);
        let moved = known.filter(|(before, after, _)| {
            let after = after.as_ref().map(Version::of);
            *before != after && before.iter().chain(&after).all(is_plain)
        });
        let moved: Vec<_> = moved.collect();
        // Only the diff needs these. A restore saves what it replaces.
        copy_all(
            moved.iter().filter_map(|(_, after, path)| Some((path.clone(), after.as_ref()?))).collect(),
            &self.objects,
        )
        .ok();
        let changes =
            moved.iter().map(|(before, after, path)| self.change(path, *before, after.as_ref().map(Version::of)));
        Step { batch, ended: journal::now(), changes: changes.collect(), git: Default::default(), was_cut_short: true }
    }
}

/// Whether a listing shows that nothing was at `path`.
fn was_absent(path: &Path, baseline: &Baseline) -> bool {
    let listed = |part: &Path| {
        let entries = baseline.folders.get(&Name(part.parent()?.to_owned()))?;
        let found = entries.binary_search_by(|(name, _)| Some(name.0.as_os_str()).cmp(&part.file_name()));
        Some(found.map_or(true, |at| entries[at].1.is_some_and(|it| matches!(it.kind, Kind::File | Kind::Link))))
    };
    path.ancestors().find_map(listed).unwrap_or(false)
}
