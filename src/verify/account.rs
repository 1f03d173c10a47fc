//! From the ledger to what is verified, what is not, and what would mend that.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::ledger::{Ledger, Open, Outcome, Run};
use super::project::{Projects, Validation, is_prose};

/// How a changed file stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Standing {
    /// A check that covers it passed after the last change.
    Checked,
    /// It has no check, and the model has read it since.
    ReadBack,
    /// It is prose, or no check covers it and it is deleted, secret or binary.
    Exempt,
    /// A check that covers it fails.
    Failing,
    /// It has checks, and none counts.
    Unchecked,
    /// It has no check, and the model has not read it since.
    Unread,
}

/// A changed file.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct File {
    path: String,
    #[cfg_attr(test, ts(type = r#""added" | "modified" | "deleted""#))]
    change: &'static str,
    standing: Standing,
    is_of_this_turn: bool,
    /// Whether the model could do something about it.
    is_mendable: bool,
}

/// The latest run of one check.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Latest<'a> {
    #[serde(flatten)]
    run: &'a Run,
    /// Whether a file that it covers is no longer as it was then.
    is_stale: bool,
    /// Whether it failed in the same way before any of the changes.
    was_failing: bool,
    is_of_this_turn: bool,
    /// Whether it failed, and keeps a file unverified until it runs again.
    must_rerun: bool,
    /// Whether it was stale when this turn began.
    #[serde(skip)]
    was_stale: bool,
    #[serde(skip)]
    time: usize,
}

impl Latest<'_> {
    /// A failure stays until that check runs again, unless an earlier turn found it before the work began.
    fn holds_back(&self, open: &Open) -> bool {
        self.run.has_failed() && (self.is_of_this_turn || (self.time > open.since && !self.was_failing))
    }
}

/// How the work stands.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Account<'a> {
    files: Vec<File>,
    checks: Vec<Latest<'a>>,
    /// The commands that would verify the unchecked files.
    wanted: Vec<Validation>,
    /// The commands that the checked files could also have had.
    skipped: Vec<Validation>,
}

impl<'a> Account<'a> {
    pub(super) fn of(ledger: &'a Ledger, projects: &Projects) -> Self {
        let mut account = Self { checks: latest_runs(ledger, projects), ..Self::default() };
        for (path, open) in &ledger.open {
            let (standing, is_mendable) = account.weigh(path, open, projects);
            let change = match (&open.original, open.exists) {
                (None, _) => "added",
                (_, true) => "modified",
                (_, false) => "deleted",
            };
            let is_of_this_turn = ledger.histories[path].last_change() > ledger.turn_start;
            account.files.push(File {
                path: path.to_string_lossy().into(),
                change,
                standing,
                is_of_this_turn,
                is_mendable,
            });
        }
        let matters =
            |it: &Latest| ledger.open.keys().any(|file| !is_prose(file) && projects.covers(&it.run.check, file));
        // A failure from before the work is told in the turn that outdates it, and not for ever.
        let is_current = |it: &Latest| !it.is_stale || it.must_rerun || (it.run.has_failed() && !it.was_stale);
        account.checks.retain(|it| it.is_of_this_turn || (is_current(it) && matters(it)));
        account
    }

    /// The files that need nothing more.
    pub(super) fn verified(&self) -> Vec<PathBuf> {
        let is_verified = |it: &&File| matches!(it.standing, Standing::Checked | Standing::ReadBack | Standing::Exempt);
        self.files.iter().filter(is_verified).map(|file| file.path.clone().into()).collect()
    }

    fn weigh(&mut self, file: &Path, open: &Open, projects: &Projects) -> (Standing, bool) {
        let mut validations = projects.validations(file);
        if is_prose(file) && !validations.is_empty() {
            return (Standing::Exempt, false);
        }
        let runs: Vec<&Latest> = self.checks.iter().filter(|it| projects.covers(&it.run.check, file)).collect();
        let failures: Vec<_> = runs.iter().filter(|it| it.run.has_failed()).collect();
        if failures.iter().any(|it| !it.is_stale) {
            return (Standing::Failing, failures.iter().any(|it| it.is_stale || !it.was_failing));
        }
        let passes = || runs.iter().filter(|it| it.run.outcome == Outcome::Passed && !it.is_stale);
        let mut is_checked = passes().next().is_some();
        if projects.required.applies_to(file) && !validations.is_empty() {
            let has_passed = |required| passes().any(|it| it.run.check.includes(required));
            let commands = projects.required.commands.iter().filter(|(_, checks)| !checks.iter().all(has_passed));
            validations = commands.map(|(validation, _)| validation.clone()).collect();
            is_checked = validations.is_empty();
        }
        let must_rerun = failures.iter().any(|it| it.holds_back(open));
        if is_checked && !must_rerun {
            validations
                .retain(|it| !passes().any(|pass| is_run_of(pass.run, it) || pass.run.check.compiles_as(&it.command)));
            add_missing(&mut self.skipped, validations);
            return (Standing::Checked, false);
        }
        if validations.is_empty() && !must_rerun {
            return match (open.exists, open.is_read_back) {
                (false, _) => (Standing::Exempt, false),
                (true, true) => (Standing::ReadBack, false),
                (true, false) if projects.may_be_read_back(file) => (Standing::Unread, true),
                (true, false) => (Standing::Exempt, false),
            };
        }
        let cannot_run = runs.iter().any(|it| validations.iter().any(|validation| rules_out(it.run, validation)));
        let is_mendable = must_rerun || (!cannot_run && validations.iter().any(|it| it.missing.is_none()));
        if !is_checked {
            add_missing(&mut self.wanted, validations);
        }
        (Standing::Unchecked, is_mendable)
    }
}

fn is_run_of(run: &Run, validation: &Validation) -> bool {
    run.check.tools.iter().any(|tool| validation.command.contains(tool.trim_start_matches("task ")))
}

/// Whether `run` shows that `validation` cannot run. That a guess of the model's cannot says nothing: where `pytest`
/// or `pnpm test` is not installed, `uv run pytest` or `npm test` may well work.
fn rules_out(run: &Run, validation: &Validation) -> bool {
    let was_refused = run.exit_code.is_none();
    let is_same_program = run.check.command.split(' ').any(|word| validation.command.split(' ').next() == Some(word));
    run.outcome == Outcome::Unavailable && is_run_of(run, validation) && (was_refused || is_same_program)
}

/// Adds those of `more` that `list` lacks.
pub(super) fn add_missing(list: &mut Vec<Validation>, more: Vec<Validation>) {
    for validation in more {
        if !list.contains(&validation) {
            list.push(validation);
        }
    }
}

/// The runs that no later one has made needless.
fn latest_runs<'a>(ledger: &'a Ledger, projects: &Projects) -> Vec<Latest<'a>> {
    let mut latest: Vec<Latest> = Vec::new();
    for (time, run) in ledger.runs.iter().rev() {
        let repeats = |later: &Latest| later.run.check.includes(&run.check);
        let replaces = |later: &Latest| match later.run.outcome {
            Outcome::Passed => repeats(later) || (run.outcome == Outcome::Failed && later.run.check.mends(&run.check)),
            Outcome::Failed | Outcome::BadArtifact => repeats(later),
            Outcome::Unavailable | Outcome::Unknown => repeats(later) && later.run.outcome == run.outcome,
        };
        if latest.iter().any(replaces) || (run.outcome != Outcome::Passed && ran_only_scratch(run, ledger)) {
            continue;
        }
        let is_relevant = |file: &Path| projects.covers(&run.check, file) && !is_prose(file);
        let is_stale_at = |then| ledger.histories.iter().any(|(file, it)| it.differs(*time, then) && is_relevant(file));
        let is_of_this_turn = *time > ledger.turn_start;
        let (is_stale, was_stale) = (is_stale_at(ledger.now), !is_of_this_turn && is_stale_at(ledger.turn_start));
        let was_failing = run.has_failed() && {
            let first_change = ledger.open.iter().filter(|(file, _)| is_relevant(file)).map(|(_, it)| it.since).min();
            let earlier = ledger.runs.iter().rev().filter(|(time, _)| first_change.is_none_or(|first| *time < first));
            earlier.map(|(_, it)| it).find(|it| it.check.includes(&run.check)).is_some_and(|it| run.fails_like(it))
        };
        let mut it = Latest { run, is_stale, was_failing, is_of_this_turn, must_rerun: false, was_stale, time: *time };
        it.must_rerun = ledger.open.iter().any(|(file, open)| it.holds_back(open) && is_relevant(file));
        latest.push(it);
    }
    latest.reverse();
    latest
}

/// Whether `run` named only files that the model made and has removed again, so that it can never pass.
fn ran_only_scratch(run: &Run, ledger: &Ledger) -> bool {
    let is_scratch = |word: &String| {
        let name = word.trim_start_matches("./").split("::").next().unwrap_or(word);
        let is_named = |file: &Path| file.ends_with(name) || file.file_stem().is_some_and(|stem| stem == name);
        ledger.histories.iter().any(|(file, history)| history.was_scratch() && is_named(file))
    };
    let mut operands = run.check.scope.iter().filter(|word| !word.starts_with('-')).peekable();
    operands.peek().is_some() && operands.all(is_scratch)
}
