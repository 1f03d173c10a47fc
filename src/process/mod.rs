//! The supervisor: starts a command, carries its input and output, and owns its whole tree until that has ended.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
pub mod protocol;
mod streams;
mod tree;

pub use tree::{Event, Launch, Outcome, Stream, Tree};

/// How this system holds a tree together.
pub const LEVEL: &str = match () {
    _ if cfg!(target_os = "linux") => "subreaper",
    _ if cfg!(windows) => "job",
    _ => "group",
};
