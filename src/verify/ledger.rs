//! What changed and what was checked, in order. Events are stored in Pi's session, so their form is promised.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};

use super::check::{Check, Suite};
use super::comparison::Revision;
use super::counts::{Counts, Target};
use super::language::is_prose;
use crate::workspace::Node;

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
    /// How many more files changed like it, and are not stored by name.
    #[serde(rename = "standsFor")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub stands_for: Option<u32>,
    /// What the workspace saw there before.
    #[serde(skip)]
    pub was: Option<Node>,
}

impl Change {
    pub(super) fn new(path: PathBuf, before: Option<String>, after: Option<String>) -> Self {
        Self { path, before, after, stands_for: None, was: None }
    }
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
    /// Its runner's totals, if they could be read.
    pub counts: Option<Counts>,
    /// What the totals are made of, where cargo said so.
    #[serde(default)]
    pub targets: Vec<Target>,
    /// The lines of its output that name a failed test, if they name every one.
    pub failed_tests: Option<Vec<String>>,
    /// Whether it ran less than its project's test command would. Older ledgers do not say.
    pub is_narrowed: Option<bool>,
}

impl Run {
    pub(super) fn has_failed(&self) -> bool {
        matches!(self.outcome, Outcome::Failed | Outcome::BadArtifact)
    }

    pub(super) fn is_of_tests(&self) -> bool {
        self.check.kind == "test"
            || !self.check.suites.is_empty()
            || self.counts.is_some_and(|it| it != Counts::default())
    }

    pub(super) fn is_failed_test_run(&self) -> bool {
        self.has_failed() && self.is_of_tests()
    }

    /// Whether it ran all the tests of its projects.
    pub(super) fn is_whole(&self) -> bool {
        self.is_of_tests() && !self.is_narrowed.unwrap_or(!self.check.scope.is_empty())
    }

    /// Whether tests failed in it, and its counts hold every test of its projects.
    pub(super) fn counts_all(&self) -> bool {
        let stops_early = |word: &str| match word.strip_prefix("--") {
            Some(name) => ["maxfail", "bail", "exitfirst"].iter().any(|it| name.starts_with(it)),
            None => word.starts_with('-') && word.contains('x'),
        };
        self.counts.is_some_and(|it| it.failed > 0)
            && self.is_whole()
            && !self.check.command.split(' ').any(stops_early)
    }

    /// Whether `earlier` says nothing any more.
    pub(super) fn replaces(&self, earlier: &Self) -> bool {
        let (own, other) = (&self.check, &earlier.check);
        let is_run = |wanted: &Suite| own.suites.iter().any(|it| it.takes_in(wanted));
        // A task may have failed in another of its steps.
        let is_runners_failure = other.tools.len() == 1 || earlier.counts.is_some_and(|it| it.failed > 0);
        // However the two were spelled, all of a runner's tests take in some of them.
        let takes_in = self.is_whole()
            && is_runners_failure
            && !other.suites.is_empty()
            && other.suites.iter().all(is_run)
            && other.covers.iter().all(|covered| own.covers.contains(covered));
        // `cargo test --tests` has no filter, and still leaves out doc tests.
        let is_less = self.is_narrowed == Some(true) && earlier.is_whole() && own.command != other.command;
        let repeats = (own.includes(other) && !is_less) || takes_in;
        match self.outcome {
            Outcome::Passed => repeats || (earlier.outcome == Outcome::Failed && own.mends(other)),
            Outcome::Failed | Outcome::BadArtifact => repeats,
            Outcome::Unavailable | Outcome::Unknown => repeats && self.outcome == earlier.outcome,
        }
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
    /// The change before this one touched tests.
    Revised {
        /// In which files, and how.
        files: Vec<Revision>,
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
    /// How many more files it stands for, since a resume.
    pub stands_for: u32,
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

    pub fn steps_in(&self, times: &Range<usize>) -> usize {
        self.steps.iter().filter(|(time, _)| times.contains(time)).count()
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
    /// What has been done to the tests of the open files.
    pub revisions: Vec<(usize, Revision)>,
    /// The same for the files that this turn has put back as they were.
    pub undone: Vec<(usize, Revision)>,
    pub turn_ends: Vec<usize>,
    pub now: usize,
}

impl Ledger {
    pub fn add(&mut self, event: Event) {
        self.now += 1;
        match event {
            Event::Changed { files } => files.into_iter().for_each(|change| self.change(change)),
            Event::Revised { files } => self.revisions.extend(files.into_iter().map(|it| (self.now, it))),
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
                self.turn_ends.push(self.now);
            }
        }
        self.undone.extend(self.revisions.extract_if(.., |(_, revision)| !self.open.contains_key(&revision.path)));
        if self.turn_start() == self.now {
            self.undone.clear();
        }
    }

    pub fn turn_start(&self) -> usize {
        self.turn_ends.last().copied().unwrap_or(0)
    }

    /// The test runs whose failure stood at `time`, of the checks that are wanted, each with its own time.
    pub fn failures_at(&self, time: usize, is_wanted: impl Fn(&Check) -> bool) -> Vec<(usize, &Run)> {
        let mut standing = Vec::new();
        for (then, run) in self.runs.iter().filter(|(then, run)| *then < time && is_wanted(&run.check)) {
            standing.retain(|(_, earlier): &(usize, &Run)| !run.replaces(earlier));
            standing.extend(run.is_failed_test_run().then_some((*then, run)));
        }
        standing
    }

    /// Those that stood when the work began.
    pub fn first_failures(&self) -> Vec<(usize, &Run)> {
        let start = self.open.iter().filter(|(file, _)| !is_prose(file)).map(|(_, it)| it.since);
        let start = start.chain(self.undone.iter().map(|(time, _)| *time)).min();
        self.failures_at(start.unwrap_or(0), |_| true)
    }

    /// The passes after the `failure` at `time` that take it in. The first has ended it.
    pub fn passes_after(&self, time: usize, failure: &Run) -> impl Iterator<Item = &(usize, Run)> {
        self.runs
            .iter()
            .filter(move |(then, run)| *then > time && run.outcome == Outcome::Passed && run.replaces(failure))
    }

    fn change(&mut self, Change { path, before, after, stands_for, .. }: Change) {
        let history = self.histories.entry(path.clone()).or_default();
        history.steps.push((self.now, before.clone()));
        history.present.clone_from(&after);
        let stands_for = stands_for.or_else(|| Some(self.open.get(&path)?.stands_for)).unwrap_or(0);
        let (original, since) = self.open.remove(&path).map_or((before, self.now), |open| (open.original, open.since));
        if original != after {
            self.open.insert(path, Open { original, since, exists: after.is_some(), is_read_back: false, stands_for });
        }
    }
}
