//! The native core of pi-belay. Every allow, ask or block is decided here.

#[cfg(feature = "node")]
pub mod bindings;
pub mod budget;
pub mod classify;
pub mod files;
pub mod glove;
pub mod graph;
pub mod policy;
pub mod process;
pub mod references;
pub mod research;
pub mod shell;
pub mod verify;
pub mod workspace;
