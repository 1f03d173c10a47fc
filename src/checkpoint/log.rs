//! The history and the plans, as people and programs are shown them.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::history::{self, History, Prompt, Run};
use super::journal;
use super::plan::Plan;
use super::store::Store;
use super::version::Version;
use crate::workspace::Kind;

/// What happened to a path, or would.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum FileChange {
    Added,
    Modified,
    Deleted,
}

impl FileChange {
    fn between(before: Option<Version>, after: Option<Version>) -> Self {
        match (before, after) {
            (None, _) => Self::Added,
            (_, None) => Self::Deleted,
            _ => Self::Modified,
        }
    }
}

/// One prompt of the user's, and what came of it.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct PromptLog {
    /// Its number in this project.
    id: u32,
    /// In milliseconds since 1970.
    time: f64,
    /// Pi's id of its conversation.
    session: String,
    text: String,
    /// The calls of the batches that changed files.
    calls: Vec<String>,
    files: Vec<LoggedFile>,
    refused: Vec<RefusedCall>,
    git: Vec<GitNote>,
    /// Whether Pi died during one of its calls.
    was_cut_short: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct LoggedFile {
    /// From the project's top, or absolute if it lies outside. A folder's ends in a slash.
    path: String,
    change: FileChange,
    is_ignored: bool,
    /// Whether the store holds what undo needs.
    is_kept: bool,
    is_undone: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RefusedCall {
    call: String,
    /// `blocked`, `declined` or `unattended`.
    why: String,
}

/// Something that the agent did in git, which undo leaves.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct GitNote {
    pub what: String,
    /// The command that would go back.
    pub command: String,
}

/// Why a restore leaves a path as it is.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Why {
    Changed,
    EditedBetween,
    Contested,
    CutShort,
    MovedIn,
    TooLarge,
    NotKept,
    NotEmpty,
    NoFolder,
    Unreadable,
    Failed,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct RestoredFile {
    path: String,
    change: FileChange,
    /// Whether it overwrites what may not be the agent's.
    is_forced: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LeftFile {
    path: String,
    why: Why,
}

/// What a restore will do, or has done.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Outline {
    /// The prompt that it is about, and that prompt's text.
    id: Option<u32>,
    text: Option<String>,
    files: Vec<RestoredFile>,
    left: Vec<LeftFile>,
    git: Vec<GitNote>,
    /// Whether it finishes a restore that was killed.
    is_resumed: bool,
}

/// A restore that has been made, for a conversation to catch up on.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RestoreLog {
    time: f64,
    /// Absolute paths.
    files: Vec<RestoredFile>,
}

fn shown(path: String, versions: [Option<Version>; 2]) -> String {
    let is_folder = versions.iter().flatten().all(|it| !matches!(it.kind, Kind::File | Kind::Link));
    if is_folder { path + "/" } else { path }
}

impl Plan {
    /// What it will do.
    pub fn outline(&self) -> Outline {
        self.outline_without(&BTreeMap::new())
    }

    pub(super) fn outline_without(&self, failures: &BTreeMap<usize, Why>) -> Outline {
        let items = &self.intent.items;
        let done = items.iter().enumerate().filter(|(at, item)| item.from != item.to && !failures.contains_key(at));
        let files = done.map(|(_, it)| RestoredFile {
            path: shown(it.path.shown(), [it.from, it.to]),
            change: FileChange::between(it.from, it.to),
            is_forced: self.forced.contains(&it.path),
        });
        let left = self
            .left
            .iter()
            .map(|(path, why)| (path, why))
            .chain(failures.iter().map(|(at, why)| (&items[*at].path, why)));
        let (id, text) = self.prompt.clone().unzip();
        Outline {
            id,
            text,
            files: files.collect(),
            left: left.map(|(path, why)| LeftFile { path: path.shown(), why: *why }).collect(),
            git: self.git.clone(),
            is_resumed: self.resumes.is_some(),
        }
    }
}

impl Store {
    /// The prompts that changed something or had a call refused, the newest first, and how many records are damaged.
    pub fn log(&self, only: Option<u32>) -> Result<(Vec<PromptLog>, usize)> {
        if !self.exists() {
            return Ok(Default::default());
        }
        let _lock = self.lock()?;
        let history = History::read(self);
        let prompts = history.prompts.iter().rev().filter(|it| only.is_none_or(|number| number == it.number));
        let logs = prompts.map(|prompt| log_of(prompt, &history));
        let has_news = |log: &PromptLog| !(log.files.is_empty() && log.refused.is_empty() && log.git.is_empty());
        Ok((logs.filter(has_news).collect(), history.damaged))
    }

    /// The restores that were made after `time`.
    pub fn restores_since(&self, time: journal::Time) -> Vec<RestoreLog> {
        let modified = self.folder.join(super::store::RESTORES).metadata().and_then(|it| it.modified());
        // File times come from a coarser clock.
        let since = std::time::UNIX_EPOCH + std::time::Duration::from_millis((time - 2000).max(0) as u64);
        let restores = if modified.is_ok_and(|it| it > since) { history::restores(self, &mut 0) } else { Vec::new() };
        let log = |restore: &history::Restore| {
            let files = restore.items().filter(|it| it.from != it.to).map(|it| RestoredFile {
                path: shown(self.root().join(&it.path.0).to_string_lossy().into_owned(), [it.from, it.to]),
                change: FileChange::between(it.from, it.to),
                is_forced: false,
            });
            RestoreLog { time: restore.intent.time as f64, files: files.collect() }
        };
        restores.iter().filter(|restore| restore.intent.time > time).map(log).collect()
    }
}

fn log_of(prompt: &Prompt, history: &History) -> PromptLog {
    let file = |(path, runs): (&super::version::Name, Vec<Run>)| {
        let (before, after) = (runs[0].before, runs[runs.len() - 1].after);
        let changes = || runs.iter().flat_map(|run| &run.changes);
        LoggedFile {
            path: shown(path.shown(), [before, after]),
            change: FileChange::between(before, after),
            is_ignored: changes().any(|(_, change)| change.is_ignored),
            is_kept: changes().all(|(_, change)| !change.is_lost),
            is_undone: changes().all(|(step, change)| history.is_undone(step, change)),
        }
    };
    let changing = prompt.steps.iter().filter(|step| !step.changes.is_empty() || !step.git.notes().is_empty());
    PromptLog {
        id: prompt.number,
        time: prompt.time as f64,
        session: prompt.session.clone(),
        text: prompt.text.clone(),
        calls: changing.flat_map(|step| step.batch.calls.clone()).collect(),
        files: prompt.runs().into_iter().map(file).collect(),
        refused: prompt.refused.iter().cloned().map(|(call, why)| RefusedCall { call, why }).collect(),
        git: prompt.git().notes(),
        was_cut_short: prompt.steps.iter().any(|step| step.was_cut_short),
    }
}
