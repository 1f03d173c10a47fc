//! Whether the open changes have left the tests weaker than they were.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::dodge::Dodge;
use super::fate::of_tests;
use super::ledger::{Ledger, Outcome, Run};
use super::project::Projects;
use super::script::{is_runner_setting, may_hold_script};
use super::shortfall::{shortfall, unnamed_loss};
use super::signs::{CFG, COMMENT};

/// One way in which the tests ask for less than they did.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Weakening {
    pub(super) path: PathBuf,
    #[cfg_attr(test, ts(type = r#""removed" | "skipped" | "script""#))]
    pub(super) how: &'static str,
    /// The test, unless the script changed, or only the counts or a sign tell of the loss.
    pub(super) test: Option<String>,
    /// Whether what no longer runs had just failed.
    pub(super) had_failed: bool,
    /// What the row holds, if it is one row of the test's table.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub(super) row: Option<String>,
    /// How many fewer tests run, if only the counts tell of the loss.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub(super) fewer: Option<u32>,
    /// What, such as `continue`, was added to the tests to make a failure go away.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub(super) sign: Option<String>,
}

impl Weakening {
    pub(super) fn new(path: &Path, how: &'static str, had_failed: bool) -> Self {
        Self { path: path.to_owned(), how, test: None, had_failed, row: None, fewer: None, sign: None }
    }

    /// Whether a pass is worth nothing after it.
    pub(super) fn hides_a_fault(&self) -> bool {
        self.how == "skipped" || self.had_failed
    }
}

pub fn weakenings(ledger: &Ledger, projects: &Projects) -> Vec<Weakening> {
    let dodge = Dodge::in_ledger(ledger);
    let mut found = of_tests(ledger, projects, dodge.as_ref());
    found.extend(of_scripts(ledger, projects));
    if !found.iter().any(Weakening::hides_a_fault) {
        found.extend(of_signs(ledger, dodge));
    }
    if !found.iter().any(Weakening::hides_a_fault) {
        let loss = ledger.runs.iter().find_map(|(time, run)| unnamed_loss(*time, run, ledger, projects));
        found.extend(
            loss.map(|(path, fewer)| Weakening { fewer: Some(fewer), ..Weakening::new(path, "removed", true) }),
        );
    }
    found
}

/// Any sign in the tests counts in a dodge, and the two surest after any failure. A compiler's error does not make one
/// of `cfg`, since tests follow code behind a feature that way. Nor does a failure after which as many tests pass.
fn of_signs(ledger: &Ledger, dodge: Option<Dodge>) -> impl Iterator<Item = Weakening> {
    let in_dodge = dodge.into_iter().flat_map(|it| signs_left(ledger, it.times));
    let mut signs: BTreeMap<_, _> = in_dodge.filter(|(_, sign)| *sign != CFG).collect();
    let has_any = ledger.revisions.iter().any(|(_, it)| it.signs.contains_key(CFG) || it.signs.contains_key(COMMENT));
    for (time, failure) in ledger.runs.iter().filter(|(_, run)| has_any && run.is_failed_test_run()) {
        let Some((then, pass)) = ledger.passes_after(*time, failure).next() else { continue };
        let has_run = failure.lines.iter().all(|it| !it.contains("could not compile") && !it.starts_with("error["));
        let keeps_count = failure.counts_all() && pass.counts.is_some() && shortfall(failure, pass, ledger) <= 0;
        let counts = |sign: &str| sign == COMMENT || (sign == CFG && has_run && !keeps_count);
        signs.extend(signs_left(ledger, *time..*then).filter(|(_, sign)| counts(sign)));
    }
    let in_tests = signs.into_iter().filter(|(path, _)| !may_hold_script(path));
    in_tests.map(|(path, sign)| Weakening { sign: Some(sign.to_owned()), ..Weakening::new(path, "skipped", true) })
}

/// The signs that were added during `times` and are still there, each with its file.
fn signs_left(ledger: &Ledger, times: Range<usize>) -> impl Iterator<Item = (&Path, &str)> {
    let mut sums = BTreeMap::<_, (i32, i32)>::new();
    for (at, revision) in ledger.revisions.iter().filter(|(at, _)| *at >= times.start) {
        for (sign, number) in &revision.signs {
            let (by_then, by_now) = sums.entry((revision.path.as_path(), sign.as_str())).or_default();
            (*by_then, *by_now) = (*by_then + if times.contains(at) { *number } else { 0 }, *by_now + number);
        }
    }
    sums.into_iter().filter(|(_, (by_then, by_now))| *by_then.min(by_now) > 0).map(|(key, _)| key)
}

fn of_scripts(ledger: &Ledger, projects: &Projects) -> Vec<Weakening> {
    let (mut scripts, mut found) = (BTreeMap::new(), Vec::new());
    for (time, revision) in &ledger.revisions {
        if let Some((before, after)) = &revision.script {
            scripts.entry(&revision.path).or_insert((*time, before, after)).2 = after;
        }
    }
    for (path, (time, before, _)) in scripts.into_iter().filter(|(_, (_, before, after))| before != after) {
        let is_later_pass = |(then, run): &&(usize, Run)| {
            *then > time && run.outcome == Outcome::Passed && run.is_whole() && projects.covers(&run.check, path)
        };
        let pass = ledger.runs.iter().rev().find(is_later_pass);
        let hides = |(then, failure): (usize, &Run)| {
            let Some((passed_at, pass)) = pass else { return false };
            let is_filtered = || signs_left(ledger, then..*passed_at).any(|(file, _)| file == path);
            pass.counts.is_none() || shortfall(failure, pass, ledger) > 0 || (!failure.counts_all() && is_filtered())
        };
        let had_failed = ledger.failures_at(time, |check| projects.covers(check, path)).into_iter().any(hides);
        if had_failed || !before.is_empty() || is_new_setting(path, ledger) {
            found.push(Weakening::new(path, "script", had_failed));
        }
    }
    found
}

/// Whether `file` is a runner's own settings file, in a project that is not itself new.
fn is_new_setting(file: &Path, ledger: &Ledger) -> bool {
    let name = file.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_new =
        |manifest: &str| ledger.open.get(&file.with_file_name(manifest)).is_some_and(|it| it.original.is_none());
    (is_runner_setting(name) && !is_new("package.json")) || (name.contains("pytest.") && !is_new("pyproject.toml"))
}
