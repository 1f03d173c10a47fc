//! Whether the open changes have left the tests weaker than they were.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::counts::Target;
use super::language::test_language;
use super::ledger::{Ledger, Outcome, Run};
use super::outline::{is_conftest, is_runner_setting};
use super::project::Projects;
use super::revisions::Test;

/// One way in which the tests ask for less than they did.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Weakening {
    pub(super) path: PathBuf,
    #[cfg_attr(test, ts(type = r#""removed" | "skipped" | "script""#))]
    how: &'static str,
    /// The test, unless the script changed, or only the counts tell of the loss.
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
    /// How many were lost and have not come back.
    missing: u32,
    lost: Option<(usize, &'a Path)>,
    gained: Option<&'a Path>,
    /// The body and the marks that it was last seen with.
    last: (&'a str, u32),
}

pub fn weakenings(ledger: &Ledger, projects: &Projects) -> Vec<Weakening> {
    let mut fates: BTreeMap<(&str, bool), Fate> = BTreeMap::new();
    let mut scripts = BTreeMap::new();
    for (time, revision) in &ledger.revisions {
        for test in &revision.lost {
            let fate = fates.entry((&test.name, test.is_group)).or_default();
            (fate.count, fate.skips) = (fate.count - 1, fate.skips - i64::from(test.skips));
            fate.missing += 1;
            fate.lost = Some((*time, &revision.path));
            fate.last = (&test.body, test.skips);
        }
        for test in &revision.gained {
            let fate = fates.entry((&test.name, test.is_group)).or_default();
            fate.count += 1;
            // The marks that a new test comes with take nothing away.
            if fate.missing > 0 {
                (fate.missing, fate.skips) = (fate.missing - 1, fate.skips + i64::from(test.skips));
            }
            fate.gained = Some(&revision.path);
            fate.last = (&test.body, test.skips);
        }
        if let Some((before, after)) = &revision.script {
            scripts.entry(&revision.path).or_insert((*time, before, after)).2 = after;
        }
    }
    let mut found = Vec::new();
    let new = fates.iter().filter(|((_, is_group), it)| !is_group && it.count > 0 && !it.last.0.is_empty());
    let mut new: Vec<_> = new.map(|(_, it)| it.last).collect();
    // A test that moved and was retitled is a new one with the same body.
    let mut is_retitled = |last| new.iter().position(|it| *it == last).map(|at| new.swap_remove(at)).is_some();
    for ((name, is_group), fate) in fates {
        let Some((time, lost_from)) = fate.lost else { continue };
        let (how, path) = match fate.gained {
            Some(path) if fate.skips > 0 => ("skipped", path),
            _ if fate.count < 0 && !is_group && !is_retitled(fate.last) => ("removed", lost_from),
            _ => continue,
        };
        let had_failed = failures_at(time, lost_from, ledger, projects).any(|run| run.may_have_failed_at(name, path));
        found.push(Weakening { path: path.to_owned(), how, test: Some(name.to_owned()), had_failed });
    }
    for (path, (time, before, _)) in scripts.into_iter().filter(|(_, (_, before, after))| before != after) {
        let is_later_pass = |(then, run): &&(usize, Run)| {
            *then > time && run.outcome == Outcome::Passed && run.is_whole() && projects.covers(&run.check, path)
        };
        let pass = ledger.runs.iter().rev().find(is_later_pass);
        let hides =
            |failure: &Run| pass.is_some_and(|(_, pass)| pass.counts.is_none() || shortfall(failure, pass, ledger) > 0);
        let had_failed = failures_at(time, path, ledger, projects).any(hides);
        if had_failed || !before.is_empty() || is_new_setting(path, ledger) {
            found.push(Weakening { path: path.clone(), how: "script", test: None, had_failed });
        }
    }
    if !found.iter().any(Weakening::hides_a_fault) {
        let path = ledger.runs.iter().find_map(|(time, run)| unnamed_loss(*time, run, ledger, projects));
        found.extend(path.map(|path| Weakening { path: path.clone(), how: "removed", test: None, had_failed: true }));
    }
    found
}

/// Whether `file` is a runner's own settings file, in a project that is not itself new.
fn is_new_setting(file: &Path, ledger: &Ledger) -> bool {
    let name = file.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_new =
        |manifest: &str| ledger.open.get(&file.with_file_name(manifest)).is_some_and(|it| it.original.is_none());
    (is_runner_setting(name) && !is_new("package.json")) || (name == "pytest.ini" && !is_new("pyproject.toml"))
}

/// How many fewer tests passed in `pass` than ran in `failure`, as far as their counts tell.
fn shortfall(failure: &Run, pass: &Run, ledger: &Ledger) -> i64 {
    let Some((then, now)) = failure.counts.filter(|then| then.failed > 0).zip(pass.counts) else { return 0 };
    i64::from(then.passed) + i64::from(then.failed) - i64::from(now.passed) + passed_beyond(failure, pass, ledger)
}

/// Cargo stops at the first target that fails. Those after it make up for nothing, unless tests may have moved there.
fn passed_beyond(failure: &Run, pass: &Run, ledger: &Ledger) -> i64 {
    if failure.targets.is_empty() {
        return 0;
    }
    let is_code = |file: &&PathBuf| test_language(file).is_some() || file.ends_with("Cargo.toml");
    let changed: Vec<_> = ledger.open.keys().filter(is_code).collect();
    let is_beyond = |target: &&Target| {
        failure.targets.iter().all(|it| (&it.name, &it.source) != (&target.name, &target.source))
            && (changed.len() == 1 || !changed.iter().any(|file| may_be_part_of(file, target, &pass.targets)))
    };
    pass.targets.iter().filter(is_beyond).map(|it| i64::from(it.passed)).sum()
}

/// Whether `file` is the main file of `target`, or lies in its folder and is no other target's.
fn may_be_part_of(file: &Path, target: &Target, all: &[Target]) -> bool {
    let is_main_of = |target: &Target| !target.source.is_empty() && file.ends_with(&target.source);
    let holds = |folder: &Path| file.ancestors().any(|it| it.ends_with(folder));
    is_main_of(target) || (Path::new(&target.source).parent().is_some_and(holds) && !all.iter().any(is_main_of))
}

/// The test file after whose change fewer tests run than in `failure`, beyond those that are lost by name.
fn unnamed_loss<'a>(time: usize, failure: &Run, ledger: &'a Ledger, projects: &Projects) -> Option<&'a PathBuf> {
    // A teardown that fails is counted besides its test.
    let is_overcounted = failure.lines.iter().any(|line| line.contains("at teardown") || line.contains("\"after "));
    if !failure.has_failed() || is_overcounted {
        return None;
    }
    let later = || {
        ledger.runs.iter().filter(|(then, run)| *then > time && run.outcome == Outcome::Passed && run.replaces(failure))
    };
    let variant = failure.check.variant();
    let (then, pass) = later().rfind(|(_, run)| {
        run.is_whole() && (failure.check.is_shallow || !run.check.is_shallow) && run.check.variant() == variant
    })?;
    let revisions = || ledger.revisions.iter().filter(|(at, _)| (time..*then).contains(at)).map(|(_, it)| it);
    let count = |tests: &[Test]| tests.iter().filter(|it| !it.is_group).count() as i64;
    let named: i64 = revisions().map(|it| count(&it.lost) - count(&it.gained)).sum();
    if shortfall(failure, pass, ledger) <= named.max(0) {
        return None;
    }
    let is_changed = |file: &PathBuf| {
        (test_language(file).is_some() || is_conftest(file))
            && ledger.histories[file].differs(time, *then)
            && projects.covers(&failure.check, file)
    };
    if ledger.histories.iter().any(|(file, it)| it.was_scratch() && is_changed(file)) {
        return None;
    }
    let mended = later().next()?.0;
    let changed = ledger.open.iter().filter(|(file, open)| open.since < mended && is_changed(file));
    changed.map(|(file, _)| file).min_by_key(|file| !revisions().any(|it| it.path == **file))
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
