//! The supervisor: starts a command, carries its input and output, and owns its whole tree until that has ended.

mod piece;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
pub mod protocol;
#[cfg(target_os = "linux")]
mod scope;
mod streams;
mod tree;

pub use piece::Piece;
pub use tree::{Event, Launch, Outcome, Stream, Tree};

/// How this system holds a tree together.
pub fn level() -> &'static str {
    // The keeper has to set it, which a filter may refuse while it allows asking. Setting it as it is changes nothing.
    #[cfg(target_os = "linux")]
    if nix::sys::prctl::get_child_subreaper().and_then(nix::sys::prctl::set_child_subreaper).is_ok() {
        return "subreaper";
    }
    if cfg!(windows) { "job" } else { "group" }
}
