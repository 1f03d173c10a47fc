//! The journal, read back: which prompt changed what, and what has been undone since.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, bail};

use super::git_state::GitChanges;
use super::journal::{self, Batch, Cause, Change, Intent, Item, Record, RestoreRecord, Step, Time};
use super::lease;
use super::store::{LEASES, PROMPTS, RESTORES, Store};
use super::version::{Name, Version};

#[derive(Default)]
pub struct Prompt {
    pub number: u32,
    pub session: String,
    pub time: Time,
    pub text: String,
    /// In the order of their ends.
    pub steps: Vec<Step>,
    pub refused: Vec<(String, String)>,
    /// The batches that are running now, each with the paths that it named.
    pub open: HashMap<String, (Batch, HashMap<Name, Option<Version>>)>,
    /// Whether the session that made it is still running.
    pub is_live: bool,
}

pub struct Restore {
    pub number: u32,
    pub intent: Intent,
    /// When it ended, and which items failed. `None` if it was killed.
    pub done: Option<(Time, HashSet<usize>)>,
}

impl Restore {
    /// The items that it has done, or may have.
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        let has_failed = |at: &usize| self.done.as_ref().is_some_and(|(_, failed)| failed.contains(at));
        self.intent.items.iter().enumerate().filter(move |(at, _)| !has_failed(at)).map(|(_, item)| item)
    }
}

/// Everything in a store, the oldest first.
#[derive(Default)]
pub struct History {
    pub prompts: Vec<Prompt>,
    pub restores: Vec<Restore>,
    /// By batch, the paths whose change stands undone.
    undone: HashMap<String, HashSet<Name>>,
    /// How many records could not be read.
    pub damaged: usize,
}

/// A stretch of a file's changes with no other hand in between.
pub struct Run<'a> {
    pub before: Option<Version>,
    pub after: Option<Version>,
    pub changes: Vec<(&'a Step, &'a Change)>,
}

impl Prompt {
    fn read(store: &Store, number: u32, damaged: &mut usize) -> Self {
        let (records, unread) = journal::read(&store.file(PROMPTS, number)).unwrap_or((Vec::new(), 1));
        *damaged += unread;
        let mut prompt = Self { number, ..Self::default() };
        for record in records {
            match record {
                Record::Prompt { session, time, text } => {
                    (prompt.session, prompt.time, prompt.text) = (session, time, text)
                }
                Record::Began { batch, named } => {
                    let open = prompt.open.entry(batch.key.clone()).or_insert((batch.clone(), HashMap::new()));
                    open.0 = batch;
                    open.1.extend(named);
                }
                Record::Ended(step) => {
                    prompt.open.remove(&step.batch.key);
                    prompt.steps.push(step);
                }
                Record::Refused { call, why } => prompt.refused.push((call, why)),
            }
        }
        prompt
    }

    /// Each path's changes, in order.
    pub fn runs(&self) -> BTreeMap<&Name, Vec<Run<'_>>> {
        let mut paths: BTreeMap<&Name, Vec<Run>> = BTreeMap::new();
        for (step, change) in self.steps.iter().flat_map(|step| step.changes.iter().map(move |it| (step, it))) {
            let runs = paths.entry(&change.path).or_default();
            // A subagent's batches lie within its parent's, so both may have seen the same change.
            let is_seen_twice = |run: &Run| {
                (run.before == change.before || run.after == change.after)
                    && run.changes.iter().any(|(other, _)| journal::overlap(other.during(), step.during()))
            };
            match runs.last_mut().filter(|run| run.after == change.before || is_seen_twice(run)) {
                Some(run) => {
                    run.after = change.after;
                    run.changes.push((step, change));
                }
                None => runs.push(Run { before: change.before, after: change.after, changes: vec![(step, change)] }),
            }
        }
        paths.values_mut().for_each(|runs| runs.retain(|run| run.before != run.after));
        paths.retain(|_, runs| !runs.is_empty());
        paths
    }

    pub fn git(&self) -> GitChanges {
        let mut all = GitChanges::default();
        self.steps.iter().for_each(|step| all.add(&step.git));
        all
    }
}

impl History {
    /// The caller holds the store's lock.
    pub fn read(store: &Store) -> Self {
        let mut history = Self::default();
        let mut held: HashMap<String, bool> = HashMap::new();
        let mut is_live = |batch: &Batch| {
            let lock = store.folder.join(LEASES).join(format!("{}.lock", batch.lease()));
            *held.entry(batch.lease().to_owned()).or_insert_with(|| lease::is_held(&lock))
        };
        for number in store.numbers(PROMPTS) {
            let mut prompt = Prompt::read(store, number, &mut history.damaged);
            prompt.open.retain(|_, (batch, _)| is_live(batch));
            prompt.is_live = prompt.steps.iter().any(|step| is_live(&step.batch));
            history.prompts.push(prompt);
        }
        history.restores = restores(store, &mut history.damaged);
        for item in history.restores.iter().filter(|it| it.done.is_some()).flat_map(Restore::items) {
            for (key, is_undone) in &item.flips {
                let paths = history.undone.entry(key.clone()).or_default();
                if *is_undone {
                    paths.insert(item.path.clone())
                } else {
                    paths.remove(&item.path)
                };
            }
        }
        history.tell_sessions_apart();
        history
    }

    pub fn is_undone(&self, step: &Step, change: &Change) -> bool {
        self.undone.get(&step.batch.key).is_some_and(|paths| paths.contains(&change.path))
    }

    pub fn is_redone(&self, restore: &Restore) -> bool {
        self.restores.iter().any(|it| it.done.is_some() && it.intent.cause == Cause::Redo { restore: restore.number })
    }

    /// Whether the user has undone `prompt` as a whole, whatever that had to leave.
    pub fn is_closed(&self, prompt: &Prompt) -> bool {
        let whole = Cause::Undo { prompt: prompt.number, is_whole: true };
        self.restores.iter().any(|it| it.intent.cause == whole && it.done.is_some() && !self.is_redone(it))
    }

    pub fn prompt(&self, number: u32) -> Result<&Prompt> {
        match self.prompts.iter().find(|prompt| prompt.number == number) {
            Some(prompt) => Ok(prompt),
            None => bail!("There is no prompt {number} in this project. For a file of that name, write ./{number}"),
        }
    }

    /// The latest prompt that `fits`. A session prefers its own, and never takes another running session's.
    pub fn latest(&self, session: Option<&str>, fits: impl Fn(&Prompt) -> bool) -> Option<&Prompt> {
        let mut newest_first = self.prompts.iter().rev().filter(|prompt| fits(prompt));
        let own = newest_first.clone().find(|prompt| Some(&*prompt.session) == session);
        own.or_else(|| newest_first.find(|prompt| session.is_none() || !prompt.is_live))
    }
}

/// The store's restores, the oldest first.
pub fn restores(store: &Store, damaged: &mut usize) -> Vec<Restore> {
    let read = |number| {
        let (records, unread) = journal::read(&store.file(RESTORES, number)).unwrap_or((Vec::new(), 1));
        *damaged += unread;
        records.into_iter().fold(None, |restore, record| match record {
            RestoreRecord::Intent(intent) => Some(Restore { number, intent, done: None }),
            RestoreRecord::Done { time, failed } => {
                restore.map(|it: Restore| Restore { done: Some((time, failed.into_iter().collect())), ..it })
            }
        })
    };
    store.numbers(RESTORES).into_iter().filter_map(read).collect()
}
