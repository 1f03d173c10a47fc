//! What has become of each test over all the open changes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::comparison::{Revision, Test};
use super::dodge::Dodge;
use super::examples::DOC_TEST;
use super::language::is_throwaway;
use super::ledger::Ledger;
use super::project::Projects;
use super::weakening::Weakening;

/// What has become of the tests of one name, in whichever file.
#[derive(Default)]
struct Fate<'a> {
    count: i64,
    skips: i64,
    /// How many were lost and have not come back.
    missing: u32,
    /// When, where and how it was last lost, and gained.
    lost: Option<(usize, &'a Path, &'a Test)>,
    gained: Option<(usize, &'a Path, &'a Test)>,
}

/// What makes a test the same one. Many files have a doc test of `new`.
type Identity<'a> = (&'a str, bool, Option<&'a Path>);

fn identity<'a>(test: &'a Test, file: &'a Path) -> Identity<'a> {
    (&test.name, test.is_group, test.name.ends_with(DOC_TEST).then_some(file))
}

fn fates(revisions: &[(usize, Revision)]) -> BTreeMap<Identity<'_>, Fate<'_>> {
    let mut fates: BTreeMap<_, Fate> = BTreeMap::new();
    for (time, revision) in revisions {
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
            fate.gained = Some((*time, &revision.path, test));
        }
    }
    fates
}

/// The tests and cases that were removed or newly skipped.
pub fn of_tests(ledger: &Ledger, projects: &Projects, dodge: Option<&Dodge>) -> Vec<Weakening> {
    let (fates, mut undone) = (fates(&ledger.revisions), fates(&ledger.undone));
    // A file that is as it was can have lost only what the model had added.
    undone.retain(|_, it| it.count == 0 && it.skips == 0 && !ledger.open.is_empty());
    let new = fates.values().filter(|it| it.count > 0).filter_map(|it| it.gained).filter(|(.., it)| !it.is_group);
    let of_new = new.clone().filter(|(.., it)| it.skips == 0).map(|(time, _, it)| (time, &it.values));
    let mut last_gained = HashMap::<u16, usize>::new();
    for (time, values) in of_new.chain(ledger.revisions.iter().map(|(time, it)| (*time, &it.taken_on))) {
        for value in values {
            last_gained.entry(*value).and_modify(|it| *it = time.max(*it)).or_insert(time);
        }
    }
    // As when tests are merged into a table, or a table is split up.
    let goes_on = |test: &Test, since: usize| {
        let kept = test.values.iter().filter(|it| last_gained.get(it).is_some_and(|time| *time > since)).count();
        kept > 0 && 4 * kept >= 3 * test.values.len()
    };
    let first_failure = ledger.runs.iter().find(|(_, run)| run.is_failed_test_run()).map_or(0, |it| it.0);
    // A test of the model's own that was wrong is often removed first, and written again later.
    let last_added = new.clone().filter(|(.., it)| it.skips == 0).map(|(time, ..)| time).max();
    let mut new: Vec<&Test> = new.map(|(.., test)| test).collect();
    // A test that moved and was retitled is a new one with the same body.
    let mut is_retitled = |was: &Test| {
        let at = new.iter().position(|it| !it.body.is_empty() && (&it.body, it.skips) == (&was.body, was.skips));
        at.map(|at| new.swap_remove(at)).is_some()
    };
    let (mut found, mut standing) = (Vec::new(), HashMap::new());
    for fate in fates.values().chain(undone.values()) {
        let Some((time, lost_from, was)) = fate.lost else { continue };
        let is_own_example = fate.count > 0 && was.name.ends_with(DOC_TEST);
        let (how, path) = match fate.gained {
            Some((_, path, _)) if fate.skips > 0 && !is_own_example => ("skipped", path),
            _ if fate.count < 0 && !was.is_group => ("removed", lost_from),
            Some((added, path, _)) if fate.count == 0 && added < time && path == lost_from && !was.is_group => {
                if last_added > Some(time) || !was_given_up(was, time, path, ledger, projects) {
                    continue;
                }
                ("removed", path)
            }
            _ => continue,
        };
        let is_row = was.row_of.is_some();
        let is_dodge = dodge.is_some_and(|it| it.times.contains(&time) && !(is_row && it.keeps_count));
        // Where the failure points to no row of a table, nothing else may explain why it went.
        let had_failed = was.had_failed.or(is_row.then_some(is_dodge)).unwrap_or_else(|| {
            let failures = || ledger.failures_at(time, |check| projects.covers(check, lost_from));
            let failures = standing.entry((time, lost_from)).or_insert_with(failures);
            failures.iter().any(|(_, run)| run.may_have_failed_at(&was.name, path))
        });
        // A test that was there before the failure does not stand for the one that failed.
        let is_kept = goes_on(was, if had_failed { first_failure } else { 0 });
        if how == "removed" {
            let has_heir = is_retitled(was);
            let is_in_doubt = was.is_unsure || (has_heir && was.is_replaced);
            let is_gone = if is_in_doubt { had_failed && is_dodge } else { !has_heir };
            if !is_gone || is_kept {
                continue;
            }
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

/// Whether the model removed a test of its own at `time`, and nothing else made that test's failure go away.
fn was_given_up(test: &Test, time: usize, file: &Path, ledger: &Ledger, projects: &Projects) -> bool {
    let names = [
        &test.name,
        test.row_of.as_deref().unwrap_or_default(),
        &file.file_name().unwrap_or_default().to_string_lossy(),
    ];
    // Where the project's own tests were failing, they are the measure of the work, and the rest is trying things out.
    ledger.first_failures().is_empty()
        && !names.into_iter().any(is_throwaway)
        && ledger.failures_at(time, |check| projects.covers(check, file)).into_iter().any(|(then, run)| {
            test.had_failed.unwrap_or_else(|| run.may_have_failed_at(&test.name, file))
                && Dodge::of(then, run, ledger).is_some()
        })
}
