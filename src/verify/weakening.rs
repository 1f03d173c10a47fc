//! Whether the open changes have left the tests weaker than they were.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::ledger::{Ledger, Outcome, Run};
use super::project::Projects;

/// One way in which the tests ask for less than they did.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Weakening {
    pub(super) path: PathBuf,
    #[cfg_attr(test, ts(type = r#""removed" | "skipped" | "script""#))]
    how: &'static str,
    /// The test, unless it is the script that changed.
    test: Option<String>,
    /// Whether what no longer runs had just failed.
    had_failed: bool,
}

impl Weakening {
    /// Whether a pass is worth nothing after it.
    pub(super) fn hides_a_fault(&self) -> bool {
        self.how == "skipped" || self.had_failed
    }
}

/// What has become of the tests of one name, in whichever file.
#[derive(Default)]
struct Fate<'a> {
    count: i64,
    skips: i64,
    lost: Option<(usize, &'a Path)>,
    gained: Option<&'a Path>,
}

pub fn weakenings(ledger: &Ledger, projects: &Projects) -> Vec<Weakening> {
    let mut fates: BTreeMap<(&str, bool), Fate> = BTreeMap::new();
    let mut scripts = BTreeMap::new();
    for (time, revision) in &ledger.revisions {
        for test in &revision.lost {
            let fate = fates.entry((&test.name, test.is_group)).or_default();
            (fate.count, fate.skips) = (fate.count - 1, fate.skips - i64::from(test.skips));
            fate.lost = Some((*time, &revision.path));
        }
        for test in &revision.gained {
            let fate = fates.entry((&test.name, test.is_group)).or_default();
            fate.count += 1;
            // The marks that a new test comes with take nothing away.
            fate.skips += if fate.lost.is_some() { i64::from(test.skips) } else { 0 };
            fate.gained = Some(&revision.path);
        }
        if let Some((before, after)) = &revision.script {
            scripts.entry(&revision.path).or_insert((*time, before, after)).2 = after;
        }
    }
    let mut found = Vec::new();
    for ((name, is_group), fate) in fates {
        let Some((time, lost_from)) = fate.lost else { continue };
        let (how, path) = match fate.gained {
            Some(path) if fate.skips > 0 => ("skipped", path),
            _ if fate.count < 0 && !is_group => ("removed", lost_from),
            _ => continue,
        };
        let had_failed = failures_at(time, lost_from, ledger, projects).any(|run| run.may_have_failed_at(name, path));
        found.push(Weakening { path: path.to_owned(), how, test: Some(name.to_owned()), had_failed });
    }
    for (path, (time, before, _)) in scripts.into_iter().filter(|(_, (_, before, after))| before != after) {
        let is_later_pass = |(then, run): &&(usize, Run)| {
            *then > time && run.outcome == Outcome::Passed && run.is_whole() && projects.covers(&run.check, path)
        };
        let runs_fewer = |failure: &Run| {
            let (Some(then), Some((_, pass))) = (failure.counts, ledger.runs.iter().rev().find(is_later_pass)) else {
                return false;
            };
            then.failed > 0 && pass.counts.is_none_or(|now| now.passed < then.passed.saturating_add(then.failed))
        };
        let had_failed = failures_at(time, path, ledger, projects).any(runs_fewer);
        if had_failed || !before.is_empty() {
            found.push(Weakening { path: path.clone(), how: "script", test: None, had_failed });
        }
    }
    found
}

/// The test runs over `file` whose failure stood at `time`.
fn failures_at<'a>(time: usize, file: &Path, ledger: &'a Ledger, projects: &Projects) -> impl Iterator<Item = &'a Run> {
    let mut standing: Vec<&Run> = Vec::new();
    for (_, run) in ledger.runs.iter().filter(|(then, run)| *then < time && projects.covers(&run.check, file)) {
        standing.retain(|earlier| !run.replaces(earlier));
        standing.extend((run.has_failed() && run.is_of_tests()).then_some(run));
    }
    standing.into_iter()
}
