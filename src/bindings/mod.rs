//! The N-API surface: the only code that names napi. It converts types and decides nothing.

pub mod checkpoints;
#[cfg(unix)]
pub mod confinement;
pub mod glove;
pub mod graph;
pub mod guard;
pub mod policy;
pub mod policy_types;
pub mod process;
pub mod reads;
pub mod research;
pub mod verify;
pub mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};

use napi::{Error, Result};
use napi_derive::module_init;

/// Rust's own report of a panic would garble Pi's screen. Its message reaches JavaScript as an error instead.
#[module_init]
fn keep_panics_quiet() {
    #[cfg(not(test))]
    std::panic::set_hook(Box::new(|_| {}));
}

/// Does `work` on a worker thread. An error or a panic rejects the promise.
async fn on_worker<T: Send + 'static>(work: impl FnOnce() -> anyhow::Result<T> + Send + 'static) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await.map_err(|panic| Error::from_reason(panic.to_string()))?;
    outcome.map_err(|error| Error::from_reason(format!("{error:#}")))
}

/// Tries `work` on the event loop. After a panic it gives `None`, and the worker's attempt reports it.
fn on_event_loop<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok().flatten()
}
