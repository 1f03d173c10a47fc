//! What an undo, a redo or a move in the conversation would do to the files as they are now.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::disk::Disk;
use super::history::{History, Prompt, Restore};
use super::journal::{self, Cause, Change, Intent, Item, Step, Time};
use super::log::{GitNote, Why};
use super::restore::DRAFT;
use super::store::{Locked, Store};
use super::version::{Name, Version};
use crate::workspace::Kind;

/// What the user asked for.
pub enum Request {
    /// Take back a prompt: the one numbered, or else the latest.
    Undo {
        /// Its number.
        prompt: Option<u32>,
        /// Only what lies at or under these absolute paths, if any are given.
        paths: Vec<PathBuf>,
        /// The conversation that asks, if one does.
        session: Option<String>,
    },
    /// Reverse the latest undo.
    Redo,
    /// Bring the files to another point of a conversation. Each is a set of its entries.
    Visit {
        /// Those of every branch.
        all: HashSet<String>,
        /// Those that lead to where it is.
        from: HashSet<String>,
        /// Those that lead to where it is going.
        to: HashSet<String>,
    },
}

/// A restore that has not been made yet.
pub struct Plan {
    pub(super) intent: Intent,
    /// The number of the killed restore that this finishes.
    pub(super) resumes: Option<u32>,
    pub(super) left: Vec<(Name, Why)>,
    /// The paths where only `--force` lets it go ahead.
    pub(super) forced: HashSet<Name>,
    pub(super) prompt: Option<(u32, String)>,
    pub(super) git: Vec<GitNote>,
}

/// One change to make to a path, if it still stands at `from`.
struct Move {
    from: Option<Version>,
    to: Option<Version>,
    flips: Vec<(String, bool)>,
    /// Why it may not be the agent's change.
    doubt: Option<Why>,
    /// When the batch that made it ran.
    during: (Time, Time),
    /// Whether a killed restore may have left the path between the two.
    may_be_half_done: bool,
}

type Moves = BTreeMap<Name, Vec<Move>>;

impl Move {
    fn of(step: &Step, change: &Change, is_undo: bool) -> Self {
        let (from, to) = if is_undo { (change.after, change.before) } else { (change.before, change.after) };
        // After a kill, to bring back what is missing is the one thing that can overwrite nobody's work.
        let is_guess = step.was_cut_short && from.is_some();
        let doubts = [
            (change.is_contested, Why::Contested),
            (is_guess, Why::CutShort),
            (is_undo && change.is_moved_in, Why::MovedIn),
        ];
        let (doubt, during) = (doubts.into_iter().find(|(is_so, _)| *is_so).map(|(_, why)| why), step.during());
        Self { from, to, flips: vec![(step.batch.key.clone(), is_undo)], doubt, during, may_be_half_done: false }
    }

    fn starts_at(&self, now: Option<Version>) -> bool {
        let is_folder = |version: Option<Version>| version.is_some_and(Version::is_folder);
        let is_replaced = self.from.is_some() && is_folder(self.from) != is_folder(self.to);
        let is_half_done =
            (now.is_none() && is_replaced) || (is_folder(now) && (is_folder(self.from) || is_folder(self.to)));
        now == self.from || (self.may_be_half_done && is_half_done)
    }
}

impl Store {
    /// What `request` would do, or `None` if there is nothing to undo or redo. With `force`, others' changes give way.
    pub fn plan(&self, request: &Request, force: bool) -> Result<Option<Plan>> {
        if !self.exists() {
            return match request {
                Request::Undo { prompt: Some(number), .. } => History::default().prompt(*number).map(|_| None),
                _ => Ok(None),
            };
        }
        let (locked, history) = (self.lock()?, History::read(self));
        let killed = history.restores.last().filter(|last| {
            last.done.is_none()
                && history.prompts.iter().flat_map(|it| &it.steps).all(|it| it.ended <= last.intent.time)
        });
        let (cause, moves) = match (request, killed) {
            (Request::Undo { prompt: None, paths, .. }, Some(killed)) if paths.is_empty() => {
                (killed.intent.cause, moves_of_restore(killed, false))
            }
            (Request::Undo { prompt, paths, session }, _) => {
                let moves = |prompt: &Prompt| self.moves_of_undo(&history, prompt, paths);
                // `--force` is how the user goes on with what the last undo left, so it must not reach further back.
                let is_open =
                    |it: &Prompt| (force || !paths.is_empty() || !history.is_closed(it)) && !moves(it).is_empty();
                let has_rest = |it: &Prompt| !moves(it).is_empty();
                let latest = |fits: &dyn Fn(&Prompt) -> bool| history.latest(session.as_deref(), fits);
                let prompt = match prompt {
                    Some(number) => Some(history.prompt(*number)?),
                    None => latest(&is_open).or_else(|| latest(&has_rest)),
                };
                let prompt = match prompt.filter(|it| has_rest(it)) {
                    Some(prompt) => prompt,
                    None if paths.is_empty() => return Ok(None),
                    None => bail!("There is no change to undo at that path. The log lists the changes"),
                };
                (Cause::Undo { prompt: prompt.number, is_whole: paths.is_empty() }, moves(prompt))
            }
            (Request::Redo, _) => {
                let is_open = |it: &&Restore| {
                    let is_spent = |reversal: &Restore| reversal.intent.cause == Cause::Redo { restore: it.number };
                    let reversals = || history.restores.iter().filter(|it| is_spent(it));
                    let has_rest =
                        || force && reversals().map(|it| it.items().count()).sum::<usize>() < it.items().count();
                    !matches!(it.intent.cause, Cause::Redo { .. })
                        && it.items().any(|item| item.from != item.to)
                        && (!history.is_redone(it) || has_rest())
                };
                match killed.filter(|it| matches!(it.intent.cause, Cause::Redo { .. })) {
                    Some(killed) => (killed.intent.cause, moves_of_restore(killed, false)),
                    None => match history.restores.iter().rev().find(is_open) {
                        Some(restore) => (Cause::Redo { restore: restore.number }, moves_of_restore(restore, true)),
                        None => return Ok(None),
                    },
                }
            }
            (Request::Visit { all, from, to }, _) => (Cause::Visit, moves_of_visit(&history, all, from, to)),
        };
        let undone = match cause {
            Cause::Redo { restore } => {
                history.restores.iter().find(|it| it.number == restore).map(|it| it.intent.cause)
            }
            cause => Some(cause),
        };
        let prompt = if let Some(Cause::Undo { prompt, .. }) = undone { history.prompt(prompt).ok() } else { None };
        let is_undo = matches!(cause, Cause::Undo { .. });
        let mut plan = Plan {
            intent: Intent { time: journal::now(), cause, items: Vec::new() },
            resumes: killed.filter(|it| it.intent.cause == cause && cause != Cause::Visit).map(|it| it.number),
            left: Vec::new(),
            forced: HashSet::new(),
            prompt: prompt.map(|it| (it.number, it.text.clone())),
            git: prompt.filter(|_| is_undo).map(|it| it.git().notes()).unwrap_or_default(),
        };
        plan.work_out(moves, force, &locked);
        Ok(Some(plan))
    }

    /// The changes of `prompt` at `paths` that still stand, the latest first.
    fn moves_of_undo(&self, history: &History, prompt: &Prompt, paths: &[PathBuf]) -> Moves {
        let mut moves = Moves::new();
        for (name, runs) in prompt.runs() {
            let path = self.root().join(&name.0);
            let holds_one =
                runs[0].before.is_some_and(Version::is_folder) && paths.iter().any(|it| it.starts_with(&path));
            if paths.is_empty() || holds_one || paths.iter().any(|wanted| path.starts_with(wanted)) {
                let changes = runs.iter().rev().flat_map(|run| run.changes.iter().rev());
                for (step, change) in changes.filter(|(step, change)| !history.is_undone(step, change)) {
                    moves.entry(name.clone()).or_default().push(Move::of(step, change, true));
                }
            }
        }
        moves
    }
}

fn moves_of_restore(restore: &Restore, is_reversed: bool) -> Moves {
    let one = |item: &Item| {
        let (from, to) = if is_reversed { (item.to, item.from) } else { (item.from, item.to) };
        let flips = item.flips.iter().map(|(key, is_undo)| (key.clone(), *is_undo != is_reversed)).collect();
        (
            item.path.clone(),
            vec![Move { from, to, flips, doubt: None, during: (0, 0), may_be_half_done: restore.done.is_none() }],
        )
    };
    restore.items().map(one).collect()
}

/// Takes back the conversation's batches that do not lead to `to`, and then makes again those that only lead there.
fn moves_of_visit(history: &History, all: &HashSet<String>, from: &HashSet<String>, to: &HashSet<String>) -> Moves {
    let mut steps = Vec::new();
    for prompt in &history.prompts {
        // A subagent's batches have anchors of its own conversation. They go with the batch that started it.
        let mut own: Vec<_> = prompt.steps.iter().filter(|step| all.contains(&step.batch.anchor)).collect();
        own.sort_by_key(|step| step.batch.began);
        let owner = |step: &Step| own.iter().rfind(|it| it.batch.began <= step.batch.began).map(|it| &it.batch.anchor);
        let anchor = |step: &'_ Step| {
            if all.contains(&step.batch.anchor) { Some(step.batch.anchor.clone()) } else { owner(step).cloned() }
        };
        steps.extend(prompt.steps.iter().filter_map(|step| Some((step, anchor(step)?))));
    }
    steps.sort_by_key(|(step, _)| step.ended);
    let back = steps.iter().rev().filter(|(_, anchor)| !to.contains(anchor)).map(|(step, _)| (step, true));
    let forth =
        steps.iter().filter(|(_, anchor)| to.contains(anchor) && !from.contains(anchor)).map(|(step, _)| (step, false));
    let mut moves = Moves::new();
    for (step, is_undo) in back.chain(forth) {
        for change in step.changes.iter().filter(|change| history.is_undone(step, change) != is_undo) {
            moves.entry(change.path.clone()).or_default().push(Move::of(step, change, is_undo));
        }
    }
    moves
}

/// Where a path that stands at `now` gets to by `moves`, how many of them that takes, and why it gets no further.
fn follow(now: Option<Version>, moves: &[Move], force: bool) -> (Option<Version>, usize, Option<Why>) {
    let last = moves.last().and_then(|it| it.to);
    // A file that the agent made and removed again may have held an edit of the user's in between.
    if force || (now == last && !moves.first().is_some_and(|first| first.starts_at(now))) {
        return (last, moves.len(), None);
    }
    let mut reached = now;
    for (count, next) in moves.iter().enumerate() {
        // A parent and its subagent may both have seen one change.
        let mut beside = moves[..count].iter().filter(|earlier| journal::overlap(earlier.during, next.during));
        let is_repeat =
            beside.any(|earlier| reached == next.to || (earlier.from == next.from && earlier.to == reached));
        match (next.starts_at(reached), next.doubt) {
            (true, None) => reached = next.to,
            (true, doubt) => return (reached, count, doubt),
            (false, _) if reached == last => {}
            (false, _) if is_repeat => reached = next.to,
            (false, _) => return (reached, count, Some(if count == 0 { Why::Changed } else { Why::EditedBetween })),
        }
    }
    (reached, moves.len(), None)
}

impl Plan {
    fn work_out(&mut self, moves: Moves, force: bool, locked: &Locked) {
        let root = locked.store.root();
        let mut disk = Disk::new(root, locked.store.workspace.hash_kind());
        let mut items: BTreeMap<PathBuf, Item> = BTreeMap::new();
        for (name, moves) in moves {
            let path = root.join(&name.0);
            let Some(now) = disk.at(&path).known() else {
                self.left.push((name, Why::Unreadable));
                continue;
            };
            let from = now.as_ref().map(Version::of);
            let (to, count, why) = follow(from, &moves, force);
            let is_kept = |it: Version| it.is_folder() || it.id.is_some_and(|id| locked.objects.read(&id).is_some());
            let is_whole = |it: &Move| it.to.is_none_or(Version::is_whole);
            let is_unsavable = from.is_some_and(|it| !it.is_whole());
            // A file that has outgrown the store can still give way to what it held, though no redo brings it back.
            let has_outgrown = is_unsavable && from.is_some_and(|it| it.kind == Kind::File) && to.is_some();
            let is_lost = from != to && (!to.is_none_or(is_kept) || (is_unsavable && !has_outgrown));
            if is_lost || (why.is_some() && (!moves.iter().all(is_whole) || (is_unsavable && moves[0].to.is_none()))) {
                self.left.push((name, Why::NotKept));
                continue;
            } else if from != to && has_outgrown && !force {
                self.left.push((name, Why::TooLarge));
                continue;
            }
            self.forced
                .extend((force && (has_outgrown || follow(from, &moves, false).2.is_some())).then(|| name.clone()));
            self.left.extend(why.map(|why| (name.clone(), why)));
            if count > 0 {
                let flips = moves.into_iter().take(count).flat_map(|it| it.flips).collect();
                items.insert(path, Item { path: name, from, to, flips });
            }
        }
        self.keep_folders_in_use(&mut items, &mut disk);
        self.give_each_a_folder(&mut items, &mut disk, root);
        self.left.sort_by(|one, other| one.0.cmp(&other.0));
        self.intent.items = items.into_values().collect();
    }

    /// A folder goes only if all in it does.
    fn keep_folders_in_use(&mut self, items: &mut BTreeMap<PathBuf, Item>, disk: &mut Disk) {
        let is_removed = |it: &Item| it.from.is_some_and(Version::is_folder) && !it.to.is_some_and(Version::is_folder);
        let folders: Vec<_> =
            items.iter().rev().filter(|(_, it)| is_removed(it)).map(|(path, _)| path.clone()).collect();
        for folder in folders {
            let goes = |name| items.get(&folder.join(name)).is_some_and(|item: &Item| item.to.is_none());
            if !disk.names_in(&folder).iter().all(|name| name == DRAFT || goes(name)) {
                self.left.extend(items.remove(&folder).map(|item| (item.path, Why::NotEmpty)));
            }
        }
    }

    /// Adds the folders that are missing, and leaves a path whose folder is now a file or a link.
    fn give_each_a_folder(&mut self, items: &mut BTreeMap<PathBuf, Item>, disk: &mut Disk, root: &Path) {
        let made: Vec<_> = items.iter().filter(|(_, it)| it.to.is_some()).map(|(path, _)| path.clone()).collect();
        for path in made {
            let (mut missing, mut is_blocked) = (Vec::new(), false);
            for folder in path.ancestors().skip(1) {
                match items.get(folder).map(|item| item.to) {
                    Some(to) => is_blocked = !to.is_some_and(Version::is_folder),
                    None if disk.is_real_folder(folder) => {}
                    None if disk.at(folder).known() == Some(None) => {
                        missing.push(folder);
                        continue;
                    }
                    None => is_blocked = true,
                }
                break;
            }
            if is_blocked {
                self.left.extend(items.remove(&path).map(|item| (item.path, Why::NoFolder)));
                continue;
            }
            for folder in missing {
                let item =
                    Item { path: Name::of(folder, root), from: None, to: Some(Version::FOLDER), flips: Vec::new() };
                items.insert(folder.to_owned(), item);
            }
        }
    }
}
