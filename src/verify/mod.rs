//! What a turn changed and what was checked afterwards, from what happened and never from the model's words.
//!
//! A [`Tracker`] is told when each tool call begins and ends. It finds the checks in a command (`check`), arranges to
//! learn their own exit status (`plan`), takes `changes` from the workspace, and writes both into the `ledger`, from
//! which `account` says what is verified.

mod account;
mod artifacts;
mod changes;
mod check;
pub mod corrections;
mod evidence;
mod ledger;
mod plan;
mod project;
mod tracker;

pub use account::Account;
pub use ledger::Event;
pub use project::Validation;
pub use tracker::{Ending, Tracker};

/// What crosses to TypeScript as JSON.
#[cfg(test)]
pub(crate) mod json {
    pub use super::account::{Account, File, Latest, Standing};
    pub use super::check::Check;
    pub use super::corrections::Candidate;
    pub use super::ledger::{Change, Event, Outcome, Run};
    pub use super::project::Validation;
}
