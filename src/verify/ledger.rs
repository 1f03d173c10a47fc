//! What changed and what was checked, in order. Events are stored in Pi's session, so their form is promised.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};

use super::check::Check;

/// One file's step from one content to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Change {
    /// The file.
    #[serde(serialize_with = "as_text")]
    #[cfg_attr(test, ts(type = "string"))]
    pub path: PathBuf,
    /// A digest of what it held, or `None` if it did not exist.
    pub before: Option<String>,
    /// The same for what it holds now.
    pub after: Option<String>,
}

fn as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

/// How a check ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// Its own exit status was 0.
    Passed,
    /// It found a fault.
    Failed,
    /// The build passed, and its output is not as the policy says.
    BadArtifact,
    /// It cannot run here.
    Unavailable,
    /// Its own status could not be learnt.
    Unknown,
}

/// One run of a check.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// What was run.
    pub check: Check,
    /// How it ended.
    pub outcome: Outcome,
    /// Its own exit status.
    pub exit_code: Option<i32>,
    /// The telling lines of its output, unless it passed.
    pub lines: Vec<String>,
    /// What to do about it.
    pub hint: Option<String>,
}

impl Run {
    pub(super) fn has_failed(&self) -> bool {
        matches!(self.outcome, Outcome::Failed | Outcome::BadArtifact)
    }
}

/// One thing that happened.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "camelCase")]
#[expect(clippy::large_enum_variant, reason = "a turn has few events, and most of them are checks")]
pub enum Event {
    /// Files changed.
    Changed {
        /// Which, and how.
        files: Vec<Change>,
    },
    /// A check ran.
    Checked(Run),
    /// The model was shown changed files.
    ReadBack {
        /// Which.
        files: Vec<PathBuf>,
    },
    /// A turn ended.
    Settled {
        /// The files that were verified by then, and need no more.
        files: Vec<PathBuf>,
    },
}

/// A changed file that no turn has ended with verified.
pub struct Open {
    pub original: Option<String>,
    pub exists: bool,
    /// When it first changed.
    pub since: usize,
    pub is_read_back: bool,
}

/// What a file has held.
#[derive(Default)]
pub struct History {
    /// When it changed, and from what.
    steps: Vec<(usize, Option<String>)>,
    pub present: Option<String>,
}

impl History {
    pub fn last_change(&self) -> usize {
        self.steps.last().map_or(0, |(time, _)| *time)
    }

    /// Whether it was made and then removed.
    pub fn was_scratch(&self) -> bool {
        self.present.is_none() && self.steps.first().is_some_and(|(_, before)| before.is_none())
    }

    /// Whether it held different things at the two times.
    pub fn differs(&self, one: usize, other: usize) -> bool {
        let held = |time| {
            let next = self.steps.partition_point(|(changed, _)| *changed <= time);
            self.steps.get(next).map_or(&self.present, |(_, before)| before)
        };
        held(one) != held(other)
    }
}

/// The events, folded. A time is an event's number.
#[derive(Default)]
pub struct Ledger {
    pub open: BTreeMap<PathBuf, Open>,
    pub histories: HashMap<PathBuf, History>,
    pub runs: Vec<(usize, Run)>,
    pub turn_start: usize,
    pub now: usize,
}

impl Ledger {
    pub fn add(&mut self, event: Event) {
        self.now += 1;
        match event {
            Event::Changed { files } => files.into_iter().for_each(|change| self.change(change)),
            Event::Checked(run) => self.runs.push((self.now, run)),
            Event::ReadBack { files } => {
                for file in files {
                    self.open.entry(file).and_modify(|open| open.is_read_back = true);
                }
            }
            Event::Settled { files } => {
                for file in files {
                    self.open.remove(&file);
                }
                self.turn_start = self.now;
            }
        }
    }

    fn change(&mut self, Change { path, before, after }: Change) {
        let history = self.histories.entry(path.clone()).or_default();
        history.steps.push((self.now, before.clone()));
        history.present.clone_from(&after);
        let (original, since) = self.open.remove(&path).map_or((before, self.now), |open| (open.original, open.since));
        if original != after {
            self.open.insert(path, Open { original, since, exists: after.is_some(), is_read_back: false });
        }
    }
}
