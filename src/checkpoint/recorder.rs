//! One session's side of the store: saving before each batch of calls, and journalling what it changed.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::git_state::GitState;
use super::journal::{self, Batch, Change, Record, Step};
use super::lease::{Lease, copy_all};
use super::moves::moved_in;
use super::store::{Limits, Locked, PROMPTS, Store};
use super::version::{Name, Version};
use crate::policy::Loss;
use crate::workspace::{self, Kind, Reach, Snapshot};

/// The user's prompt that calls belong to.
#[derive(Clone)]
pub struct Asked {
    /// Pi's id of the conversation.
    pub session: String,
    /// What the user wrote.
    pub text: String,
    /// For a subagent, the number of its parent's prompt.
    pub number: Option<u32>,
}

/// A call that is about to run.
pub struct Arrival {
    /// Its tool, with its command or path.
    pub call: String,
    /// The conversation's latest entry.
    pub anchor: String,
    /// Whether other calls of its batch may have started.
    pub is_beside_others: bool,
}

struct Open {
    batch: Batch,
    running: usize,
    reach: Reach,
    seen: Snapshot,
    changes: BTreeMap<PathBuf, workspace::Change>,
    git: Option<GitState>,
}

impl Open {
    /// Takes in what changed within its reach, up to `latest`.
    fn follow(&mut self, latest: &Snapshot) {
        let named: HashSet<_> = self.reach.named.iter().collect();
        for change in
            latest.since(&self.seen).into_iter().filter(|it| self.reach.is_anywhere || named.contains(&it.path))
        {
            self.changes.entry(change.path.clone()).and_modify(|known| known.after = change.after).or_insert(change);
        }
    }
}

/// Records one session's calls.
pub struct Recorder {
    store: Store,
    lease: Option<Lease>,
    asked: Option<Asked>,
    open: Option<Open>,
    batches: u32,
}

impl Recorder {
    /// Touches nothing yet.
    pub fn new(store: Store) -> Self {
        Self { store, lease: None, asked: None, open: None, batches: 0 }
    }

    /// The calls from now on belong to `asked`.
    pub fn hear(&mut self, asked: Asked) {
        self.asked = Some(asked);
    }

    /// The number of the present prompt, once it has one.
    pub fn prompt(&self) -> Option<u32> {
        self.asked.as_ref()?.number
    }

    /// Saves what a call that has entered the workspace may change. Even after a fault, `finish` must follow.
    pub fn begin(&mut self, arrival: Arrival, reach: &Reach, limits: Limits) -> Result<()> {
        let latest = self.store.workspace.latest();
        let open = self.open.get_or_insert_with(|| {
            let (key, began, calls) = (String::new(), journal::now(), Vec::new());
            let batch = Batch { key, began, anchor: arrival.anchor, calls, is_anywhere: false };
            let (reach, changes) = Default::default();
            Open { batch, running: 0, reach, seen: latest.clone(), changes, git: None }
        });
        if arrival.is_beside_others {
            open.follow(&latest);
        }
        let needs_base = reach.is_anywhere && !open.reach.is_anywhere;
        open.seen = latest;
        open.running += 1;
        open.batch.calls.push(arrival.call);
        open.batch.is_anywhere |= reach.is_anywhere;
        open.reach.add(reach);
        self.save(&reach.named, needs_base, limits)
    }

    /// Starts the open batch afresh. None of its calls has run, and the user has had time to edit.
    pub fn rebase(&mut self, limits: Limits) -> Result<()> {
        let Some(open) = &mut self.open else { return Ok(()) };
        (open.seen, open.batch.began) = (self.store.workspace.look(&open.reach), journal::now());
        let reach = open.reach.clone();
        self.save(&reach.named, reach.is_anywhere, limits)
    }

    fn save(&mut self, named: &[PathBuf], needs_base: bool, limits: Limits) -> Result<()> {
        let store = self.store.clone();
        if let Some(open) = self.open.as_mut().filter(|_| needs_base) {
            open.git = Some(GitState::of(store.root()));
        }
        let (mut locked, prompt) = self.enter(&store, limits)?;
        let (Some(open), Some(lease)) = (&mut self.open, &mut self.lease) else { return Ok(()) };
        if open.batch.key.is_empty() {
            self.batches += 1;
            open.batch.key = format!("{}/{}", lease.name, self.batches);
        }
        let known = named.iter().filter_map(|path| Some((path, open.seen.get(path).known()?)));
        let known: Vec<_> = known.collect();
        let present = known.iter().filter_map(|(path, node)| Some(((*path).clone(), node.as_ref()?)));
        let copied = copy_all(present.collect(), &locked.objects);
        let based = if needs_base { lease.rebase(&open.seen, &mut locked) } else { Ok(()) };
        let named = known.iter().map(|(path, node)| (Name::of(path, store.root()), node.as_ref().map(Version::of)));
        let batch = Batch { calls: open.batch.calls.last().cloned().into_iter().collect(), ..open.batch.clone() };
        locked.append(PROMPTS, prompt, &Record::Began { batch, named: named.collect() })?;
        Ok(copied.and(based)?)
    }

    /// Notes that a call has left the workspace. After the last of its batch, journals the changes.
    pub fn finish(&mut self, limits: Limits) -> Result<()> {
        self.open.iter_mut().for_each(|open| open.running -= 1);
        let Some(mut open) = self.open.take_if(|open| open.running == 0) else { return Ok(()) };
        let store = self.store.clone();
        let (root, ended) = (store.root(), journal::now());
        open.follow(&store.workspace.latest());
        let git = open.git.map(|before| before.changes_to(&GitState::of(root))).unwrap_or_default();
        let (mut locked, prompt) = self.enter(&store, limits)?;
        if open.batch.key.is_empty() {
            open.batch.key = format!("unsaved/{}", workspace::now());
        }
        let found = open
            .changes
            .values()
            .filter(|it| [it.before, it.after].iter().flatten().all(|it| it.kind != Kind::Special));
        let found: Vec<_> = found.collect();
        let made = found.iter().filter_map(|change| Some((change.path.clone(), change.after.as_ref()?)));
        let copied = copy_all(made.collect(), &locked.objects);
        let typed: HashSet<&Path> = open.reach.typed.iter().map(PathBuf::as_path).collect();
        let moved_in = moved_in(&found, open.batch.began);
        let change = |found: &workspace::Change| Change {
            is_named: found.path.ancestors().any(|path| typed.contains(path)) || !open.reach.is_anywhere,
            is_ignored: found.is_ignored,
            is_moved_in: moved_in.contains(&*found.path),
            ..locked.change(&found.path, found.before.as_ref().map(Version::of), found.after.as_ref().map(Version::of))
        };
        let changes = found.into_iter().map(change).filter(|it| it.before != it.after).collect();
        let step = Step { batch: open.batch, ended, changes, git, was_cut_short: false };
        locked.append(PROMPTS, prompt, &Record::Ended(step))?;
        Ok(copied?)
    }

    /// Saves the project as it is now. Gives whether the store then holds all of `losses`.
    pub fn holds(&mut self, losses: &[Loss], limits: Limits) -> Result<bool> {
        let store = self.store.clone();
        let outside = losses.iter().filter_map(|loss| loss.spot.path()).filter(|path| !path.starts_with(store.root()));
        let named: Vec<_> = outside.map(Path::to_owned).collect();
        // An open batch has had its walk, and its listing must stay as it was.
        let is_anywhere = !self.open.as_ref().is_some_and(|open| open.reach.is_anywhere);
        let files = store.workspace.look(&Reach { is_anywhere, named: named.clone(), typed: Vec::new() });
        let (mut locked, _) = self.enter(&store, limits)?;
        if let Some(lease) = self.lease.as_mut().filter(|_| is_anywhere) {
            lease.rebase(&files, &mut locked)?;
        }
        for (path, node) in named.iter().filter_map(|path| Some((path, files.get(path).known()??))) {
            locked.objects.save(path, &node)?;
        }
        Ok(losses.iter().all(|loss| locked.holds(loss, &files)))
    }

    /// Notes a call that did not run.
    pub fn refuse(&mut self, call: String, why: String, limits: Limits) -> Result<()> {
        let store = self.store.clone();
        let (mut locked, prompt) = self.enter(&store, limits)?;
        Ok(locked.append(PROMPTS, prompt, &Record::Refused { call, why })?)
    }

    /// The number of the present prompt, which is given one if need be.
    pub fn number(&mut self, limits: Limits) -> Result<u32> {
        let store = self.store.clone();
        Ok(self.enter(&store, limits)?.1)
    }

    /// Gives up its lease.
    pub fn close(&mut self) {
        self.lease = None;
    }

    /// Locks the store, makes room in it, and sees that this session has a lease and the prompt a number.
    fn enter<'a>(&mut self, store: &'a Store, limits: Limits) -> Result<(Locked<'a>, u32)> {
        let mut locked = store.lock()?;
        let asked =
            self.asked.get_or_insert_with(|| Asked { session: String::new(), text: String::new(), number: None });
        asked.number = asked.number.filter(|number| store.file(PROMPTS, *number).exists());
        locked.make_room(limits, asked.number);
        let lease = match self.lease.take().filter(Lease::is_in_place) {
            Some(lease) => self.lease.insert(lease),
            None => self.lease.insert(Lease::take(&locked)?),
        };
        let prompt = match asked.number {
            Some(number) => number,
            None => {
                let (number, session, text) = (locked.next_number(PROMPTS)?, asked.session.clone(), asked.text.clone());
                locked.append(PROMPTS, number, &Record::Prompt { session, time: journal::now(), text })?;
                *asked.number.insert(number)
            }
        };
        lease.note_prompt(prompt)?;
        Ok((locked, prompt))
    }
}

impl Locked<'_> {
    pub fn keeps(&self, version: Version) -> bool {
        version.is_folder() || version.id.is_some_and(|id| self.objects.has(&id))
    }

    pub fn change(&self, path: &Path, before: Option<Version>, after: Option<Version>) -> Change {
        let is_lost = before.map_or(after.is_some_and(|it| !it.is_whole()), |it| !self.keeps(it));
        let path = Name::of(path, self.store.root());
        Change {
            path,
            before,
            after,
            is_named: false,
            is_ignored: false,
            is_lost,
            is_moved_in: false,
            is_contested: false,
        }
    }
}
