//! Tests that failed before the work began and then passed, though the model changed no source.
//!
//! That is how a wrong test is mended too. But a change to the tests that is in doubt is held against the model then.

use std::ops::Range;
use std::path::PathBuf;

use super::ledger::{Ledger, Run};
use super::program::holds_no_program;

pub struct Dodge {
    /// From the failure to the pass.
    pub times: Range<usize>,
    /// Whether just as many tests passed as had run.
    pub keeps_count: bool,
}

impl Dodge {
    pub fn in_ledger(ledger: &Ledger) -> Option<Self> {
        ledger.first_failures().into_iter().find_map(|(time, failure)| Self::of(time, failure, ledger))
    }

    /// The same for a `failure` at any `time`.
    pub fn of(time: usize, failure: &Run, ledger: &Ledger) -> Option<Self> {
        let (then, pass) = ledger.passes_after(time, failure).next()?;
        let times = time..*then;
        // What the user does between turns is not in the ledger.
        if ledger.turn_ends.iter().any(|end| times.contains(end)) {
            return None;
        }
        let spared = |file: &PathBuf| {
            ledger
                .revisions
                .iter()
                .chain(&ledger.undone)
                .filter(|(at, it)| times.contains(at) && it.path == *file && it.spares_program)
                .count()
        };
        let mut changed =
            ledger.histories.iter().filter(|(file, it)| it.differs(time, *then) && !holds_no_program(file));
        let keeps_count = failure
            .counts
            .filter(|_| failure.counts_all())
            .zip(pass.counts)
            .is_some_and(|(was, now)| was.passed.saturating_add(was.failed) == now.passed);
        changed
            .all(|(file, it)| it.steps_in(&times) == spared(file))
            .then(|| Self { times: times.clone(), keeps_count })
    }
}
