//! The native core of pi-belay. The policy, the guard, the ledger and restores are decided here.

#[cfg(feature = "node")]
pub mod bindings;
pub mod budget;
pub mod checkpoint;
pub mod classify;
pub mod files;
#[cfg(test)]
mod generated;
pub mod glove;
pub mod graph;
pub mod policy;
pub mod process;
pub mod references;
pub mod research;
#[cfg(unix)]
pub mod sandbox;
pub mod shell;
pub mod verify;
pub mod workspace;
