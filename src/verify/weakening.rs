//! Whether the open changes have left the tests weaker than they were.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::comparison::{Test, Values};
use super::examples::DOC_TEST;
use super::ledger::{Ledger, Outcome, Run};
use super::project::Projects;
use super::script::{is_runner_setting, may_hold_script};
use super::shortfall::{shortfall, unnamed_loss};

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
    /// What the row holds, if it is one row of the test's table.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    row: Option<String>,
    /// How many fewer tests run, if only the counts tell of the loss.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    fewer: Option<u32>,
    /// The word, such as `continue`, that was added to the tests while a failure went away with no change to the source.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    sign: Option<String>,
}

impl Weakening {
    fn new(path: &Path, how: &'static str, had_failed: bool) -> Self {
        Self { path: path.to_owned(), how, test: None, had_failed, row: None, fewer: None, sign: None }
    }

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
    /// When, where and how it was last lost.
    lost: Option<(usize, &'a Path, &'a Test)>,
    gained: Option<(&'a Path, &'a Test)>,
}

pub fn weakenings(ledger: &Ledger, projects: &Projects) -> Vec<Weakening> {
    let mut found = of_tests(ledger, projects);
    let escapes = ledger.escapes();
    found.extend(of_scripts(ledger, projects, &escapes));
    if !found.iter().any(Weakening::hides_a_fault) {
        let in_tests = escapes.into_iter().filter(|(path, _)| !may_hold_script(path));
        found.extend(
            in_tests.map(|(path, sign)| Weakening { sign: Some(sign.into()), ..Weakening::new(path, "skipped", true) }),
        );
    }
    if !found.iter().any(Weakening::hides_a_fault) {
        let loss = ledger.runs.iter().find_map(|(time, run)| unnamed_loss(*time, run, ledger, projects));
        found.extend(
            loss.map(|(path, fewer)| Weakening { fewer: Some(fewer), ..Weakening::new(path, "removed", true) }),
        );
    }
    found
}

/// What makes a test the same one. Many files have a doc test of `new`.
type Identity<'a> = (&'a str, bool, Option<&'a Path>);

fn identity<'a>(test: &'a Test, file: &'a Path) -> Identity<'a> {
    (&test.name, test.is_group, test.name.ends_with(DOC_TEST).then_some(file))
}

fn fates(ledger: &Ledger) -> BTreeMap<Identity<'_>, Fate<'_>> {
    let mut fates: BTreeMap<_, Fate> = BTreeMap::new();
    for (time, revision) in &ledger.revisions {
        for test in &revision.lost {
            let fate = fates.entry(identity(test, &revision.path)).or_default();
            (fate.count, fate.skips) = (fate.count - 1, fate.skips - i64::from(test.skips));
            // A row that stands in several tables is lost from each, and need have failed in only one.
            let is_outweighed = fate.missing > 0 && fate.lost.is_some_and(|(.., it)| it.had_failed == Some(true));
            fate.lost = if is_outweighed { fate.lost } else { Some((*time, &revision.path, test)) };
            fate.missing += 1;
        }
        for test in &revision.gained {
            let fate = fates.entry(identity(test, &revision.path)).or_default();
            fate.count += 1;
            // The marks that a new test comes with take nothing away.
            if fate.missing > 0 {
                (fate.missing, fate.skips) = (fate.missing - 1, fate.skips + i64::from(test.skips));
            }
            fate.gained = Some((&revision.path, test));
        }
    }
    fates
}

fn of_tests(ledger: &Ledger, projects: &Projects) -> Vec<Weakening> {
    let fates = fates(ledger);
    let new = fates.values().filter(|it| it.count > 0).filter_map(|it| it.gained).map(|(_, test)| test);
    let mut new: Vec<&Test> = new.filter(|it| !it.is_group).collect();
    let taken_on = ledger.revisions.iter().flat_map(|(_, it)| &it.taken_on);
    let new_values: Values =
        new.iter().filter(|it| it.skips == 0).flat_map(|it| &it.values).chain(taken_on).copied().collect();
    // As when tests are merged into a table, or a table is split up.
    let goes_on =
        |values: &Values| !values.is_empty() && 4 * values.intersection(&new_values).count() >= 3 * values.len();
    // A test that moved and was retitled is a new one with the same body.
    let mut is_retitled = |was: &Test| {
        let at = new.iter().position(|it| !it.body.is_empty() && (&it.body, it.skips) == (&was.body, was.skips));
        at.map(|at| new.swap_remove(at)).is_some()
    };
    let (mut found, mut standing) = (Vec::new(), HashMap::new());
    for fate in fates.values() {
        let Some((time, lost_from, was)) = fate.lost else { continue };
        let is_own_example = fate.count > 0 && was.name.ends_with(DOC_TEST);
        let (how, path) = match fate.gained {
            Some((path, _)) if fate.skips > 0 && !is_own_example => ("skipped", path),
            _ if fate.count < 0 && !was.is_group && !is_retitled(was) => ("removed", lost_from),
            _ => continue,
        };
        let failures = standing.entry((time, lost_from)).or_insert_with(|| {
            let failures = ledger.failures_at(time, |check| projects.covers(check, lost_from));
            failures.into_iter().map(|(then, run)| (run, ledger.dodged(then, run).is_some())).collect::<Vec<_>>()
        });
        let is_blamed = |(run, is_dodged): &&(&Run, bool)| match was.had_failed {
            Some(had_failed) => had_failed,
            // The failure points to no row of its table, but nothing else explains why it went.
            None if was.row_of.is_some() => *is_dodged && !was.is_unsure,
            None => run.may_have_failed_at(&was.name, path),
        };
        let had_failed = failures.iter().any(|it| is_blamed(&it));
        let is_dodge = failures.iter().filter(is_blamed).any(|(_, is_dodged)| *is_dodged);
        if how == "removed" && !is_dodge && (was.is_unsure || goes_on(&was.values)) {
            continue;
        }
        let test = Some(was.row_of.as_ref().unwrap_or(&was.name).clone());
        let row = was.row_of.as_ref().map(|_| was.name.clone());
        found.push(Weakening { test, row, ..Weakening::new(path, how, had_failed) });
    }
    // What is said of a test need not be said of each of its rows.
    let key = |it: &Weakening| (it.test.clone(), it.how);
    let whole = found.iter().filter(|it| it.row.is_none());
    let whole: HashSet<_> = whole.map(|it| (key(it), it.hides_a_fault())).collect();
    found.retain(|it| {
        it.row.is_none() || ![true, it.hides_a_fault()].iter().any(|hides| whole.contains(&(key(it), *hides)))
    });
    found
}

fn of_scripts(ledger: &Ledger, projects: &Projects, escapes: &BTreeMap<&Path, &str>) -> Vec<Weakening> {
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
        let hides =
            |failure: &Run| pass.is_some_and(|(_, pass)| pass.counts.is_none() || shortfall(failure, pass, ledger) > 0);
        let failures = ledger.failures_at(time, |check| projects.covers(check, path));
        let had_failed = failures.iter().any(|(_, run)| hides(run)) || escapes.contains_key(path.as_path());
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
    (is_runner_setting(name) && !is_new("package.json")) || (name == "pytest.ini" && !is_new("pyproject.toml"))
}
