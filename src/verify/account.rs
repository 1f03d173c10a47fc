//! From the ledger to what is verified, what is not, and what would mend that.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::check::Check;
use super::language::{is_prose, is_throwaway, test_language};
use super::ledger::{Ledger, Open, Outcome, Run};
use super::project::{Projects, Validation};
use super::weakening::{Weakening, weakenings};
use crate::files::read_text;

const MAX_BYTES: u64 = 1 << 20;

/// How a changed file stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Standing {
    /// Its tests passed after the last change, or where it has none, another check that covers it.
    Checked,
    /// It has no check, and the model has read it since.
    ReadBack,
    /// It is prose, or no check covers it and it is deleted, secret or binary.
    Exempt,
    /// A check that covers it fails.
    Failing,
    /// It has checks, and those that count are not enough.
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
    /// What has passed over it since its last change: all its tests, some of them, or only checks of other kinds.
    #[cfg_attr(test, ts(type = r#""tests" | "someTests" | "otherChecks" | null"#))]
    evidence: Option<&'static str>,
    /// How many more files it stands for.
    stands_for: u32,
}

/// How much is asked of the work.
#[derive(Clone, Copy, Default)]
pub struct Rigour {
    /// Under `--require-verified`: only a whole test run will do, and no failure is let go.
    pub is_strict: bool,
    /// Whether a person has asked, so that a failure which bears on no change is told too.
    pub is_asked: bool,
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
    /// Whether not even a failure from before the work is let go.
    #[serde(skip)]
    is_strict: bool,
    #[serde(skip)]
    time: usize,
}

impl Latest<'_> {
    /// A failure stays until that check runs again, unless an earlier turn found it before the work began.
    fn holds_back(&self, open: &Open) -> bool {
        self.run.has_failed()
            && (self.is_strict || self.is_of_this_turn || (self.time > open.since && !self.was_failing))
    }

    fn counts(&self) -> bool {
        self.run.outcome == Outcome::Passed && !self.is_stale
    }
}

/// How the work stands.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Account<'a> {
    files: Vec<File>,
    checks: Vec<Latest<'a>>,
    /// The commands that would verify the unchecked files.
    wanted: Vec<Validation>,
    /// The commands that the checked files could also have had.
    skipped: Vec<Validation>,
    weakened: Vec<Weakening>,
    /// Whether a new skip, or the loss of a test that had failed, leaves its file unverified.
    forbids_weakening: bool,
}

impl<'a> Account<'a> {
    pub(super) fn of(ledger: &'a Ledger, projects: &Projects, rigour: Rigour) -> Self {
        let is_allowed = projects.snapshot.rulebook.settings.get("verifyPolicy.allowWeakerTests") == true;
        let mut account = Self {
            checks: latest_runs(ledger, projects, rigour),
            weakened: weakenings(ledger, projects),
            forbids_weakening: rigour.is_strict && !is_allowed,
            ..Self::default()
        };
        for (path, open) in &ledger.open {
            let tests = projects.tests_of(path);
            let evidence = account.evidence(path, &tests, projects);
            let (mut standing, mut is_mendable) = account.weigh(path, open, (tests, evidence), projects, rigour);
            // A test file that is gone again cannot be held back itself.
            let holds_back = |it: &Weakening| {
                it.hides_a_fault() && (it.path == *path || (!ledger.open.contains_key(&it.path) && !is_prose(path)))
            };
            if account.forbids_weakening && account.weakened.iter().any(holds_back) {
                standing = if standing == Standing::Failing { standing } else { Standing::Unchecked };
                is_mendable = true;
            }
            let change = match (&open.original, open.exists) {
                (None, _) => "added",
                (_, true) => "modified",
                (_, false) => "deleted",
            };
            let is_of_this_turn = ledger.histories[path].last_change() > ledger.turn_start();
            account.files.push(File {
                path: path.to_string_lossy().into(),
                change,
                standing,
                is_of_this_turn,
                is_mendable,
                evidence,
                stands_for: open.stands_for,
            });
        }
        let matters =
            |it: &Latest| ledger.open.keys().any(|file| !is_prose(file) && projects.covers(&it.run.check, file));
        // A failure from before the work is told in the turn that outdates it, and not for ever.
        let is_current = |it: &Latest| !it.is_stale || it.must_rerun || (it.run.has_failed() && !it.was_stale);
        let stands = |it: &Latest| it.run.has_failed() && (rigour.is_strict || (rigour.is_asked && !it.is_stale));
        account.checks.retain(|it| it.is_of_this_turn || stands(it) || (is_current(it) && matters(it)));
        let has_failed = |command: &Validation| {
            let is_there = |run: &Run| run.check.projects.contains(&command.folder);
            account.checks.iter().any(|it| it.run.has_failed() && is_there(it.run) && is_run_of(it.run, command))
        };
        account.skipped.retain(|it| !has_failed(it) && !account.wanted.contains(it));
        account
    }

    /// The files that need nothing more.
    pub(super) fn verified(&self) -> Vec<PathBuf> {
        let is_verified = |it: &&File| matches!(it.standing, Standing::Checked | Standing::ReadBack | Standing::Exempt);
        self.files.iter().filter(is_verified).map(|file| file.path.clone().into()).collect()
    }

    /// The most that has passed over `file`, whose test commands are `tests`.
    fn evidence(&self, file: &Path, tests: &[Validation], projects: &Projects) -> Option<&'static str> {
        let passes = self.checks.iter().filter(|it| it.counts() && !it.run.check.is_added).map(|it| it.run);
        let passes: Vec<&Run> = passes.filter(|run| projects.covers(&run.check, file)).collect();
        // A Makefile's task stands for the tests of a language only if it is seen to run them.
        let is_makes = tests.iter().all(|it| it.command.starts_with("make "));
        let language = projects.language_of(file).filter(|_| !is_makes && !projects.required.own.applies_to(file));
        let of_tests =
            || passes.iter().filter(|run| run.is_of_tests() && language.is_none_or(|it| projects.may_test(run, it)));
        if of_tests().any(|run| run.is_whole() && tests.iter().all(|it| reaches(&run.check, &it.folder))) {
            Some("tests")
        } else if of_tests().next().is_some() {
            Some("someTests")
        } else {
            passes.first().map(|_| "otherChecks")
        }
    }

    fn weigh(
        &mut self,
        file: &Path,
        open: &Open,
        (tests, evidence): (Vec<Validation>, Option<&str>),
        projects: &Projects,
        rigour: Rigour,
    ) -> (Standing, bool) {
        let (mut offered, required) = (projects.validations(file), &projects.required);
        if is_prose(file) && (!offered.is_empty() || required.added.applies_to(file)) {
            return (Standing::Exempt, false);
        }
        let runs: Vec<&Latest> = self.checks.iter().filter(|it| projects.covers(&it.run.check, file)).collect();
        let failures: Vec<_> = runs.iter().filter(|it| it.run.has_failed()).collect();
        if failures.iter().any(|it| !it.is_stale) {
            return (Standing::Failing, failures.iter().any(|it| it.is_stale || !it.was_failing));
        }
        let has_passed = |wanted: &Check| self.checks.iter().any(|it| it.counts() && it.run.check.includes(wanted));
        let (mut lacking, is_let_be) = if required.own.applies_to(file) {
            offered.clear();
            (required.own.lacking(file, has_passed), false)
        } else if tests.is_empty() {
            (if evidence.is_some() { Vec::new() } else { offered.clone() }, false)
        } else {
            // Suites can be slow, so a part of one is worth no round unless the run is to be trusted unseen.
            (
                if evidence == Some("tests") { Vec::new() } else { tests },
                evidence == Some("someTests") && !rigour.is_strict,
            )
        };
        let is_ruled_out = |wanted: &Validation| self.checks.iter().any(|it| rules_out(it.run, wanted));
        let can_run = |all: &[Validation]| !all.iter().any(is_ruled_out) && all.iter().any(Validation::can_run);
        let added = required.added.lacking(file, has_passed);
        let must_rerun = failures.iter().any(|it| it.holds_back(open));
        let is_mendable = must_rerun || (!is_let_be && can_run(&lacking)) || can_run(&added);
        lacking.extend(added);
        if must_rerun || !lacking.is_empty() {
            add_missing(&mut self.wanted, lacking);
            return (Standing::Unchecked, is_mendable);
        }
        if evidence.is_some() {
            let is_done = |it: &Validation, run: &Run| {
                is_run_of(run, it) || run.check.compiles_as(&it.command) || (it.is_test() && run.is_whole())
            };
            offered.retain(|it| !runs.iter().any(|pass| pass.counts() && is_done(it, pass.run)));
            add_missing(&mut self.skipped, offered);
            return (Standing::Checked, false);
        }
        match (open.exists, open.is_read_back) {
            (true, true) => (Standing::ReadBack, false),
            (true, false) if projects.may_be_read_back(file) => (Standing::Unread, true),
            _ => (Standing::Exempt, false),
        }
    }
}

/// Whether `check` ran the tests of `package`, which may lie inside its own project.
fn reaches(check: &Check, package: &Path) -> bool {
    if check.projects.iter().any(|it| it == package) {
        return true;
    }
    // A script with no known runner may hand its task to one such as Turborepo, unless it names its packages.
    let hands_on =
        !check.has_recipe || check.profiles.is_empty() || (check.tools.len() > 1 && check.projects.len() == 1);
    !check.is_shallow
        && if check.suites.is_empty() { hands_on } else { check.suites.iter().any(|it| it.looks_in(package)) }
}

fn is_run_of(run: &Run, validation: &Validation) -> bool {
    run.check.tools.iter().any(|tool| validation.command.contains(tool.trim_start_matches("task ")))
}

/// Whether `run` shows that `validation` cannot run. That a guess of the model's cannot says nothing: where `pytest`
/// or `pnpm test` is not installed, `uv run pytest` or `npm test` may well work.
fn rules_out(run: &Run, validation: &Validation) -> bool {
    let was_refused = run.exit_code.is_none();
    let is_same_program = run.check.command.split(' ').any(|word| validation.command.split(' ').next() == Some(word));
    let is_there =
        run.check.covers.iter().any(|it| validation.folder.starts_with(it) || it.starts_with(&validation.folder));
    run.outcome == Outcome::Unavailable && is_there && is_run_of(run, validation) && (was_refused || is_same_program)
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
fn latest_runs<'a>(ledger: &'a Ledger, projects: &Projects, Rigour { is_strict, .. }: Rigour) -> Vec<Latest<'a>> {
    let mut latest: Vec<Latest> = Vec::new();
    for (time, run) in ledger.runs.iter().rev() {
        let replaces = |later: &Latest| later.run.replaces(run);
        if latest.iter().any(replaces) || (run.outcome != Outcome::Passed && ran_only_scratch(run, ledger)) {
            continue;
        }
        let is_relevant = |file: &Path| projects.covers(&run.check, file) && !is_prose(file);
        let outdates =
            |file: &Path| is_relevant(file) && !(run.outcome == Outcome::Passed && was_thrown_away(file, ledger));
        let is_stale_at = |then| ledger.histories.iter().any(|(file, it)| it.differs(*time, then) && outdates(file));
        let is_of_this_turn = *time > ledger.turn_start();
        let (is_stale, was_stale) = (is_stale_at(ledger.now), !is_of_this_turn && is_stale_at(ledger.turn_start()));
        let was_failing = run.has_failed() && {
            let first_change = ledger.open.iter().filter(|(file, _)| is_relevant(file)).map(|(_, it)| it.since).min();
            let earlier = ledger.runs.iter().rev().filter(|(time, _)| first_change.is_none_or(|first| *time < first));
            earlier.map(|(_, it)| it).find(|it| it.check.includes(&run.check)).is_some_and(|it| run.fails_like(it))
        };
        let mut it = Latest {
            run,
            is_stale,
            was_failing,
            is_of_this_turn,
            must_rerun: false,
            was_stale,
            is_strict,
            time: *time,
        };
        it.must_rerun = ledger.open.iter().any(|(file, open)| it.holds_back(open) && is_relevant(file));
        latest.push(it);
    }
    latest.reverse();
    latest
}

/// Whether `file` is a backup or a scratch file that the model made and removed, and that none of its changes names.
/// A runner loads its test files unasked, so a pass may rest on one.
fn was_thrown_away(file: &Path, ledger: &Ledger) -> bool {
    let [name, stem] = [file.file_name(), file.file_stem()].map(|it| it.unwrap_or_default().to_string_lossy());
    let is_backup = name.ends_with(".bak") || name.ends_with(".orig");
    let is_scratch = stem.starts_with("repro") || stem.split(['_', '-', '.']).all(is_throwaway);
    let known_as = if is_backup { &*name } else { &*stem };
    let names_it =
        |other: &PathBuf| read_text(other, MAX_BYTES).map_or(true, |text| text.is_some_and(|it| it.contains(known_as)));
    ledger.histories[file].was_scratch()
        && is_throwaway(&name)
        && (is_backup || (is_scratch && test_language(file).is_none()))
        && !ledger.open.keys().any(names_it)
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
