//! What a turn changed and what was checked afterwards, from what happened and never from the model's words.
//!
//! A [`Tracker`] is told when each tool call begins and ends. It finds the checks in a command (`check`), arranges to
//! learn their own exit status (`plan`), takes `changes` from the workspace, and writes both into the `ledger`, from
//! which `account` says what is verified. `suite` tells a whole test run from a part of one, and `weakening` whether the
//! tests still ask for as much as they did.

mod account;
mod arguments;
mod artifacts;
mod changes;
mod check;
pub mod corrections;
mod counts;
mod evidence;
mod language;
mod ledger;
mod outline;
mod plan;
mod project;
mod required;
mod revisions;
mod stored;
mod suite;
mod tracker;
mod weakening;

pub use account::Account;
pub use ledger::Event;
pub use project::Validation;
pub use tracker::{Ending, Tracker};

/// What crosses to TypeScript as JSON.
#[cfg(test)]
pub(crate) mod json {
    pub use super::account::{Account, File, Latest, Standing};
    pub use super::check::{Check, Suite};
    pub use super::corrections::Candidate;
    pub use super::counts::{Counts, Target};
    pub use super::ledger::{Change, Event, Outcome, Run};
    pub use super::project::Validation;
    pub use super::revisions::{Revision, Test};
    pub use super::weakening::Weakening;
}
