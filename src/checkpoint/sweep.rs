//! Keeping the stores within their bytes and their age.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::history::History;
use super::journal::{self, Time};
use super::lease::{self, Baseline};
use super::objects::{Objects, disk_size};
use super::store::{Header, LEASES, Limits, Locked, PROMPTS, RESTORES, files_in, lock_file};
use super::version::Version;
use crate::workspace::git::Packs;
use crate::workspace::{MAX_FILE_BYTES, ObjectId};

const MINUTE: Time = 60_000;
const DAY: Time = 24 * 60 * MINUTE;
/// Every undo reads them all.
const MAX_RECORD_FILES: usize = 1000;

/// A prompt's or a restore's file, and the content that it needs.
struct Holder {
    file: PathBuf,
    time: Time,
    ids: Vec<ObjectId>,
}

impl Locked<'_> {
    /// Sweeps each day and whenever the store is nearly full, and sets how much may be added. `current` is never dropped.
    pub fn make_room(&mut self, limits: Limits, current: Option<u32>) {
        let (now, age) = (journal::now(), limits.days as Time * DAY);
        let is_tight = |bytes: u64| bytes + MAX_FILE_BYTES.min(limits.bytes / 4) > limits.bytes;
        // A store that is full of what it must keep would otherwise be swept for each call.
        let has_grown = self.bytes() > self.header.bytes_after_sweep + limits.bytes / 16;
        if now.abs_diff(self.header.swept) > DAY as u64 || (is_tight(self.bytes()) && has_grown) {
            // What cannot be swept now is counted, and tried again next time.
            self.sweep(now - age, limits.bytes / 2, current).ok();
            self.objects = Objects::new(&self.store.folder);
            self.header.bytes = size_of(&self.store.folder);
            (self.header.swept, self.header.bytes_after_sweep) = (now, self.header.bytes);
            self.header.expires = now + age + DAY;
            remove_expired(&self.store.folder, now);
        }
        self.objects.room = self.objects.added() + limits.bytes.saturating_sub(self.bytes());
    }

    fn sweep(&mut self, oldest: Time, most_bytes: u64, current: Option<u32>) -> io::Result<()> {
        let (store, history) = (self.store, History::read(self.store));
        let ids =
            |pairs: &mut dyn Iterator<Item = [Option<Version>; 2]>| pairs.flatten().filter_map(|it| it?.id).collect();
        let mut holders = Vec::new();
        let mut needed: HashSet<ObjectId> = HashSet::new();
        for prompt in &history.prompts {
            let mut changes = prompt.steps.iter().flat_map(|step| &step.changes).map(|it| [it.before, it.after]);
            let is_in_use = Some(prompt.number) == current || !prompt.open.is_empty();
            let time = if is_in_use { Time::MAX } else { prompt.time };
            holders.push(Holder { file: store.file(PROMPTS, prompt.number), time, ids: ids(&mut changes) });
            needed.extend(prompt.open.values().flat_map(|(_, named)| named.values()).filter_map(|it| it.as_ref()?.id));
        }
        for restore in &history.restores {
            let mut items = restore.intent.items.iter().map(|it| [it.from, it.to]);
            holders.push(Holder {
                file: store.file(RESTORES, restore.number),
                time: restore.intent.time,
                ids: ids(&mut items),
            });
        }
        let (mut pinned, latest) = (HashSet::new(), store.folder.join(lease::LATEST));
        let leases = lease::listings(&store.folder).map(|listing| Baseline::read(&listing));
        let mut leases = leases.collect::<io::Result<Vec<_>>>()?;
        pinned.extend(leases.iter().flat_map(|it| it.packs.clone()));
        if leases.iter().all(|it| it.folders.is_empty()) {
            leases.extend(Baseline::read(&latest).ok());
        } else {
            fs::remove_file(latest).ok();
        }
        needed.extend(leases.iter().flat_map(|it| it.folders.values().flatten()).filter_map(|(_, it)| it.as_ref()?.id));

        // From the newest back, until the room is used up. The rest all go, so that no undo is left with a gap after it.
        holders.sort_by_key(|holder| std::cmp::Reverse(holder.time));
        let (mut bytes, mut is_full, mut journalled) = (0, false, HashSet::new());
        for (count, holder) in holders.iter().enumerate() {
            let fresh = holder.ids.iter().filter(|id| !needed.contains(*id) && !journalled.contains(*id));
            let fresh: HashSet<_> = fresh.collect();
            bytes += file_size(&holder.file) + fresh.iter().map(|id| file_size(&self.objects.file(id))).sum::<u64>();
            is_full |= holder.time < oldest || (count > 0 && bytes > most_bytes) || count >= MAX_RECORD_FILES;
            if is_full && holder.time != Time::MAX {
                fs::remove_file(&holder.file)?;
            } else {
                journalled.extend(holder.ids.iter().copied());
            }
        }
        self.let_go_of_packs(&pinned, &journalled)?;
        for file in files_in(&self.objects.loose).flat_map(|folder| files_in(&folder)) {
            let id = file.file_name().and_then(|name| name.to_str()?.parse::<ObjectId>().ok());
            if !id.is_some_and(|id| needed.contains(&id) || journalled.contains(&id)) {
                fs::remove_file(file)?;
            }
        }
        Ok(())
    }

    /// Unlinks the packs that no running session counts on, once what the journal needs has been copied out.
    fn let_go_of_packs(&self, pinned: &HashSet<String>, journalled: &HashSet<ObjectId>) -> io::Result<()> {
        let is_loose = |file: &Path| !file.file_stem().is_some_and(|stem| pinned.contains(&*stem.to_string_lossy()));
        let packs = Packs::in_folder(&self.objects.linked, self.store.workspace.hash_kind());
        let files = packs.files();
        for id in journalled.iter().filter(|id| packs.holder(id).is_some_and(|at| is_loose(&files[at]))) {
            if let Some(bytes) = (!self.objects.is_loose(id)).then(|| packs.read(id)).flatten() {
                self.objects.put(id, &bytes)?;
            }
        }
        drop(packs);
        files_in(&self.objects.linked).filter(|file| is_loose(file)).try_for_each(fs::remove_file)
    }
}

fn file_size(file: &Path) -> u64 {
    file.metadata().map_or(0, |it| disk_size(it.len()))
}

/// The packs do not count. They are git's, and are unlinked once no session needs them.
fn size_of(store: &Path) -> u64 {
    let folders = files_in(&store.join("objects")).chain([PROMPTS, RESTORES, LEASES].map(|part| store.join(part)));
    folders.flat_map(|folder| files_in(&folder)).map(|file| file_size(&file)).sum()
}

/// Removes the stores beside `own` that nobody has used for as long as they were to be kept.
fn remove_expired(own: &Path, now: Time) {
    for store in own.parent().into_iter().flat_map(files_in).filter(|store| store != own) {
        let is_expired = Header::read(&store).ok().flatten().is_some_and(|header| header.expires < now);
        let is_in_use = || files_in(&store.join(LEASES)).any(|lock| lease::is_held(&lock));
        if is_expired
            && let Ok(lock) = lock_file(&store)
            && lock.try_lock().is_ok()
            && !is_in_use()
        {
            fs::remove_dir_all(&store).ok();
        }
    }
}
