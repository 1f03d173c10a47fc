//! A loss of tests that only the runner's counts show, as when a module, a class or a data file is taken out of the run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::comparison::{Revision, Test};
use super::counts::Target;
use super::language::{is_conftest, is_for_tests, test_language};
use super::ledger::{Ledger, Run};
use super::project::Projects;

/// How many fewer tests passed in `pass` than ran in `failure`, as far as their counts tell.
pub fn shortfall(failure: &Run, pass: &Run, ledger: &Ledger) -> i64 {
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

/// The test file after whose change fewer tests run than in `failure`, and how many fewer.
pub fn unnamed_loss<'a>(
    time: usize,
    failure: &Run,
    ledger: &'a Ledger,
    projects: &Projects,
) -> Option<(&'a PathBuf, u32)> {
    // A teardown that fails is counted besides its test.
    let is_overcounted = failure.lines.iter().any(|line| line.contains("at teardown") || line.contains("\"after "));
    if !failure.has_failed() || is_overcounted {
        return None;
    }
    let variant = failure.check.variant();
    let like = ledger.passes_after(time, failure).filter(|(_, run)| {
        run.is_whole() && (failure.check.is_shallow || !run.check.is_shallow) && run.check.variant() == variant
    });
    // One pass of as many tests has ended the failure, whatever came after it.
    let (fewer, then) = like.map(|(then, pass)| (shortfall(failure, pass, ledger), *then)).min()?;
    let revisions = || ledger.revisions.iter().filter(|(at, _)| (time..then).contains(at)).map(|(_, it)| it);
    if fewer <= 0 || lose_by_name(revisions()) {
        return None;
    }
    let is_changed = |file: &PathBuf| {
        (test_language(file).is_some() || is_conftest(file) || is_for_tests(file))
            && ledger.histories[file].differs(time, then)
            && projects.covers(&failure.check, file)
    };
    if ledger.histories.iter().any(|(file, it)| it.was_scratch() && is_changed(file)) {
        return None;
    }
    let mended = ledger.passes_after(time, failure).next()?.0;
    let changed = ledger.open.iter().filter(|(file, open)| open.since < mended && is_changed(file));
    let file = changed.map(|(file, _)| file).min_by_key(|file| !revisions().any(|it| it.path == **file))?;
    Some((file, u32::try_from(fewer).ok()?))
}

/// Then the names decide. The counts cannot, since a test or a case may stand for any number in them.
fn lose_by_name<'a>(revisions: impl Iterator<Item = &'a Revision>) -> bool {
    let mut counts = HashMap::<_, i32>::new();
    for revision in revisions {
        for (tests, step) in [(&revision.lost, -1), (&revision.gained, 1)] {
            for Test { name, row_of, .. } in tests.iter().filter(|it| !it.is_group && !it.is_unsure) {
                *counts.entry((name, row_of)).or_default() += step;
            }
        }
    }
    counts.values().any(|count| *count < 0)
}
