//! What a turn changed and what was checked afterwards, from what happened and never from the model's words.
//!
//! A [`Tracker`] is told when each tool call begins and ends. It finds the checks in a command (`check`), arranges to
//! learn their own exit status (`plan`), takes `changes` from the workspace, and writes both into the `ledger`, from
//! which `account` says what is verified. `suite` tells a whole test run from a part of one.
//!
//! `weakening` says whether the tests still ask for as much as they did. A `comparison` of a file's `outline` before and
//! after each change gives every test's `fate`, and `blame` says which had failed. Where no test is lost by name, `signs`
//! and a `shortfall` in the counts may still tell. What is in doubt counts only in a `dodge`.

mod account;
mod arguments;
mod artifacts;
mod blame;
mod cases;
mod changes;
mod check;
mod comparison;
pub mod corrections;
mod counts;
mod declared;
mod dodge;
mod evidence;
mod examples;
mod fate;
mod language;
mod ledger;
mod outline;
mod plan;
mod program;
mod project;
mod required;
mod revisions;
mod script;
mod shortfall;
mod signs;
mod stored;
mod suite;
mod tokens;
mod tracker;
mod values;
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
    pub use super::comparison::{Revision, Test};
    pub use super::corrections::Candidate;
    pub use super::counts::{Counts, Target};
    pub use super::ledger::{Change, Event, Outcome, Run};
    pub use super::project::Validation;
    pub use super::weakening::Weakening;
}
