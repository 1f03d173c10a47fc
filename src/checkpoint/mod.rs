//! Keeping what the agent changes, so that the user can see it and take it back.
//!
//! A session's [`Recorder`] saves content into the project's `store` before a batch of calls, and writes what the batch
//! changed into the `journal` after it. The `history` is that journal read back. A [`Plan`] says what an undo would do
//! to the files as they are now, and `restore` does it.

mod diff;
mod disk;
mod git_state;
mod history;
mod holding;
mod journal;
mod lease;
pub(crate) mod log;
mod moves;
mod objects;
mod plan;
mod recorder;
mod recovery;
mod restore;
mod rivals;
mod store;
mod sweep;
mod version;

pub use log::{Outline, PromptLog, RestoreLog};
pub use plan::{Plan, Request};
pub use recorder::{Arrival, Asked, Recorder};
pub use store::{Limits, Store};
